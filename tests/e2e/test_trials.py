"""Changes that go wrong without a crash, as a visitor sees them."""

from contextlib import suppress
from datetime import UTC, datetime

import requests

from nginx_installer.waits import Waits
from tests.harness.api import ApiError
from tests.harness.wait import until
from tests.load import no_request_lost
from tests.sites import (
    EXPOSED,
    KIND,
    conditions,
    config_map,
    expose,
    get,
    not_ready,
    page,
    pods,
    ready,
    secret,
    serves,
    site,
)


def is_given_up_with_its_clock_put_back(ns):
    """The operator's pod is shared and can't be given other waits, but it keeps its clock in the status."""
    shop = ns.get(KIND, "shop")
    if conditions(shop)["Ready"]["reason"] == "RolloutStuck":
        return True
    earlier = {"shortSince": (datetime.now(UTC) - Waits().short_of_pods).isoformat()}
    # With the version, this can't land on a later clock.
    patch = {
        "metadata": {"resourceVersion": shop["metadata"]["resourceVersion"]},
        "status": {"rollout": {"clock": earlier}},
    }
    with suppress(ApiError):
        ns.patch(KIND, "shop", patch, subresource="status")
        # A new status wakes no pass.
        ns.patch(KIND, "shop", {"metadata": {"annotations": {"put-back-to": earlier["shortSince"]}}})
    return False


def test_a_revision_that_hangs_while_parked(ns):
    expose(ns, content=page("good"))
    hanging = {"name": "wait", "image": "nginx:stable-alpine", "command": ["sleep", "3600"]}
    expose(ns, content=page("good"), replicas=0)
    expose(ns, content=page("bad"), replicas=0, pod={"initContainers": [hanging]})
    ns.kubectl("scale", "ngi/shop", "--replicas=1")
    not_ready(ns, "Progressing", "waits for init container wait")
    until(lambda: is_given_up_with_its_clock_put_back(ns))
    not_ready(ns, "RolloutStuck", "waits for init container wait")
    serves(ns, "good")


def test_an_extra_port_moves_and_loses_no_request(ns):
    def spec(port, typo=""):
        extra = {"name": "extra", "port": 9000, "targetPort": port}
        config = {"http": f"server {{ listen {port}; location / {{ return 200 {port}; }} }} {typo}"}
        return site(config=config, service={**EXPOSED, "extraPorts": [extra]})

    ns.apply(spec(9000))
    ready(ns)
    serves(ns, "Welcome")
    node_port = ns.get("Service", "shop")["spec"]["ports"][1]["nodePort"]
    with no_request_lost(ns.cluster.node_ip, node_port) as load:
        ns.apply(spec(9001))
        ready(ns)
        ns.apply(spec(9002, typo="gzipp on;"))
        not_ready(ns, "ContainerFailed", "gzipp")
        until(lambda: len(ns.list("Pod")) == 1)
        assert requests.get(f"http://{ns.cluster.node_ip}:{node_port}", timeout=10).text == "9001"
    assert load.bodies.keys() == {"9000", "9001"}


def test_content_that_only_the_pod_can_see_is_checked_there(ns):
    ns.cluster.load_variant(image := f"localhost/{ns.name}:1", {"/app/dist/index.html": b"the app"})

    def content(path):
        return {"image": {"reference": image, "path": path}, "spa": True}

    degraded = conditions(expose(ns, content=content("/app")))["Degraded"]
    assert (degraded["reason"], "no index.html" in degraded["message"]) == ("ContentUnusable", True)
    serves(ns, "the app", "/dist/")

    good = expose(ns, content=content("/app/dist"))
    assert "Degraded" not in conditions(good)
    until(lambda: len(ns.list("Pod")) == 1)
    with no_request_lost(ns.cluster.node_ip, good["status"]["nodePort"], gently=True):
        ns.apply(site(service=EXPOSED, content=content("/app")))
        not_ready(ns, "ContainerFailed", "no index.html")
        until(lambda: len(pods(ns)) == 1)


def test_a_changed_password_works_while_the_spec_is_broken(ns):
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}old"}))
    routes = [{"path": "/", "basicAuth": {"secretName": "staff"}}]
    expose(ns, content=page("good"), routes=routes)
    ns.apply(site(service=EXPOSED, content=page("bad"), routes=routes, config={"server": "gzipp on;"}))
    not_ready(ns, "ContainerFailed", "gzipp")
    ns.apply(secret("staff", {"auth": "ann:{PLAIN}new"}))
    until(lambda: get(ns, auth=("ann", "new")).text == "good")
    until(lambda: get(ns, auth=("ann", "old")).status_code == 401)
    not_ready(ns, "ContainerFailed", "gzipp")


def test_an_error_in_a_template_names_the_variable_and_not_its_value(ns):
    ns.apply(secret("token", {"TOKEN": "10s;hunter2tail"}))
    ns.apply(config_map("own", {"site.conf.template": "server { listen 80; send_timeout ${TOKEN}; }"}))
    config = {"configMaps": [{"name": "own"}]}
    ns.apply(site(config=config))
    not_ready(ns, "ContainerFailed", "TOKEN is not set, and site.conf.template uses it")
    ns.apply(site(config=config, pod={"envFrom": [{"secretRef": {"name": "token"}}]}))
    not_ready(ns, "ContainerFailed", '"***" in site.conf.template:1')
    assert "hunter2" not in f"{ns.get(KIND, 'shop')}{ns.list('Event')}{ns.cluster.operator_log()}"
