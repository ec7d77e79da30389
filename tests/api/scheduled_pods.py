"""Keeps the real scheduler from undoing what `kubelet.py` writes.

Those pods have no node, so the scheduler keeps trying them and sets PodScheduled back to False each time.
No real pod goes that way, and the operator would take it to wait for a node.
"""

from tests.charts import RESTRICTED_POD
from tests.harness import locks
from tests.harness.api import ApiError
from tests.harness.namespace import Namespace
from tests.harness.wait import until

NAME = "scheduled-pods-stay-scheduled"
IS_SCHEDULED = "{}.status.?conditions.orValue([]).exists(c, c.type == 'PodScheduled' && c.status == 'True')"
COMMON = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": NAME}}
POLICY = {
    **COMMON,
    "kind": "ValidatingAdmissionPolicy",
    "spec": {
        "matchConstraints": {
            "resourceRules": [
                {
                    "apiGroups": [""],
                    "apiVersions": ["v1"],
                    "operations": ["UPDATE"],
                    "resources": ["pods/status"],
                }
            ]
        },
        "matchConditions": [{"name": "was-scheduled", "expression": IS_SCHEDULED.format("oldObject")}],
        "validations": [{"expression": IS_SCHEDULED.format("object")}],
    },
}
BINDING = {
    **COMMON,
    "kind": "ValidatingAdmissionPolicyBinding",
    "spec": {"policyName": NAME, "validationActions": ["Deny"]},
}


def keep_pods_scheduled(cluster):
    """Has the API server refuse such a write, and waits until it does."""
    with locks.turn(cluster.folder, exclusive=False):
        cluster.api.apply(POLICY)
        cluster.api.apply(BINDING)
        ns = Namespace(cluster)
        spec = RESTRICTED_POD | {"schedulerName": "none"}
        ns.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "probe"}, "spec": spec})
        until(lambda: _is_enforced(ns))
        ns.remove()


def _is_enforced(ns):
    def set_scheduled(value):
        status = {"conditions": [{"type": "PodScheduled", "status": value}]}
        ns.patch("Pod", "probe", {"status": status}, subresource="status")

    set_scheduled("True")
    try:
        set_scheduled("False")
    except ApiError as error:
        return NAME in error.message
    return False
