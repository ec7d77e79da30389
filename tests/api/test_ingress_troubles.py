"""What is wrong around a site's Ingress shows in its status and the operator's metrics."""

from datetime import timedelta

import pytest

from tests import crds
from tests.api.test_monitoring import samples
from tests.certificates import Authority
from tests.harness.namespace import Namespace
from tests.harness.wait import until
from tests.sites import KIND, conditions, degraded, gone, install, ready, secret, site


def is_well(ns, name="shop"):
    until(lambda: "Degraded" not in conditions(ready(ns, name)))


def test_the_certificate_of_an_ingress_is_watched(ns, operator):
    def expiry():
        return samples(operator, "certificate_expiry_timestamp_seconds")["shop", "shop-tls"]

    authority, host = Authority(), f"{ns.name}.shop.example"
    ingress = {
        "hosts": [host],
        "tls": [{"hosts": [host], "secretName": "shop-tls"}, {"hosts": ["a.example"]}],
    }
    install(ns, replicas=0, ingress=ingress)
    degraded(ns, "CertificateInvalid", "spec.ingress.tls[0]: Secret shop-tls does not exist")
    assert (expiry(), ns.kubectl("get", "ngi", "--no-headers").stdout.split()[2:4]) == (
        0,
        ["RolledOut", "Degraded"],
    )

    for pair, reason, words in [
        (authority.issue(host, starts_in=timedelta(days=-40)), "CertificateInvalid", "shop-tls expired at"),
        (authority.issue(host, starts_in=timedelta(days=-28)), "CertificateExpiring", "shop-tls expires at"),
        (authority.issue("*.example"), "CertificateInvalid", f"is not for {host}"),
        ({"tls.crt": "", "tls.key": ""}, "CertificateInvalid", "tls.crt is not a PEM certificate"),
    ]:
        ns.apply(secret("shop-tls", pair))
        degraded(ns, reason, words)
    ns.apply(secret("shop-tls", authority.issue("*.shop.example")))
    is_well(ns)
    assert expiry() > 0
    ns.delete("Secret", "shop-tls")
    degraded(ns, "CertificateInvalid", "does not exist")
    install(ns, replicas=0)
    assert samples(operator, "certificate_expiry_timestamp_seconds") == {}


def test_a_class_that_does_not_exist(ns, operator):
    install(ns, replicas=0, ingress={"ingressClassName": ns.name})
    degraded(ns, "MissingIngressClass", f"there is no IngressClass {ns.name}")
    metadata, spec = {"name": ns.name}, {"controller": "example.com/controller"}
    ns.apply(
        {"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": metadata, "spec": spec}
    )
    is_well(ns)
    ns.delete("IngressClass", ns.name)
    degraded(ns, "MissingIngressClass", ns.name)


def test_a_host_that_a_site_in_the_same_namespace_has(ns, operator):
    install(ns, replicas=0, ingress={"hosts": ["shop.example"]})
    install(ns, "blog", replicas=0, ingress={"hosts": ["blog.example"]}, hosts=[{"names": ["shop.example"]}])
    degraded(ns, "HostTaken", "Ingress blog also takes the host shop.example")
    degraded(ns, "HostTaken", "Ingress shop also takes the host shop.example", name="blog")
    for apart in ({"path": "/blog"}, {"annotations": {"kubernetes.io/ingress.class": "internal"}}):
        install(ns, "blog", replicas=0, ingress={"hosts": ["shop.example"], **apart})
        is_well(ns)
        is_well(ns, "blog")


@pytest.fixture
def other_namespace(ns):
    yield (other := Namespace(ns.cluster))
    other.remove()


def test_a_site_in_another_namespace_is_not_named(ns, other_namespace, stopped_operator):
    stopped_operator.start(env={"NGINX_INSTALLER_NAMESPACE": f"{ns.name} {other_namespace.name}"})
    ingress = {"hosts": ["shop.example"]}
    install(ns, replicas=0, ingress=ingress)
    other_namespace.apply(site("secret-project", replicas=0, ingress=ingress))
    degraded(ns, "HostTaken", "the Ingress of a site in another namespace also takes the host shop.example")
    told = str([ns.get(KIND, "shop"), ns.list("Event")])
    assert "secret-project" not in told and other_namespace.name not in told
    other_namespace.delete(KIND, "secret-project")
    gone(other_namespace, name="secret-project")
    is_well(ns)


@pytest.mark.exclusive
def test_the_recipe_for_cert_manager(ns, operator):
    """The test writes the Secret, as cert-manager would for this Ingress."""
    with crds.installed(ns, "cert-manager.io", "Issuer"):
        ns.kubectl("apply", "--filename=examples/recipes/cert-manager.yaml")
        degraded(ns, "MissingIngressClass", "Secret secure-tls does not exist", name="secure")
        ingress = ns.get("Ingress", "secure")
        assert ns.get("Issuer", ingress["metadata"]["annotations"]["cert-manager.io/issuer"])
        (tls,) = ingress["spec"]["tls"]
        ns.apply(secret(tls["secretName"], Authority().issue(*tls["hosts"])))
        until(lambda: "Secret" not in conditions(ns.get(KIND, "secure"))["Degraded"]["message"])
        assert ns.get(KIND, "secure")["status"]["url"] == "https://secure.example.com"
