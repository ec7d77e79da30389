"""Configuration that leans on what the official image has, in an image that lacks it."""

import pytest

from tests.nginx.pod import Pod, Refused
from tests.sites import config_map

OWN = {"config": {"configMaps": [{"name": "own"}]}}
FILES = {"index.html": "a", "a.css": "a", "a.mjs": "a", "a.odd": "a"}
WHOLE_FILE = (
    "events { } http { include\n mime.types; server { listen @PORT@; root /usr/share/nginx/html; } %s }"
)


def types(pod, *names):
    return [pod.get(f"/{name}").headers["Content-Type"].partition(";")[0] for name in names]


def without_the_usual_types(tmp_path, spec, objects=()):
    pod = Pod(tmp_path, spec, objects, web_root=FILES)
    pod.path("/etc/nginx/mime.types").unlink()
    return pod


@pytest.mark.parametrize(
    ("folder", "spec"), [("/usr/local/openresty/nginx/conf", {}), ("/opt/bitnami/nginx/conf", OWN)]
)
def test_mime_types_are_found_where_the_image_keeps_them(tmp_path, folder, spec):
    pod = without_the_usual_types(tmp_path, spec, [config_map("own", {"nginx.conf": WHOLE_FILE % ""})])
    pod.path(folder).mkdir(parents=True)
    pod.path(f"{folder}/mime.types").write_text("# Odd; or {not}\r\ntypes {\r\n text/odd\r\n  css odd;\r\n}")
    with pod.running():
        assert types(pod, "a.odd", "a.css") == ["text/odd", "text/css"]
    assert "[warn]" not in pod.log.read_text()


def test_an_image_with_no_mime_types_serves_the_common_ones(tmp_path):
    with without_the_usual_types(tmp_path, {}).running() as pod:
        assert types(pod, "", "a.css", "a.mjs") == ["text/html", "text/css", "text/javascript"]


def test_a_key_named_mime_types_wins(start):
    pod = start([config_map("own", {"mime.types": "types { text/mine css; }"})], FILES, **OWN)
    assert types(pod, "a.css") == ["text/mine"]


def test_errors_after_an_include_of_mime_types_keep_their_line(start):
    with pytest.raises(Refused, match=r'"gzipp" in \S+nginx.conf:3'):
        start([config_map("own", {"nginx.conf": WHOLE_FILE % "\ngzipp on;"})], **OWN)


@pytest.mark.parametrize(
    ("env", "expected"), [({}, "127.0.0.1 [::1]"), ({"NGINX_LOCAL_RESOLVERS": "127.0.0.2"}, "127.0.0.2")]
)
def test_a_template_gets_the_pods_nameservers_unless_the_user_names_others(tmp_path, env, expected):
    server = (
        'server { listen @PORT@; resolver ${NGINX_LOCAL_RESOLVERS}; return 200 "$NGINX_LOCAL_RESOLVERS"; }'
    )
    pod = Pod(tmp_path, OWN, [config_map("own", {"a.conf.template": server})], env=env)
    pod.path("/etc/resolv.conf").write_text("nameserver 127.0.0.1\nnameserver ::1\n")
    with pod.running():
        assert pod.get("/").text == expected
    assert "is not set" not in pod.log.read_text()
