"""Feeds generated text to the nginx parser or the YAML reader: `python -m tools.fuzz nginx|yaml [FLAGS]`.

The flags are libFuzzer's. Any exception but a clear refusal ends the run, and the input is saved.
"""

import contextlib
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["nginx_installer", "yaml"]):
    from nginx_installer.engines.helm import records, values
    from nginx_installer.engines.nginx import syntax
    from nginx_installer.engines.templates import render
    from nginx_installer.engines.templates.inputs import Inputs
    from nginx_installer.kube.documents import BadDocument, dump_all, load_all
    from nginx_installer.kube.kinds import CONFIG_MAP, SECRET
    from nginx_installer.spec.causes import NotReady
    from nginx_installer.spec.model.helm import Helm, ValuesSource
    from nginx_installer.spec.site import parse

NGINX_SEEDS = [
    rb'location ~* \.(js|png)$ { expires 7d; add_header A "$1"; try_files $uri /a$uri.html @b; } root /a/$b;',
    b"location / { allow 10.0.0.0/8; deny all; if ($a) { return 302 /b; } location = /a { alias /b; } }",
    b"satisfy any; auth_basic off; error_page 404 = @a; rewrite ^/a /b break; limit_except GET { deny all; }",
    b"http { server { listen 80; include a*; ${A}\n gzip off; } upstream a { } } pid /a; # b\n",
    b"proxy_pass http://a; proxy_set_header A 'b\\''; access_log /var/log/a/b main buffer=1k; resolver a;",
]
TAGS = [
    "binary",
    "bool",
    "float",
    "int",
    "map",
    "merge",
    "null",
    "omap",
    "pairs",
    "seq",
    "set",
    "str",
    "timestamp",
]
YAML_SEEDS = [
    b"a: &a {b: [1, 0x1F, 1e3, 0o17, yes, ~]}\nc: {<<: *a, 1.5: e}\n---\nf: |\n  g\n",
    b'kind: List\nitems: [{apiVersion: v1, kind: A, metadata: {name: "a\\u00e9", namespace: b}}]\n',
    *(f"a: !!{tag} {value}".encode() for tag in TAGS for value in ("1", "2024-01-02", "[a: b]", "{a: b}")),
]


def nginx(data: bytes) -> None:
    text = data.decode(errors="replace")
    (found,) = syntax.parse(syntax.directive("a", text).text)
    assert found.arguments == [text], "a text did not stay one argument"
    routes = [
        {"path": "/a", "basicAuth": {"secretName": "a"}, "config": text[: len(text) // 2]},
        {"path": "/a/b", "responseHeaders": {"A": "b"}},
        {"path": "/c", "proxy": {"url": "http://a", "stripPrefix": True}, "config": text[len(text) // 2 :]},
    ]
    own = {"configMaps": [{"name": "own"}]}
    spec, files = [
        (
            {"routes": routes, "content": {"spa": True}, "config": {"server": text, "http": text, **own}},
            {"a": data},
        ),
        ({"config": own}, {"a.conf.template": b"server {" + data + b"}", "ab": data}),
        ({"config": own}, {"nginx.conf": data, "a": data}),
    ][len(data) % 3]
    site = parse({"metadata": {"name": "a", "namespace": "a"}, "spec": spec})
    with contextlib.suppress(NotReady):
        revision = render.revision(site, Inputs({(CONFIG_MAP, "own"): files, (SECRET, "a"): {"auth": b"a"}}))
        revision.pack()
        revision.copies(site)


def yaml(data: bytes) -> None:
    with contextlib.suppress(NotReady):
        merged = values.merge_sources(Helm(values_from=(ValuesSource("Secret", "a"),)), 1, [data])
        merged.inputs_id("a")
        assert load_all(dump_all([merged.merged])) == [merged.merged], "values did not survive being printed"
    with contextlib.suppress(BadDocument):
        records.manifest_objects(data.decode(errors="replace"), "a")


def main() -> None:
    targets: dict[str, tuple[Callable[[bytes], None], list[bytes]]] = {
        "nginx": (nginx, NGINX_SEEDS),
        "yaml": (yaml, YAML_SEEDS),
    }
    target, seeds = targets[sys.argv[1]]
    corpus = Path(tempfile.mkdtemp(prefix="nginx-installer-fuzz-"))
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    flags = ["-max_total_time=600", "-max_len=1000", "-timeout=30", f"-artifact_prefix={corpus}/"]
    atheris.Setup([sys.argv[0], *flags, *sys.argv[2:], str(corpus)], target)
    atheris.Fuzz()


main()
