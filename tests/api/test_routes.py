"""Sites whose answers tests/nginx checks, as the API server and the operator take them."""

from tests.api.kubelet import run_until_ready
from tests.odd_routes import ODD_ROUTES
from tests.sites import children, install


def test_routes_with_odd_text_are_accepted_and_stored_as_they_are(ns, operator):
    routes = [*ODD_ROUTES, {"path": "/été", "proxy": {"url": "http://127.0.0.1:8080", "stripPrefix": True}}]
    install(ns, replicas=0, routes=routes)
    stored = "".join(
        text for each in children(ns, kinds=["ConfigMap"]) for text in each.get("data", {}).values()
    )
    assert stored.count("🙂") == 300


def test_the_recipe_for_several_hosts_has_a_rule_for_each(ns, operator):
    ns.kubectl("apply", "--filename=examples/recipes/several-hosts.yaml")
    run_until_ready(ns, "company")
    rules = ns.get("Ingress", "company")["spec"]["rules"]
    assert [rule["host"] for rule in rules] == ["example.com", "docs.example.com", "www.example.com"]
