"""The steps of docs/moving-in.md."""

from tests.harness.wait import until
from tests.load import no_request_lost
from tests.sites import LABEL, gone, install, page, service

# nginx's default is an hour, which the test would have to wait out.
OLD_SERVER = b'server { listen 80; keepalive_time 3s; location / { return 200 "old"; } }'
CONNECTIONS = r"cat /proc/net/tcp* | grep -E ':0050 [0-9A-F:]+ 01 ' | wc -l"


def test_a_plain_deployment_is_replaced_with_no_lost_request(ns):
    ns.patch("Namespace", ns.name, {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": None}}})
    ns.cluster.load_variant(image := f"localhost/{ns.name}:1", {"/etc/nginx/conf.d/default.conf": OLD_SERVER})
    exposed = ns.apply(service("old", type="NodePort", selector={"app": "old"}))
    ns.kubectl("create", "deployment", "old", "--image", image)
    ns.kubectl("rollout", "status", "deployment/old")
    install(ns, content=page("new"))

    with no_request_lost(ns.cluster.node_ip, exposed["spec"]["ports"][0]["nodePort"]) as load:
        until(lambda: load.bodies["old"])
        ns.kubectl("set", "selector", "service/old", f"{LABEL}=shop")
        until(lambda: load.bodies["new"])
        until(
            lambda: ns.kubectl("exec", "deployment/old", "--", "sh", "-c", CONNECTIONS).stdout.strip() == "0"
        )
        ns.delete("Deployment", "old", "Foreground")
        gone(ns, "Deployment", "old")
    assert load.bodies.keys() == {"old", "new"}
