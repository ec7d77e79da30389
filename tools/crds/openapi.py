"""Turns typed fields into a CRD's schema. `nginx_installer/spec/schema.py` explains their annotations."""

import ast
import functools
import inspect
import itertools
from datetime import datetime
from enum import Enum
from typing import Any, Literal, get_args, get_origin

import msgspec

from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import merge
from nginx_installer.spec.schema import (
    CheckedAs,
    Native,
    OperatorDefault,
    Rule,
    Schema,
    fields,
    is_struct,
    unwrap,
)

RULES = "x-kubernetes-validations"
_OPEN = "x-kubernetes-preserve-unknown-fields"
_PLAIN_TYPES: dict[Any, Object] = {
    str: {"type": "string"},
    bool: {"type": "boolean"},
    int | str: {"x-kubernetes-int-or-string": True},
    datetime: {"type": "string", "format": "date-time"},
    Native: {"type": "object", _OPEN: True},
}


def schema_for(annotation: Any, is_status: bool = False) -> Object:
    """A status gets no defaults and no rules, since only the operator writes it."""
    kind, marks = unwrap(annotation)
    schema = _of_type(kind, is_status)
    for mark in () if is_status else marks:
        if isinstance(mark, Schema):
            schema = merge(schema, mark.keywords)
        elif isinstance(mark, Rule):
            schema = with_rules(schema, [mark])
        elif isinstance(mark, CheckedAs):
            schema |= schema_for(mark.part)
            if not mark.allows_others:
                del schema[_OPEN]
    return schema


def with_rules(schema: Object, rules: list[Rule]) -> Object:
    entries = list(schema.get(RULES, []))
    for rule in rules:
        entry: Object = {"rule": rule.cel, "message": rule.message}
        if rule.field:
            entry["fieldPath"] = f".{rule.field}"
        if rule.optional_old_self:
            entry["optionalOldSelf"] = True
        entries.append(entry)
    return schema | {RULES: entries} if entries else schema


def _of_type(kind: Any, is_status: bool) -> Object:
    members = get_args(kind)
    if kind in _PLAIN_TYPES:
        return dict(_PLAIN_TYPES[kind])
    if kind is int:
        return {"type": "integer", "format": "int64" if is_status else "int32"}
    if get_origin(kind) is Literal:
        return _of_type(type(members[0]), is_status) | ({} if is_status else {"enum": list(members)})
    if get_origin(kind) is tuple:
        return {"type": "array", "items": schema_for(members[0], is_status)}
    if get_origin(kind) is dict:
        return {"type": "object", "additionalProperties": schema_for(members[1], is_status)}
    if is_struct(kind):
        return _of_struct(kind, is_status)
    if is_status and issubclass(kind, Enum):
        # A stored status may have a value that today's enum lacks.
        return {"type": "string"}
    raise TypeError(f"A CRD has no type for {kind}")


def _of_struct(struct: type[msgspec.Struct], is_status: bool) -> Object:
    properties = {}
    for name, field in fields(struct).items():
        properties[name] = {
            "description": _description(struct, field.name),
            **schema_for(field.type, is_status),
        }
        if has_stored_default(field) and not is_status:
            properties[name]["default"] = field.default
    schema: Object = {"type": "object"}
    required = [name for name, field in fields(struct).items() if field.required]
    if required and not is_status:
        schema["required"] = required
    rules = [] if is_status else list(getattr(struct, "validations", ()))
    return with_rules(schema | {"properties": properties}, rules)


def has_stored_default(field: msgspec.structs.FieldInfo) -> bool:
    is_the_operators = any(isinstance(mark, OperatorDefault) for mark in unwrap(field.type)[1])
    return isinstance(field.default, int | str) and field.default != "" and not is_the_operators


def _description(struct: type[msgspec.Struct], attribute: str) -> str:
    for cls in filter(is_struct, struct.__mro__):
        if cls is not msgspec.Struct and attribute in _docstrings(cls):
            return _docstrings(cls)[attribute]
    raise ValueError(
        f"{struct.__name__}.{attribute} needs a docstring after it, for its description in the CRD"
    )


@functools.cache
def _docstrings(cls: type) -> dict[str, str]:
    """Python keeps no docstring of an attribute, so they are read from the source."""
    found = {}
    for first, second in itertools.pairwise(ast.parse(inspect.getsource(cls)).body[0].body):
        match first, second:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = " ".join(text.split())
    return found
