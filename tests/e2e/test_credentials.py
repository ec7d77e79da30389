"""New passwords and certificates, as a visitor meets them."""

import base64
import ssl

import pytest

from tests.certificates import Authority
from tests.git_server import Repository
from tests.harness.wait import until
from tests.load import no_request_lost
from tests.sites import (
    EXPOSED,
    certificate,
    degraded,
    delivered,
    events,
    expose,
    get,
    history,
    lives,
    not_ready,
    page,
    pods,
    ready,
    secret,
    serves,
    site,
)

SECURED = {
    "tls": {"certificates": [{"secretName": "cert"}]},
    "routes": [{"path": "/admin", "basicAuth": {"secretName": "staff"}}],
}


@pytest.fixture
def authority(ns):
    authority = Authority()
    ns.apply(secret("cert", authority.issue(ns.cluster.node_ip)))
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}old"}))
    return authority


def revoke(ns):
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}new"}))
    until(lambda: get(ns, "/admin", auth=("ann", "new")).status_code == 404)
    delivered(ns)
    assert {get(ns, "/admin", auth=("ann", "old")).status_code for _ in range(10)} == {401}


def renew(ns, authority):
    ns.apply(secret("cert", renewed := authority.issue(ns.cluster.node_ip)))
    until(lambda: certificate(ns) == renewed["tls.crt"])
    delivered(ns)


def under_load(ns, authority, resource):
    trusting = ssl.create_default_context(cadata=authority.pem)
    return no_request_lost(ns.cluster.node_ip, resource["status"]["httpsNodePort"], trusting, gently=True)


@pytest.mark.usefixtures("git_image")
def test_they_need_no_new_pod_while_the_repository_is_down(ns, authority, tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"index.html": "one"})
    with repository.over_http(ns.cluster.host_ip) as url:
        resource = expose(ns, **SECURED, content={"git": {"url": url, "path": "public"}})
    serves(ns, "one")
    before = lives(ns)
    with under_load(ns, authority, resource):
        revoke(ns)
        renew(ns, authority)
    assert (lives(ns), len(history(ns))) == (before, 1)


@pytest.mark.parametrize("in_place", [False, True])
def test_a_certificate_that_nginx_refuses_is_named_and_keeps_no_pod_from_starting(ns, authority, in_place):
    config = {"http": "ssl_trusted_certificate /etc/nginx/tls/cert/ca.crt;"}
    resource = expose(ns, **SECURED, content=page("one"), config=config, rollout={"inPlace": in_place})
    serves(ns, "one")
    working = certificate(ns)
    with under_load(ns, authority, resource):
        ns.apply(secret("cert", authority.issue(ns.cluster.node_ip) | {"ca.crt": "no PEM"}))
        ns.kubectl("scale", "ngi/shop", "--replicas=2")
        not_ready(ns, "InvalidReference", "Secret cert is refused by nginx")
        degraded(ns, "InvalidReference", "/etc/nginx/tls/cert/ca.crt")
        until(lambda: ns.get("Deployment", "shop")["status"].get("availableReplicas") == 2)
        assert ({certificate(ns) for _ in range(10)}, set(lives(ns).values())) == ({working}, {0})
        revoke(ns)
        renew(ns, authority)
        ready(ns)


def test_an_old_nginx_is_restarted_for_a_certificate_and_not_for_a_password(ns, authority, old_nginx):
    resource = expose(ns, **SECURED, content=page("one"), image=old_nginx)
    serves(ns, "one")
    before = lives(ns)
    with under_load(ns, authority, resource):
        revoke(ns)
        delivered(ns)
        assert lives(ns) == before
        renew(ns, authority)
        until(lambda: len(ns.list("Pod")) == 1)
    assert (lives(ns).keys() & before.keys(), len(history(ns))) == (set(), 1)
    assert "as an nginx before 1.27.4" in until(lambda: events(ns, "RolledInstead"))[0]


def test_a_preview_gets_them_too(ns, authority):
    def lets_in(password):
        (pod,) = pods(ns, "nginxinstaller.dev/trial-of")
        login = "Authorization: Basic " + base64.b64encode(f"ann:{password}".encode()).decode()
        fetch = ("wget", "-qO-", "--header", login, "http://127.0.0.1/")
        return (
            ns.kubectl("exec", pod["metadata"]["name"], "-c", "nginx", "--", *fetch, check=False).stdout
            == "two"
        )

    spec = {
        "routes": [{"path": "/", "basicAuth": {"secretName": "staff"}}],
        "rollout": {"promotion": "Manual"},
    }
    expose(ns, **spec, content=page("one"))
    ns.apply(site(service=EXPOSED, **spec, content=page("two")))
    not_ready(ns, "AwaitingPromotion")
    assert lets_in("old")
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}new"}))
    until(lambda: lets_in("new"))
    assert not lets_in("old")
