"""Loads the templates. Every value that enters a YAML template is quoted, with no way to forget."""

import jinja2
import yaml

from nginx_installer.bundled import TEMPLATES
from nginx_installer.kube.documents import FAST_LOADER
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.objects import flow_yaml

_TEXT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
_YAML = _TEXT.overlay(finalize=flow_yaml)


def render_text(template: str, **values: object) -> str:
    return _TEXT.get_template(template).render(values)


def render_object(template: str, **values: object) -> Object:
    rendered: Object = yaml.load(_YAML.get_template(template).render(values), FAST_LOADER)
    return rendered
