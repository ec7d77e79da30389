"""The spec that a preview gets from its site."""

import json

import pytest

from nginx_installer.cli import schema
from nginx_installer.engines.preview import spec_for
from nginx_installer.spec.causes import NotReady
from nginx_installer.spec.previews import PreviewSpec

SOURCE = {"files": {"index.html": "preview"}}
PREVIEWS = {"domain": "preview.test"}
REVIEWERS = {"basicAuth": {"secretName": "reviewers"}}


def of_preview(name="shop-pr-1", label="pr-1", **spec):
    site = {"metadata": {"name": "shop", "namespace": "sites"}, "spec": schema.with_defaults(spec)}
    made = spec_for(site, name, PreviewSpec("shop", SOURCE, label))
    assert not list(schema.errors(schema.with_defaults(made)))
    return made


def test_it_has_one_pod_its_own_content_and_no_wait():
    made = of_preview(
        replicas=5,
        suspend=True,
        autoscaling={},
        disruptionBudget={},
        rollout={
            "promotion": "Manual",
            "approve": "a" * 10,
            "pin": "b" * 10,
            "inPlace": True,
            "checks": [{"path": "/"}],
        },
        content={"git": {"url": "https://git.test/shop"}, "spa": True},
        routes=[{"path": "/a", "responseHeaders": {"x-robots-tag": "all"}}],
    )
    assert (made["replicas"], made["suspend"]) == (1, False) and not {
        "autoscaling",
        "disruptionBudget",
    } & made.keys()
    assert made["rollout"] == {"promotion": "Automatic", "inPlace": True, "historyLimit": 5}
    assert (
        made["content"]["spa"]
        and "git" not in made["content"]
        and made["content"]["files"] == SOURCE["files"]
    )
    assert (made["responseHeaders"], made["routes"][0]["responseHeaders"]) == (
        {"X-Robots-Tag": "noindex"},
        {},
    )


@pytest.mark.parametrize("previews", [{}, PREVIEWS, PREVIEWS | {"tlsSecretName": "wildcard"}])
def test_it_takes_none_of_the_sites_names_ports_or_keys(previews):
    claiming = {
        "external-dns.alpha.kubernetes.io/hostname": "shop.test",
        "cert-manager.io/issuer": "of-the-site",
    }
    made = of_preview(
        previews=previews,
        service={"type": "LoadBalancer", "nodePort": 30080, "httpsNodePort": 30443, "annotations": claiming},
        tls={"certificates": [{"secretName": "of-the-site"}]},
        ingress={
            "hosts": ["shop.test", "www.shop.test"],
            "tls": [{"secretName": "of-the-site"}],
            "annotations": claiming | {"nginx.ingress.kubernetes.io/auth-url": "http://guard"},
        },
        httpRoute={"parentRefs": [{"name": "gateway"}], "hostnames": ["shop.test"]},
        hosts=[{"names": ["shop.test"]}, {"names": ["docs.shop.test", "*.shop.test"], "folder": "docs"}],
        routes=[{"path": "/", "forwardAuth": {"url": "http://guard", "hosts": ["shop.test"]}}],
        pod={"labels": {"app": "of-the-site"}},
    )
    assert not [
        word
        for word in ("shop.test", "of-the-site", "3008", "3044", "LoadBalancer")
        if word in json.dumps(made)
    ]
    if previews:
        assert made["ingress"]["hosts"] == made["httpRoute"]["hostnames"] == ["pr-1.preview.test"]
        assert made["ingress"]["annotations"] == {"nginx.ingress.kubernetes.io/auth-url": "http://guard"}
        assert [host["names"] for host in made["hosts"]] == [
            ["pr-1.preview.test"],
            ["pr-1--docs-shop-test.preview.test", "pr-1--any-shop-test.preview.test"],
        ]
    else:
        assert not {"ingress", "httpRoute"} & made.keys()


@pytest.mark.parametrize("name", ["pr-7", "v1.2.3", "a" * 200])
def test_any_name_makes_a_label(name):
    (host,) = of_preview(name, "", previews=PREVIEWS)["ingress"]["hosts"]
    label, domain = host.split(".", 1)
    assert domain == "preview.test" and len(label) <= 63 and (label == name) == (name == "pr-7")


def test_it_writes_to_no_volume_that_outlasts_its_pod():
    volumes = {
        "data": {"persistentVolumeClaim": {"claimName": "data"}},
        "nfs": {"nfs": {}},
        "tmp": {"emptyDir": {}},
    }
    mounts = [{"name": name, "mountPath": f"/{name}"} for name in volumes]
    sidecar = {"name": "sync", "image": "sync", "volumeMounts": mounts}
    given = [{"name": name, **source} for name, source in volumes.items()]
    pod = of_preview(pod={"volumes": given, "volumeMounts": mounts, "sidecars": [sidecar]})["pod"]
    for container in (pod, pod["sidecars"][0]):
        assert [mount.get("readOnly", False) for mount in container["volumeMounts"]] == [True, True, False]
    assert pod["volumes"][0]["persistentVolumeClaim"]["readOnly"]


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"service": {"type": "LoadBalancer", "loadBalancerSourceRanges": ["192.0.2.0/24"]}}, "SourceRanges"),
        ({"config": {"server": "ssl_verify_client on;"}}, "ssl_verify_client"),
        ({"config": {"server": "if ($host = staff.test) { return 403; }"}}, "host name in its config"),
    ],
)
def test_a_guard_that_it_cannot_have_needs_a_password_in_its_place(spec, words):
    with pytest.raises(NotReady, match=f"{words} can't cover a preview"):
        of_preview(previews=PREVIEWS, **spec)
    assert (
        of_preview(previews=PREVIEWS | REVIEWERS, **spec)["routes"][0]["basicAuth"]["secretName"]
        == "reviewers"
    )


@pytest.mark.parametrize(
    ("routed", "names"),
    [([], ["shop.test"]), (["shop.test"], ["*.test"]), (["www.shop.test", "shop.test"], ["shop.test"])],
)
def test_its_address_leads_to_the_host_that_serves_the_site(routed, names):
    www = {"names": ["www.shop.test"], "routes": [{"path": "/", "redirect": {"to": "https://shop.test"}}]}
    ingress = {"hosts": routed} if routed else {}
    made = of_preview(previews=PREVIEWS, ingress=ingress, hosts=[www, {"names": names, "folder": "shop"}])
    assert made["hosts"][1]["names"] == ["pr-1.preview.test"]


def test_a_password_that_the_sites_config_would_lift_is_refused():
    with pytest.raises(NotReady, match="auth_basic off"):
        of_preview(previews=PREVIEWS | REVIEWERS, config={"server": "location /up { auth_basic off; }"})
