"""Credentials go into our Secret whatever the rollout is at. tests/nodes shows that visitors get them."""

from datetime import timedelta

import pytest

from tests.api.kubelet import (
    begin,
    crash,
    deployed,
    exited,
    judge,
    roll_out,
    run_until_ready,
    start_pods,
    status_of,
)
from tests.certificates import Authority
from tests.harness.wait import until
from tests.sites import (
    KIND,
    conditions,
    credentials,
    degraded,
    history,
    not_ready,
    page,
    pods,
    secret,
    site,
    uid,
)

TLS = {"certificates": [{"secretName": "cert"}]}
GUARDED = [{"path": "/", "basicAuth": {"secretName": "staff"}}]
CERTIFICATE, PASSWORDS = "certificate_cert_tls.crt", "passwords_staff_auth"


def holds(ns, key, text):
    until(lambda: credentials(ns).get(key) == text)


@pytest.mark.parametrize(("start", "words"), [(-40, "expired at"), (1, "is not valid until")])
def test_an_invalid_certificate_replaces_no_valid_one(ns, operator, start, words):
    invalid = Authority().issue("a", starts_in=timedelta(days=start))
    ns.apply(secret("cert", valid := Authority().issue("a")))
    good = roll_out(ns, tls=TLS)
    ns.apply(secret("cert", invalid))
    not_ready(ns, "InvalidReference", f"Secret cert {words}")
    assert (deployed(ns), credentials(ns)[CERTIFICATE]) == (good, valid["tls.crt"])

    ns.apply(secret("other", invalid))
    ns.apply(site(tls={"certificates": [{"secretName": "other"}]}))
    not_ready(ns, "InvalidReference", f"Secret other {words}")
    assert deployed(ns) == good

    roll_out(ns, "first", tls=TLS)
    degraded(ns, "CertificateInvalid", words, "first")


def test_a_certificate_goes_out_when_its_time_comes_and_is_reported_near_its_end(ns, operator):
    ns.apply(secret("cert", Authority().issue("a", starts_in=timedelta(days=-28))))
    good = roll_out(ns, tls=TLS)
    degraded(ns, "CertificateExpiring", "Secret cert expires at")
    ns.apply(secret("cert", renewed := Authority().issue("a", starts_in=timedelta(seconds=3))))
    holds(ns, CERTIFICATE, renewed["tls.crt"])
    until(lambda: conditions(ns.get(KIND, "shop")).keys() == {"Ready"})
    assert list(history(ns)) == [good]


@pytest.mark.parametrize("how", ["unrenderable", "crashing"])
def test_new_credentials_reach_the_pods_while_the_spec_is_broken(ns, operator, how):
    ns.apply(secret("cert", Authority().issue("a")))
    ns.apply(secret("staff", {"auth": "ann:old"}))
    spec = {"tls": TLS, "routes": GUARDED}
    good = roll_out(ns, **spec, content=page("good"))
    (pod,) = pods(ns)
    if how == "crashing":
        crash(ns, begin(ns, **spec, content=page("broken")))
    else:
        ns.apply(site(content={"configMap": {"name": "absent"}}))
    until(lambda: "Stalled" in conditions(ns.get(KIND, "shop")))
    ns.apply(secret("cert", renewed := Authority().issue("a")))
    ns.apply(secret("staff", {"auth": "ann:new"}))
    holds(ns, CERTIFICATE, renewed["tls.crt"])
    holds(ns, PASSWORDS, "ann:new")
    until(
        lambda: (
            "nginxinstaller.dev/credentials-nudge"
            in ns.get("Pod", pod["metadata"]["name"])["metadata"]["annotations"]
        )
    )
    assert roll_out(ns, **spec, content=page("good")) == good


def test_they_cost_no_approval(ns, operator, ngi):
    def spec(text, **rollout):
        return site(content=page(text), routes=GUARDED, rollout={"promotion": "Manual", **rollout})

    ns.apply(secret("staff", {"auth": "ann:old"}))
    roll_out(ns, **spec("one")["spec"])
    ns.apply(spec("two"))
    until(lambda: judge(ns))
    waiting = not_ready(ns, "AwaitingPromotion")["status"]["revision"]["desired"]
    assert f"Stage: Approve (revision {waiting})" in ngi("status", "shop").output
    assert "shop: stages ahead: Approve, Serve" in ngi("diff", "-", given=[spec("two")]).output
    ns.apply(secret("staff", {"auth": "ann:new"}))
    holds(ns, PASSWORDS, "ann:new")
    ns.apply(spec("two", approve=waiting))
    run_until_ready(ns, serving=waiting)


@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_deleted_secret_is_named_and_its_last_passwords_stay(ns, operator, ngi, is_pinned):
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}one"}))
    one = roll_out(ns, content=page("one"), routes=GUARDED)
    if is_pinned:
        roll_out(ns, content=page("two"), routes=GUARDED)
        ngi("rollback", "shop")
        run_until_ready(ns, serving=one)
    ns.delete("Secret", "staff")
    degraded(ns, "MissingReference", "Secret staff does not exist")
    assert conditions({"status": status_of(ns)})["Ready"]["status"] == str(is_pinned)
    operator.kill()
    ns.delete("Deployment", "shop")
    operator.start()
    until(lambda: deployed(ns) == one)
    ns.delete("Secret", "shop.credentials")
    holds(ns, PASSWORDS, "ann:{PLAIN}one")


def test_a_secret_that_the_pod_reads_by_itself_restarts_it_and_makes_no_revision(ns, operator):
    ns.apply(secret("token", {"a": "one", "unused": "one"}))
    good = roll_out(
        ns, pod={"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "token", "key": "a"}}}]}
    )
    before = ns.get("Deployment", "shop")["metadata"]["generation"]
    ns.apply(secret("token", {"a": "one", "unused": "two"}))
    ns.apply(secret("token", {"a": "two", "unused": "two"}))
    until(lambda: ns.get("Deployment", "shop")["metadata"]["generation"] > before)
    run_until_ready(ns, serving=good)
    assert (list(history(ns)), len(ns.list("ReplicaSet"))) == ([good], 2)


def test_pods_of_from_image_restart_for_a_certificate_and_go_back_if_nginx_refuses_it(ns, operator):
    ns.apply(secret("cert", working := Authority().issue("a")))
    roll_out(ns, tls=TLS, config={"fromImage": True})
    before = pods(ns)
    ns.apply(secret("cert", Authority().issue("a")))

    def is_taken_back():
        start_pods(
            ns, status=exited('nginx: [emerg] SSL_CTX_use_certificate("/etc/nginx/tls/cert/tls.crt") failed')
        )
        return conditions(ns.get(KIND, "shop"))["Ready"]["reason"] == "InvalidReference"

    until(is_taken_back)
    until(lambda: list(map(uid, pods(ns))) == list(map(uid, before)))
    assert credentials(ns)[CERTIFICATE] == working["tls.crt"]
    ns.apply(secret("cert", renewed := Authority().issue("a")))
    holds(ns, CERTIFICATE, renewed["tls.crt"])
    until(lambda: start_pods(ns))
    until(lambda: "certificate_cert_previous.tls.crt" not in credentials(ns))


def test_a_pinned_site_takes_the_secret_that_the_spec_names_and_keeps_its_pods(ns, operator):
    def pinned(name):
        return site(routes=[{"path": "/", "basicAuth": {"secretName": name}}], rollout={"pin": good})

    ns.apply(secret("staff", {"auth": "ann:{PLAIN}one"}))
    good = roll_out(ns, routes=GUARDED)
    generation = ns.get("Deployment", "shop")["metadata"]["generation"]
    ns.apply(pinned("other"))
    degraded(ns, "MissingReference", "Secret other does not exist")
    ns.apply(secret("staff", {"auth": "bob:{PLAIN}one"}))
    holds(ns, PASSWORDS, "bob:{PLAIN}one")
    ns.apply(secret("other", {"auth": "ann:{PLAIN}two"}))
    holds(ns, PASSWORDS, "ann:{PLAIN}two")
    ns.apply(pinned("staff"))
    holds(ns, PASSWORDS, "bob:{PLAIN}one")
    assert ns.get("Deployment", "shop")["metadata"]["generation"] == generation
