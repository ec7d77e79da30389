"""Loads the templates. Every value that enters a YAML template is quoted, with no way to forget."""

import functools
from typing import Any

import jinja2
import msgspec
import yaml

from nginx_installer.bundled import TEMPLATES
from nginx_installer.kube.documents import FAST_LOADER
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import flow_yaml
from nginx_installer.spec import names
from nginx_installer.spec.site import Site

_SMALL = 1500
_TEXT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
_FILTERS: dict[str, Any] = _TEXT.filters  # type: ignore[has-type]
_FILTERS["unless_set"] = lambda lines, scope: scope.defaults(lines)
# The kubelet expands $(NAME) in commands and variables.
_FILTERS["verbatim"] = lambda text: text.replace("$", "$$")
_YAML = _TEXT.overlay(finalize=flow_yaml)


def _to_json(text: str) -> bytes:
    return msgspec.json.encode(yaml.load(text, FAST_LOADER))


# Reading YAML is the slow part, and a site's passes come close together. JSON keeps the cache immutable.
_to_json_cached = functools.lru_cache(maxsize=4096)(_to_json)


def _as_json(text: str) -> bytes:
    return _to_json_cached(text) if len(text) < _SMALL else _to_json(text)


def render_text(template: str, /, **values: object) -> str:
    return _TEXT.get_template(template).render(values)


def render_object(template: str, /, **values: object) -> Object:
    return msgspec.json.decode(_as_json(_YAML.get_template(template).render(values)), type=Object)


def render_child(template: str, /, site: Site, name: str = "", **values: object) -> Object:
    """For the template of a whole object. It bears the site's name unless another is given."""
    marks = {"labels": names.common_labels(site.name), "selector": names.selector_labels(site.name)}
    return render_object(
        template, name=name or site.name, namespace=site.namespace, spec=site.spec, **marks, **values
    )
