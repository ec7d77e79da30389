"""Checks and promotion, as a visitor sees them."""

import pytest

from tests.certificates import Authority
from tests.harness.wait import until
from tests.load import no_request_lost
from tests.sites import (
    EXPOSED,
    KIND,
    conditions,
    degraded,
    expose,
    get,
    history,
    install,
    not_ready,
    page,
    pods,
    ready,
    replaced,
    secret,
    serves,
    site,
    trial_pods,
)

DENY_ALL = {
    "apiVersion": "networking.k8s.io/v1",
    "kind": "NetworkPolicy",
    "metadata": {"name": "deny-all"},
    "spec": {"podSelector": {}, "policyTypes": ["Ingress", "Egress"]},
}


def test_a_revision_that_fails_a_check_gets_no_request(ns):
    def apply(**spec):
        rollout = {"checks": [{"path": "/", "bodyContains": "</html>"}, {"path": "/gone", "status": 404}]}
        ns.apply(site(service=EXPOSED, rollout=rollout, **spec))

    apply(content=page("one</html>"))
    first = ready(ns)
    serves(ns, "one")
    ns.apply(DENY_ALL)
    with no_request_lost(ns.cluster.node_ip, first["status"]["nodePort"], gently=True) as load:
        apply(routes=[{"path": "/", "respond": {"code": 500, "body": "oops"}}])
        expected = 'checks[0]: GET / expected status 200 and a body with "</html>"'
        not_ready(ns, "CheckFailed", f'{expected}, and got status 500 and a body that starts "oops"')
        apply(content=page("cut sho"))
        not_ready(ns, "CheckFailed", 'got status 200 and a body that starts "cut sho"')
        assert len(ns.list("ReplicaSet")) == 1
    assert load.bodies.keys() == {"one</html>"}
    with no_request_lost(ns.cluster.node_ip, first["status"]["nodePort"]) as load:
        apply(content=page("two</html>"))
        ready(ns)
        serves(ns, "two")
    assert load.bodies.keys() <= {"one</html>", "two</html>"}
    assert [entry["state"] for entry in history(ns).values()] == ["Serving", "Failed", "Failed", "Superseded"]
    until(lambda: not trial_pods(ns))


@pytest.mark.parametrize("image", ["old_nginx", "debian_nginx"])
def test_checks_name_a_host_and_go_through_tls_and_the_guards(ns, request, image):
    ns.apply(secret("cert", Authority().issue("a.example")))
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}pw"}))
    text = """it's "$HOME" * `x`\n\\n ü"""
    checks = [
        {"path": "/?a=$(id)&b=%20", "bodyContains": text},
        {"path": "/host", "host": "a.example", "bodyContains": "https://a.example"},
        {"path": "/admin", "status": 401},
    ]
    spec = {
        "image": request.getfixturevalue(image),
        "content": page(f"<p>{text}</p>"),
        "tls": {"certificates": [{"secretName": "cert"}], "redirect": True},
        "config": {"server": "location = /host { return 200 $scheme://$host; }"},
        "rollout": {"checks": checks},
    }
    guarded = install(ns, **spec, routes=[{"path": "/admin", "basicAuth": {"secretName": "staff"}}])
    assert "Degraded" not in conditions(guarded)
    ns.apply(site(**spec))
    not_ready(ns, "CheckFailed", "GET /admin expected status 401, and got status 404")


def test_a_first_install_serves_and_a_backend_that_is_down_holds_no_pod_back(ns):
    spec = {
        "content": page("shop"),
        "routes": [{"path": "/api", "proxy": {"service": "api", "port": 80, "stripPrefix": True}}],
        "rollout": {"checks": [{"path": "/api/"}]},
    }
    install(ns, "api", replicas=0)
    expose(ns, **spec)
    degraded(ns, "CheckFailed", "GET /api/ expected status 200, and got status 502")
    serves(ns, "shop")

    (pod,) = pods(ns)
    ns.delete("Pod", pod["metadata"]["name"])
    assert expose(ns, **spec, replicas=2)["status"]["readyReplicas"] == 2
    deployment = ns.get("Deployment", "shop")
    ns.delete("Deployment", "shop")
    until(lambda: replaced(ns, deployment)["status"].get("availableReplicas") == 2)

    install(ns, "api")
    until(lambda: "Degraded" not in conditions(ready(ns)))


def test_a_revision_waits_behind_a_preview_until_it_is_approved(ns, ngi):
    def apply(text):
        routes = [{"path": "/admin", "basicAuth": {"secretName": "staff"}}]
        ns.apply(site(service=EXPOSED, content=page(text), routes=routes, rollout={"promotion": "Manual"}))

    def preview(path, login=""):
        url = ns.get(KIND, "shop")["status"].get("previewUrl", "").replace("//", f"//{login}") + path
        fetch = f"timeout 5 wget -qO- {url} 2>&1"
        return ns.kubectl("exec", "deployment/shop", "--", "sh", "-c", fetch, check=False).stdout

    ns.apply(secret("staff", {"auth": "ann:{PLAIN}old"}))
    apply("one")
    port = ready(ns)["status"]["nodePort"]
    serves(ns, "one")
    with no_request_lost(ns.cluster.node_ip, port) as load:
        apply("two")
        waiting = not_ready(ns, "AwaitingPromotion")["status"]
        assert waiting["previewUrl"] == f"http://shop-preview.{ns.name}.svc"
        until(lambda: preview("/") == "two")
        assert "401" in preview("/admin")

        ns.apply(secret("staff", {"auth": "ann:{PLAIN}new"}))
        until(lambda: get(ns, "/admin", auth=("ann", "new")).status_code == 404)
        until(lambda: "404" in preview("/admin", login="ann:new@"))
        assert not_ready(ns, "AwaitingPromotion")["status"]["revision"] == waiting["revision"]
    assert load.bodies.keys() == {"one"}

    with no_request_lost(ns.cluster.node_ip, port):
        assert "is approved" in ngi("promote", "shop").output
        assert "previewUrl" not in ready(ns)["status"]
        serves(ns, "two")
    until(lambda: not trial_pods(ns) and ns.get("Service", "shop-preview") is None)
    apply("three")
    not_ready(ns, "AwaitingPromotion")
    until(lambda: get(ns).text == "two")
