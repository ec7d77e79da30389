"""Does to a new resource's spec what the API server would: defaults, the schema, and then the CEL rules."""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Annotated, Any

import msgspec
from jsonschema import Draft4Validator, ValidationError, validators

from nginx_installer.bundled import CRDS
from nginx_installer.cli import cel
from nginx_installer.kube.documents import load_all
from nginx_installer.kube.kinds import INSTALLER, Object
from nginx_installer.kube.objects import flow_yaml
from nginx_installer.spec.model.common import LABEL_VALUE, QUALIFIED_KEYS

Place = tuple[str | int, ...]
Errors = Iterator[ValidationError]

_MAX_MESSAGE = 300
_USUAL = Draft4Validator.VALIDATORS
_INT_OR_STRING = "x-kubernetes-int-or-string"
_KEY_RULES = {"x-kubernetes-validations": [{"rule": QUALIFIED_KEYS.cel, "message": QUALIFIED_KEYS.message}]}
_LABEL_VALUE = {"type": "string", "maxLength": 63, "pattern": LABEL_VALUE}
# A CRD leaves this to Kubernetes.
_METADATA = {
    "properties": {
        "labels": {"type": "object", "additionalProperties": _LABEL_VALUE, **_KEY_RULES},
        "annotations": {"type": "object", "additionalProperties": {"type": "string"}, **_KEY_RULES},
        "finalizers": {"type": "array", "items": {"type": "string"}},
        **{name: {} for name in ("name", "namespace", "generateName", "ownerReferences", "managedFields")},
        **{name: {} for name in ("uid", "resourceVersion", "generation", "selfLink", "creationTimestamp")},
        **{name: {} for name in ("deletionTimestamp", "deletionGracePeriodSeconds")},
    }
}


def with_defaults(spec: Any, kind: str = INSTALLER.name) -> Any:
    return _filled({} if spec is None else spec, _schema(kind))


def errors(spec: Any, kind: str = INSTALLER.name, with_rules: bool = True) -> Iterator[tuple[Place, str]]:
    """`spec` has its defaults. The rules are those in CEL, and those against duplicates."""
    return _errors("spec", spec, _schema(kind), with_rules)


def errors_in_metadata(metadata: Object) -> Iterator[tuple[Place, str]]:
    return _errors("metadata", _filled(metadata, _METADATA), _METADATA, with_rules=True)


def _errors(top: str, value: Any, schema: Object, with_rules: bool) -> Iterator[tuple[Place, str]]:
    """The rules rely on the schema, so they run only if that holds."""
    for validator in [_SchemaValidator, *([_RuleValidator] if with_rules else [])]:
        has_failed = False
        for error in validator(schema).iter_errors(value):
            has_failed = True
            yield (top, *error.absolute_path), _in_plain_words(error)
        if has_failed:
            return


def _in_plain_words(error: ValidationError) -> str:
    if len(error.message) >= _MAX_MESSAGE:
        return f"breaks the rule {error.validator}: {error.validator_value}"[:_MAX_MESSAGE]
    takes_text = error.validator == _INT_OR_STRING or error.validator_value == "string"
    if takes_text and isinstance(error.instance, int | float):
        return f"{flow_yaml(error.instance)} is not text. Put it in quotes."
    return error.message


@functools.cache
def _schema(kind: str) -> Object:
    (crd,) = load_all(CRDS[kind].read_text())
    spec: Object = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    return spec


def _filled(value: Any, schema: Object) -> Any:
    """Adds defaults and drops nulls, wherever the schema knows the keys."""
    if isinstance(value, int) and value.bit_length() >= 64:
        # Go reads it so, and CEL has no such integer.
        return float(str(value))
    if isinstance(value, list):
        return [_filled(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value
    fields, others = schema.get("properties", {}), schema.get("additionalProperties", {})
    defaults = {name: field["default"] for name, field in fields.items() if "default" in field}
    given = {
        name: inner for name, inner in value.items() if inner is not None or not fields.get(name, others)
    }
    return {name: _filled(inner, fields.get(name, others)) for name, inner in (defaults | given).items()}


# Each function below checks one keyword, and has the signature that jsonschema calls it with.


def _properties(validator: Any, known: Object, value: Any, schema: Object) -> Errors:
    yield from _USUAL["properties"](validator, known, value, schema)
    if isinstance(value, dict) and not schema.get("x-kubernetes-preserve-unknown-fields"):
        yield from (ValidationError("unknown field", path=[name]) for name in value if name not in known)


def _pattern(validator: Any, pattern: str, value: Any, schema: Object) -> Errors:
    if isinstance(value, str) and not cel.matches(pattern, value):
        yield ValidationError(f"{value!r} does not match '{pattern}'")


def _format(validator: Any, name: str, value: Any, schema: Object) -> Errors:
    if name == "date-time" and isinstance(value, str):
        try:
            msgspec.convert(value, Annotated[datetime, msgspec.Meta(tz=True)])
        except msgspec.ValidationError:
            yield ValidationError("must be a time such as 2030-01-31T12:00:00Z")


def _int_or_string(validator: Any, is_set: bool, value: Any, schema: Object) -> Errors:
    yield from _USUAL["type"](validator, ["integer", "string"], value, schema)


def _list_type(validator: Any, list_type: str, items: list[Any], schema: Object) -> Errors:
    (key,) = schema.get("x-kubernetes-list-map-keys", [None])
    for identity, count in Counter(item[key] if key else item for item in items).items():
        if count > 1:
            yield ValidationError(f"has a duplicate {key or 'value'}: {identity!r}")


def _rules(validator: Any, rules: list[Object], value: Any, schema: Object) -> Errors:
    for rule in rules:
        if not cel.holds(rule, value):
            yield ValidationError(rule["message"], path=rule.get("fieldPath", "").split(".")[1:])


def _validator(usual: Iterable[str], own: dict[str, Any]) -> Any:
    keywords = {keyword: _USUAL[keyword] for keyword in usual} | own
    return validators.create({}, keywords, type_checker=Draft4Validator.TYPE_CHECKER)


_SchemaValidator = _validator(
    _USUAL,
    {
        "properties": _properties,
        "pattern": _pattern,
        "format": _format,
        _INT_OR_STRING: _int_or_string,
    },
)
_RuleValidator = _validator(
    ["properties", "additionalProperties", "items"],
    {"x-kubernetes-list-type": _list_type, "x-kubernetes-validations": _rules},
)
