"""Rendering, with seeded random text in every field that is not nginx syntax."""

import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nginx_installer.engines.nginx import patterns, syntax
from nginx_installer.engines.templates import render
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.kinds import CONFIG_MAP
from nginx_installer.kube.references import data_of
from nginx_installer.spec.causes import NotReady
from nginx_installer.spec.site import parse

GUARDED = {"path": "/admin", "basicAuth": {"secretName": "staff"}}
SEEDED = settings(derandomize=True, deadline=None, max_examples=60)
TRICKY = st.sampled_from([*"\"'\\$;{}# ", "${x}", "{{ 7 }}", "\u2028", "\x85"])
LINE = st.lists(TRICKY | st.characters(categories=["L", "N", "S"]), min_size=1, max_size=12).map("".join)
TEXT = st.lists(LINE | st.sampled_from("\n\r\t"), min_size=1, max_size=6).map("".join)


def site(**spec):
    return parse({"metadata": {"name": "shop", "namespace": "ns"}, "spec": spec})


def revision(own=None, **spec):
    if own is not None:
        spec["config"] = {**spec.get("config", {}), "configMaps": [{"name": "own"}]}
    return render.revision(site(**spec), Inputs({(CONFIG_MAP, "own"): own}))


def directives(word, body):
    routes = [
        {"path": f"/a{word}", "respond": {"body": body}, "responseHeaders": {"X-A": word}},
        {"path": f"/b{word}", "redirect": {"to": f"/{word}"}},
        {"path": f"/c{word}", "proxy": {"url": f"http://example.com/d{word}", "stripPrefix": True}},
    ]
    return list(syntax.walk(syntax.parse(revision(routes=routes).config["nginx.conf"].decode())))


@SEEDED
@given(LINE, TEXT)
def test_text_adds_no_directive_and_arrives_whole(word, body):
    def shape(found):
        servers = syntax.walk(directive for directive in found if directive.name == "server")
        return [(directive.name, len(directive.arguments)) for directive in servers]

    found = directives(word, body)
    # A route gets its locations again for each other spelling of its accents.
    with_as_many_spellings = ["a", "é", "ée\N{COMBINING ACUTE ACCENT}"][
        len(patterns.spellings(f"a{word}")) - 1
    ]
    assert shape(found) == shape(directives(with_as_many_spellings, "b"))
    constants = {d.subject[1:]: d.block[0].subject for d in found if d.name == "geo"}

    def last_arguments(name, subject):
        given = [d.arguments[1] for d in found if (d.name, d.subject) == (name, subject) and d.arguments[1:]]
        return {re.sub(r"\$\{?(\w*)\}?", lambda variable: constants[variable[1]], each) for each in given}

    assert (last_arguments("return", "200"), last_arguments("add_header", "X-A")) == ({body}, {word})


@SEEDED
@given(st.dictionaries(LINE.filter(lambda name: "/" not in name), st.text(), min_size=1, max_size=4))
def test_files_arrive_byte_for_byte(files):
    rendered = revision(content={"files": files})
    stored = data_of(rendered.copies(site())[1])
    (volume,) = [v for v in rendered.pod_template(site())["spec"]["volumes"] if v["name"] == "content"]
    mounted = {item["path"]: stored[item["key"]].decode() for item in volume["configMap"]["items"]}
    assert files.items() <= mounted.items()
    assert mounted.keys() == {*files, *(unicodedata.normalize("NFC", name) for name in files)}
    assert revision(content={"files": dict(reversed(files.items()))}).id == rendered.id


@SEEDED
@given(
    st.lists(TEXT | st.sampled_from(["http {", "}", "include", "listen", "location", "log_format", "pid"]))
)
def test_any_configuration_renders_and_is_left_for_nginx_to_judge(words):
    text = " ".join(words)
    assert revision(config={"main": text, "http": text, "server": text, "stream": text}).config["nginx.conf"]
    assert revision({"nginx.conf": text.encode()}).config["start.sh"]


def test_a_part_that_a_snippet_includes_is_no_server():
    rendered = revision(
        {"headers.conf": b"gzip off;"}, config={"http": "include headers.conf;"}, content={"spa": True}
    )
    assert b"gzip on" not in rendered.config["nginx.conf"]


def test_only_what_a_pod_serves_makes_a_revision():
    assert (
        revision().id == revision(replicas=7, service={"type": "NodePort"}, strategy={"type": "Recreate"}).id
    )
    assert len({revision().id, revision(image="a").id, revision(content={"spa": True}).id}) == 3


@pytest.mark.parametrize(
    ("own", "spec", "words"),
    [
        (
            None,
            {"content": {"files": {"a": "x" * 2**20, "b": "x"}}},
            "content.archive, content.git or content.pers",
        ),
        (None, {"content": {"image": {"reference": "a", "path": "/"}}}, "image.path: .* such as /site"),
        (None, {"content": {"files": {"a": "", "a/b": ""}}}, "a/b is inside something that is a file"),
        (None, {"routes": [{"path": "/a"}, {"path": "/a/"}]}, "twice, with or without a final /"),
        (None, {"routes": [{**GUARDED, "config": "auth_basic_user_file a;"}]}, "auth_basic_user_file in its"),
        (
            None,
            {
                "routes": [{"path": f"/{n}"} for n in range(128)],
                "config": {"server": "location ~ a { }" * 100},
            },
            "too large with its includes followed",
        ),
        (
            {"a.inc": b"location / { include a.inc; }"},
            {"config": {"server": "include a.inc;"}},
            "nested more than",
        ),
        ({"a.conf": b""}, {"routes": [{"path": "/"}]}, r"spec.routes can't be used with your own \*.conf"),
        (
            {"nginx.conf": b""},
            {"config": {"http": "gzip on;"}},
            "spec.config.http can't be used with your own nginx",
        ),
        ({"a.conf": b"", "a.conf.template": b""}, {}, "a.conf.template would replace a.conf"),
    ],
)
def test_what_only_the_operator_can_see_is_named(own, spec, words):
    with pytest.raises(NotReady, match=words):
        revision(own, **spec)


def test_a_comment_in_a_script_is_not_part_of_a_revision():
    scripts = {
        key: data
        for key, data in revision(content={"git": {"url": "a"}}).config.items()
        if key.endswith(".sh")
    }
    assert scripts.keys() == {
        "start.sh",
        "settings.sh",
        "prepare-files.sh",
        "configure.sh",
        "git-sync.sh",
        "git-trees.sh",
        "git-login.sh",
        "copy-with-times.sh",
        "check-content.sh",
    }
    assert not [key for key, data in scripts.items() if re.search(rb"(^|\s)# ", data)]
