import json

import jinja2
import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nginx_installer.engines.jinja import render_object
from nginx_installer.kube.documents import FAST_LOADER
from nginx_installer.kube.objects import flow_yaml


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text())
@example("a\x85b\u2028c\x7f\ufeff 🙂 \r\n{{ x }} # y")
def test_text_stays_text(text):
    line = flow_yaml({"key": text})
    assert json.loads(line) == yaml.load(line, FAST_LOADER) == yaml.safe_load(line) == {"key": text}


def test_an_undefined_name_in_a_template_is_an_error():
    with pytest.raises((jinja2.UndefinedError, TypeError)):
        render_object("configmap.yaml.j2")


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text())
@example('"<slot 0>"')
@example("<slot 1>")
def test_a_template_passes_a_value_on_as_it_is(text):
    given_values = {"name": text, "namespace": "sites", "labels": {text: text}}
    assert render_object("configmap.yaml.j2", immutable=False, **given_values)["metadata"] == given_values
