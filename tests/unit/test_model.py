"""The generated CRD has the typed model's fields and defaults."""

import msgspec
import msgspec.inspect as types
import pytest
import yaml

from nginx_installer.bundled import CRD
from nginx_installer.spec.causes import NotReady
from nginx_installer.spec.model import Spec
from nginx_installer.spec.schema import Part
from nginx_installer.spec.site import parse
from tools.crds.openapi import schema_for

SCHEMA = yaml.safe_load(CRD.read_text())["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]


def struct_in(annotation):
    if isinstance(annotation, types.UnionType):
        return next(filter(None, map(struct_in, annotation.types)), None)
    if isinstance(annotation, types.VarTupleType):
        return struct_in(annotation.item_type)
    return annotation if isinstance(annotation, types.StructType) else None


def parts(path, struct, schema):
    schema = schema.get("items", schema)
    yield pytest.param(struct, schema, id=path)
    for field in struct.fields:
        if (inner := struct_in(field.type)) and field.encode_name in schema["properties"]:
            yield from parts(f"{path}.{field.encode_name}", inner, schema["properties"][field.encode_name])


@pytest.mark.parametrize(("struct", "schema"), list(parts("spec", types.type_info(Spec), SCHEMA["spec"])))
def test_model_and_crd_agree(struct, schema):
    fields = {field.encode_name: field for field in struct.fields}
    assert fields.keys() == schema["properties"].keys()
    assert {name for name, field in fields.items() if field.required} == set(schema.get("required", ()))
    for name, part in schema["properties"].items():
        if "default" in part:
            assert msgspec.to_builtins(fields[name].default) == part["default"], name


def test_a_spec_that_slips_past_the_crd_is_reported_with_its_path():
    resource = {"metadata": {"namespace": "a", "name": "b"}, "spec": {"service": {"port": "eighty"}}}
    with pytest.raises(NotReady, match=r"spec\.service\.port"):
        parse(resource)


def test_the_model_refuses_a_value_that_the_enum_lacks():
    resource = {"metadata": {"namespace": "a", "name": "b"}, "spec": {"service": {"type": "ExternalName"}}}
    with pytest.raises(NotReady, match=r"'ExternalName'.*spec\.service\.type"):
        parse(resource)


def test_a_field_with_no_description_stops_the_generator():
    with pytest.raises(ValueError, match=r"Undescribed\.size needs a docstring"):
        schema_for(Undescribed)


class Undescribed(Part, frozen=True):
    size: int = 1
