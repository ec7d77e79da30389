"""ETags and compressed twins from each source, on real pods. tests/nginx has the details."""

import contextlib

import pytest

from tests.git_server import Repository
from tests.harness.wait import until
from tests.sites import config_map, expose, get, pods

SCRIPT = "let a = 1;\n" * 100
WEB_ROOT = "/usr/share/nginx/html"


def etags_of_each_pod(ns, path):
    found = []
    for pod in pods(ns):
        fetch = [
            "wget",
            "-S",
            "-O",
            "/dev/null",
            "--header",
            "Accept-Encoding: gzip",
            f"http://127.0.0.1{path}",
        ]
        headers = ns.kubectl("exec", pod["metadata"]["name"], "-c", "nginx", "--", *fetch).stderr
        found += [line.split()[1] for line in headers.splitlines() if line.strip().startswith("ETag:")]
    return found


@pytest.mark.parametrize("source", ["configMap", "image", "baked", "git", "followed git"])
def test_an_etag_follows_the_bytes(ns, tmp_path, request, source):
    repository, is_git = Repository(tmp_path), source.endswith("git")

    def publish(version):
        files = {"index.html": version, "a.js": SCRIPT, "b.js": SCRIPT, "b.js.br": "brotli"}
        image = f"localhost/{ns.name}:{version}"
        if is_git:
            repository.commit(files)
            spec = {
                "content": {
                    "git": {"url": url, "path": "public", "interval": "1s", "pinCommits": source == "git"}
                }
            }
        elif source == "configMap":
            ns.apply(config_map(version, files))
            spec = {"content": {"configMap": {"name": version}}}
        else:
            # Every file in these images has the same time.
            ns.cluster.load_variant(
                image, {f"{WEB_ROOT}/{name}": text.encode() for name, text in files.items()}
            )
            spec = {"image": image} if source == "baked" else {"content": {"image": {"reference": image}}}
        expose(ns, replicas=2, **spec)

    if is_git:
        request.getfixturevalue("git_image")
    with repository.over_http(ns.cluster.host_ip) if is_git else contextlib.nullcontext() as url:
        publish("one")
        script, page = etags_of_each_pod(ns, "/a.js"), etags_of_each_pod(ns, "/")
        assert (script, page) == (script[:1] * 2, page[:1] * 2)
        assert script[0].startswith('"'), "it was compressed as it was sent"
        publish("two")
        until(lambda: page[0] not in etags_of_each_pod(ns, "/"))
        assert etags_of_each_pod(ns, "/a.js") == script
    with get(ns, "/b.js", headers={"Accept-Encoding": "br"}, stream=True) as twin:
        assert (twin.raw.read(), twin.headers["Content-Encoding"]) == (b"brotli", "br")
    assert get(ns, headers={"If-None-Match": page[0]}).status_code == 200
