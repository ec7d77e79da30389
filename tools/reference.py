"""The reference page for the resources, from the CRDs' schemas."""

import json
from collections.abc import Iterator
from typing import Any

from nginx_installer.spec import modes
from nginx_installer.spec.modes import Mode

Schema = dict[str, Any]

HEADER = """\
# Fields of the resources

<!-- Generated from nginx_installer/spec by `make generate`. -->

```yaml
apiVersion: nginxinstaller.dev/v1
kind: NginxInstaller
metadata:
  name: shop
spec:
  replicas: 2
  content:
    files:
      index.html: <h1>Shop</h1>
```

This runs two pods that serve one page. Each field that it leaves out has the default given below.

All four resources are namespaced, and belong to `nginxinstaller.dev/v1`.
`kubectl explain ngi.spec` shows the same text as this page.

| Kind | Short name | Is |
|---|---|---|
| [NginxInstaller](#spec) | `ngi` | [A site](sites.md). It has the status and scale subresources. |
| [NginxPreview](#nginxpreview-spec) | `ngp` | [A site's spec with other content](publishing.md#previews) |
| [NginxBackup](#nginxbackup-spec) | `ngb` | [Snapshots of a site](backups.md) |
| [NginxRestore](#nginxrestore-spec) | `ngr` | [A site made from a snapshot](backups.md#restoring) |
"""


def page(crd: Schema, preview_crd: Schema, backup_crds: list[Schema]) -> str:
    top = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
    fields = top["spec"]["properties"]
    simple = {name: schema for name, schema in fields.items() if "properties" not in _element(schema)}
    sections = [_section("spec", {**top["spec"], "properties": simple})]
    sections += [_section(f"spec.{name}", schema) for name, schema in fields.items() if name not in simple]
    sections += [
        _modes(),
        _section("status", top["status"]),
        _of_previews(preview_crd),
        *_of_backups(backup_crds),
    ]
    return "\n".join([HEADER, *sections])


def _modes() -> str:
    columns = [Mode.SERVERS, Mode.WHOLE_FILE, Mode.IMAGE]
    kept = " and ".join(f"`{name}`" for name in modes.KEPT_WITH_HELM)
    lines = [
        "## Fields by mode",
        "",
        "All fields work with the generated configuration, and those that are not listed here work in every",
        f"[mode](configuration.md). Beside `helm`, only {kept} may be set.",
        "",
        "| Field | Your servers | Your whole file | The image's |",
        "|---|---|---|---|",
    ]
    for path in modes.fields_lost_in(Mode.IMAGE):
        cells = ["refused" if path in modes.fields_lost_in(mode) else "works" for mode in columns]
        lines.append(f"| `{path}` | {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def _of_previews(crd: Schema) -> str:
    spec = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    content = spec["properties"]["content"]
    # Its sources are those of a site, which are listed above.
    in_short = content | {"properties": {}, "description": f"{content['description']} See `spec.content`."}
    return _section("NginxPreview: spec", spec | {"properties": spec["properties"] | {"content": in_short}})


def _of_backups(crds: list[Schema]) -> list[str]:
    return [
        _section(f"{crd['spec']['names']['kind']}: {part}", top[part])
        for crd in crds
        for top in [crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]]
        for part in ("spec", "status")
    ]


def _element(schema: Schema) -> Schema:
    return schema.get("items", schema)


def _section(title: str, schema: Schema) -> str:
    lines = [f"## {title}", "", schema["description"], ""]
    lines += ["| Field | Type | Default | Description |", "|---|---|---|---|", *_rows("", _element(schema))]
    if rules := list(_rules("", schema)):
        lines += ["", "Checked at apply:", "", *rules]
    return "\n".join(lines) + "\n"


def _children(prefix: str, schema: Schema) -> Iterator[tuple[str, str, Schema]]:
    """Each field's name, its path, and its schema. A host's routes have the fields of `spec.routes`."""
    if prefix == "routes[].":
        return
    for name, field in _element(schema).get("properties", {}).items():
        yield name, prefix + name + ("[]" if "properties" in field.get("items", {}) else ""), field


def _rows(prefix: str, schema: Schema) -> Iterator[str]:
    for name, path, field in _children(prefix, schema):
        default = f"`{json.dumps(field['default'])}`" if "default" in field else ""
        if name in _element(schema).get("required", ()):
            default = "required"
        yield f"| `{path}` | {_type(field)} | {default} | {field['description']} |"
        yield from _rows(f"{path}.", field)


def _rules(prefix: str, schema: Schema) -> Iterator[str]:
    for part in [schema, *([schema["items"]] if "items" in schema else [])]:
        for rule in part.get("x-kubernetes-validations", ()):
            if rule["message"].endswith(f"used with {Mode.IMAGE.value}"):
                continue  # The table of modes has it.
            path = (prefix.rstrip(".") + rule.get("fieldPath", "")).lstrip(".")
            yield f"- `{path}`: {rule['message']}" if path else f"- {rule['message']}"
    for _, path, field in _children(prefix, schema):
        yield from _rules(f"{path}.", field)


def _type(schema: Schema) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if schema.get("x-kubernetes-int-or-string"):
        return "integer or string"
    if schema["type"] == "array":
        return f"list of {_type(schema['items'])}"
    if "additionalProperties" in schema:
        return f"map of {_type(schema['additionalProperties'])}"
    if "maximum" in schema:
        return f"{schema['minimum']} to {schema['maximum']}"
    return schema["type"]
