"""What a field's annotation can say besides its type. `make generate` writes the CRDs from these.

    port: Annotated[int, Schema(minimum=1), Rule("self != 22", "must not be the port of SSH")] = 80

The docstring after a field is its description, and a default other than None or empty is the CRD's too.
The operator checks types and enums. It leaves the rest to the API server, as a stored resource may be older
than a rule.
"""

import functools
from collections.abc import Iterator
from types import NoneType
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, get_args, get_origin

import msgspec

# A part in Kubernetes' own schema, handed on as it is.
Native = dict[str, Any]


class Schema:
    """Keywords of OpenAPI, as a CRD spells them."""

    def __init__(self, **keywords: Any) -> None:
        self.keywords = keywords


class Rule(NamedTuple):
    """An entry of `x-kubernetes-validations`."""

    cel: str
    message: str
    field: str = ""  # the one to blame, below that which has the rule
    optional_old_self: bool = False


class RefersTo(NamedTuple):
    """The field names an object of the user's, which a backup therefore saves."""

    kind: Literal["ConfigMap", "Secret", "PersistentVolumeClaim"]
    is_needed: bool = True  # for the site to run


class CheckedAs(NamedTuple):
    """The fields of a `Native` that the API server checks, because the operator reads them."""

    part: "type[Part]"
    allows_others: bool = True


class OperatorDefault:
    """The API server does not store the field's default, so an upgrade of the operator can change it."""


class Part(msgspec.Struct, frozen=True, rename="camel"):
    """An object in a spec."""

    validations: ClassVar[tuple[Rule, ...]] = ()


UNIQUE = Schema(**{"x-kubernetes-list-type": "set"})


def matches(pattern: str, message: str) -> Rule:
    """Unlike the keyword `pattern`, this refuses with words of its own."""
    return Rule("self.matches('" + pattern.replace("\\", "\\\\") + "')", message)


def unique_by(key: str) -> Schema:
    return Schema(**{"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": [key]})


@functools.cache
def fields(part: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    """Returns them by their names in YAML."""
    return {field.encode_name: field for field in msgspec.structs.fields(part)}


def unwrap(annotation: Any) -> tuple[Any, tuple[object, ...]]:
    """Returns the type without `| None`, and what `Annotated` says of it."""
    members = get_args(annotation)
    if get_origin(annotation) is Annotated:
        return members[0], members[1:]
    if len(members) == 2 and members[1] is NoneType:
        return unwrap(members[0])
    return annotation, ()


def is_struct(kind: Any) -> bool:
    return isinstance(kind, msgspec.StructMeta)


def walk(part: type[Part], prefix: str = "") -> Iterator[tuple[str, Any, tuple[object, ...]]]:
    """Yields each field at any depth, unwrapped, with its dotted path. A list adds no step to a path."""
    for name, field in fields(part).items():
        kind, marks = unwrap(field.type)
        yield prefix + name, kind, marks
        item = unwrap(get_args(kind)[0])[0] if get_origin(kind) is tuple else kind
        if is_struct(item):
            yield from walk(item, f"{prefix}{name}.")
