"""Bad input is refused at apply with the field's name, and `render` blames the same field."""

import re

import pytest

from nginx_installer.cli import schema
from tests.commands import cli
from tests.harness.api import ApiError
from tests.refusals import ACCEPTED, OCI, REFUSED
from tests.sites import site


@pytest.mark.parametrize(("resource", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_refused(cluster, resource, message):
    with pytest.raises(ApiError, match=message) as refusal:
        cluster.api.dry_run(resource)
    done = cli("render", "-", given=[resource])
    blamed = re.findall(r":\d+: (spec\S*): ", done.stderr)
    assert done.exit_code == 2 and blamed, done.output
    assert [field for field in blamed if field not in str(refusal.value)] == []


@pytest.mark.parametrize("resource", ACCEPTED)
def test_accepted_and_with_the_same_defaults(cluster, resource):
    stored, kind = cluster.api.dry_run(resource)["spec"], resource["kind"]
    spec = schema.with_defaults(resource["spec"], kind)
    assert (list(schema.errors(spec, kind)), spec) == ([], schema.with_defaults(stored, kind))


def test_a_create_drops_a_null_from_a_map_and_so_does_render(ns):
    given = site(responseHeaders={"A": "b", "Empty": None})
    assert ns.create(given)["spec"] == schema.with_defaults(given["spec"])
    assert cli("render", "-", given=[given]).exit_code == 0


def test_a_dry_run_accepts_a_valid_resource_and_stores_nothing(cluster):
    assert cluster.api.dry_run(site("dry-run", replicas=2))["spec"]["replicas"] == 2
    assert cluster.api.within("default").get("NginxInstaller", "dry-run") is None


@pytest.mark.parametrize(("drain", "grace"), [(0, 0), (30, 31)])
def test_the_shortest_grace_period_for_a_drain_is_accepted(ns, drain, grace):
    stored = ns.apply(site(rollout={"drainSeconds": drain}, pod={"terminationGracePeriodSeconds": grace}))
    assert stored["spec"]["rollout"]["drainSeconds"] == drain


def test_a_header_name_that_nginx_could_not_read_is_refused(ns):
    ns.apply(site())
    # By a patch, since an apply is YAML, whose keys end at 1,024 characters.
    with pytest.raises(ApiError, match="at most 4000"):
        ns.patch(
            "NginxInstaller",
            "shop",
            {"spec": {"routes": [{"path": "/", "responseHeaders": {"A" * 4001: "c"}}]}},
        )


@pytest.mark.parametrize(
    ("before", "after"),
    [({}, {"helm": {}}), ({"helm": {}}, {"replicas": 1}), ({"helm": {}}, {"helm": {"releaseName": "other"}})],
)
def test_the_engine_and_the_release_name_are_fixed(ns, before, after):
    ns.apply(site(**before))
    with pytest.raises(ApiError, match="an existing resource"):
        ns.apply(site(**after))


def test_scaling_a_chart_that_can_not_scale_is_refused(ns):
    ns.apply(site(helm=OCI))
    with pytest.raises(ApiError, match="replicasPath"):
        ns.patch("NginxInstaller", "shop", {"spec": {"replicas": 2}}, subresource="scale")


def test_an_empty_resource_gets_defaults_and_does_not_look_done(ns):
    bare = site()
    del bare["spec"]
    stored = ns.apply(bare)
    assert stored["spec"] == {"replicas": 1, "suspend": False}
    assert stored["status"] == {"observedGeneration": -1}


def test_kubectl_explains_a_field(ns):
    assert "Kubernetes picks one" in ns.kubectl("explain", "ngi.spec.service.nodePort").stdout


def test_an_approval_that_promote_has_left_does_not_block_automatic_promotion(ns):
    ns.apply(site(rollout={"promotion": "Manual"}))
    ns.patch("NginxInstaller", "shop", {"spec": {"rollout": {"approve": "84d45c47f9"}}})
    assert ns.apply(site())["spec"]["rollout"]["promotion"] == "Automatic"
