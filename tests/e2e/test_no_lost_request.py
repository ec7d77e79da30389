"""No change of content, configuration, certificate or image loses a request."""

import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from tests.certificates import Authority
from tests.harness.wait import until
from tests.load import no_request_lost
from tests.sites import (
    EXPOSED,
    certificate,
    changed,
    children,
    config_map,
    expose,
    get,
    install,
    page,
    pods,
    secret,
    site,
    uid,
)


def old_pods_gone(ns, replicas):
    until(lambda: len(ns.list("Pod")) == replicas)


@pytest.mark.parametrize("replicas", [1, 3])
def test_content_configuration_certificate_and_image(ns, replicas):
    authority, host = Authority(), ns.cluster.node_ip
    trusting = ssl.create_default_context(cadata=authority.pem)
    ns.cluster.load_variant(image := f"localhost/{ns.name}:2")
    ns.apply(config_map("site", {"index.html": "one"}))
    ns.apply(secret("cert", authority.issue(host)))
    spec = {"replicas": replicas, "content": {"configMap": {"name": "site"}}}
    spec["tls"] = {"certificates": [{"secretName": "cert"}]}
    status = expose(ns, **spec)["status"]
    with (
        no_request_lost(host, status["nodePort"]) as plain,
        no_request_lost(host, status["httpsNodePort"], trusting),
    ):
        ns.apply(config_map("site", {"index.html": "two"}))
        changed(ns, status["revision"]["serving"])
        ns.apply(secret("cert", renewed := authority.issue(host)))
        until(lambda: certificate(ns) == renewed["tls.crt"])
        expose(ns, **spec, image=image, config={"port": 8080, "server": "add_header X-New yes;"})
        old_pods_gone(ns, replicas)
    assert plain.bodies.keys() == {"one", "two"}
    assert get(ns).headers["X-New"] == "yes"
    assert certificate(ns) == renewed["tls.crt"]
    # Those of one revision, the record of it, and the credentials.
    assert len(children(ns, kinds=["ConfigMap", "Secret"])) == 4


def test_an_old_nginx_and_a_whole_pasted_file(ns, old_nginx):
    whole = 'events {} http { server { listen 80; location / { return 200 "%s"; } } }'
    ns.apply(config_map("own", {"nginx.conf": whole % "one"}))
    status = expose(ns, image=old_nginx, config={"configMaps": [{"name": "own"}]})["status"]
    with no_request_lost(ns.cluster.node_ip, status["nodePort"]) as load:
        ns.apply(config_map("own", {"nginx.conf": whole % "two"}))
        changed(ns, status["revision"]["serving"])
        old_pods_gone(ns, 1)
    assert load.bodies.keys() == {"one", "two"}


def test_a_slow_download_outlives_its_pod(ns):
    body = "x" * 180_000
    expose(ns, content=page(body), config={"server": "limit_rate 10k;"})
    (old,) = pods(ns)
    download = get(ns, stream=True, headers={"Accept-Encoding": "identity"})
    with ThreadPoolExecutor() as background:
        text = background.submit(lambda: download.text)
        expose(ns, content=page("new"))
        assert uid(pods(ns)[0]) != uid(old)
        assert text.result() == body


def test_a_stopping_pod_takes_new_connections_for_as_long_as_it_drains(ns):
    # Longer than the grace period that Kubernetes would give.
    drain = 35
    install(ns, "balancer")
    expose(ns, content=page("old"), rollout={"drainSeconds": drain})
    (old,) = pods(ns)
    name = old["metadata"]["name"]

    def answers():
        # Straight to the pod's address, as a load balancer that targets pods goes, on a new connection.
        # Once the pod is gone, nothing at that address even refuses.
        fetch = ("timeout", "10", "wget", "-qO-", f"http://{old['status']['podIP']}/")
        return ns.kubectl("exec", "deployment/balancer", "--", *fetch, check=False).stdout == "old"

    ns.apply(site(service=EXPOSED, content=page("new")))
    deadline = until(lambda: ns.get("Pod", name)["metadata"].get("deletionTimestamp"))
    began = datetime.fromisoformat(deadline).timestamp() - (drain + 25)
    until(lambda: not answers(), timeout=90)
    assert drain <= time.time() - began < drain + 20
