"""Proxy routes in real pods. tests/nginx/test_routes.py has what nginx answers."""

import requests

from tests.certificates import Authority
from tests.nginx.backend import Backend
from tests.servers import http_server
from tests.sites import (
    EXPOSED,
    KIND,
    address,
    expose,
    get,
    gone,
    install,
    not_ready,
    page,
    pods,
    serves,
    site,
    uid,
)


def test_an_https_upstream_is_verified_by_the_images_bundle_and_gets_a_large_body(ns, tmp_path):
    authority = Authority()
    bundle = {"/etc/ssl/certs/ca-certificates.crt": authority.pem.encode()}
    ns.cluster.load_variant(image := f"localhost/{ns.name}:1", bundle)
    with http_server(ns.cluster.host_ip, Backend, authority.write(tmp_path, "api.example")) as backend:
        route = {"path": "/api", "proxy": {"url": backend.url}, "config": "proxy_ssl_name api.example;"}
        expose(ns, image=image, routes=[route])
        assert get(ns, "/api").status_code == 200
        # nginx spools this to a file, which the pod's user must be able to write.
        size = 20 * 2**20
        assert requests.post(f"{address(ns)}/api", data=bytes(size), timeout=30).json()["size"] == size


def test_a_backend_may_come_later_and_move(ns):
    routes = [{"path": "/api", "proxy": {"service": "api", "port": 80, "stripPrefix": True}}]
    expose(ns, routes=[*routes, {"path": "/short", "proxy": {"url": "http://api/", "stripPrefix": True}}])
    (pod,) = pods(ns)
    assert (get(ns).status_code, get(ns, "/api").status_code) == (200, 502)
    install(ns, "api", content=page("backend"))
    serves(ns, "backend", "/api")
    before = ns.get("Service", "api")
    ns.delete(KIND, "api")
    gone(ns, name="api")
    install(ns, "api", content=page("backend"))
    assert ns.get("Service", "api")["spec"]["clusterIP"] != before["spec"]["clusterIP"]
    serves(ns, "backend", "/api")
    serves(ns, "backend", "/short")
    assert [uid(each) for each in pods(ns)] == [uid(pod)]

    ns.apply(site(service=EXPOSED, routes=[{"path": "/api", "proxy": {"service": "api", "port": "web"}}]))
    not_ready(ns, "InvalidReference", "Service api has no port named web")
