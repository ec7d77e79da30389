"""Bad input is refused at apply, with the field's name."""

import pytest

from tests.harness.api import ApiError
from tests.sites import LABEL, site

OCI = {"chart": "oci://example.com/charts/app"}
NODE_PORT = {"type": "NodePort"}


def extra_ports(*ports):
    return {"service": {"extraPorts": list(ports)}}


def route(**fields):
    return {"routes": [{"path": "/", **fields}]}


REFUSED = [
    (route(allowFrom=["192.0.2.0/33"]), r"allowFrom\[0\].*an address or a network"),
    (route(allowFrom=[]), r"routes\[0\].allowFrom"),
    (route(forwardAuth={"url": "http://a:b@c/"}), "forwardAuth.url.*no login"),
    (route(forwardAuth={"url": "http://a", "copyHeaders": ["a b"]}), "copyHeaders"),
    (route(rateLimit={"perSecond": 0}), "rateLimit.perSecond"),
    (route(cors={"origins": ["https://a.example/"]}), "cors.origins"),
    (route(cors={"origins": ["*"], "credentials": True}), "cors.credentials.*any site"),
    (route(spa=True, respond={}), "spa.*can't be used with proxy"),
    (route(spa=True, exact=True), "spa.*can't be used with exact"),
    (route(forwardAuth={"url": "http://a", "hosts": ["a.example:80"]}), "forwardAuth.hosts"),
    ({"service": {"appProtocol": "h2c please"}}, "service.appProtocol"),
    (route(proxy={"service": "a", "grpc": True, "cache": {"ttl": "1s"}}), "cache.*grpc or streaming"),
    (route(proxy={"service": "a", "timeout": "soon"}), "proxy.timeout"),
    (route(proxy={"service": "a", "maxBodySize": "1 MB"}), "proxy.maxBodySize"),
    (route(proxy={"service": "a", "requestHeaders": {"A": "b\nC: d"}}), "requestHeaders"),
    ({"hosts": [{"names": ["a.example:80"]}]}, r"spec.hosts\[0\].names"),
    ({"hosts": [{"names": ["a.example"], "folder": "../a"}]}, r"spec.hosts\[0\].folder"),
    ({"hosts": [{"names": ["a.example"], **route(allowFrom=["a"])}]}, r"hosts\[0\].routes\[0\].allowFrom"),
    ({"hosts": [{"names": ["a.example"]}], "helm": {}}, "only replicas and suspend"),
    ({"errorPages": [{"codes": [200], "path": "/a"}]}, r"errorPages\[0\].codes"),
    ({"trustedProxies": ["all"]}, "trustedProxies.*an address or a network"),
    ({"accessLog": {"format": "XML"}}, "accessLog.format"),
    ({"replicas": -1}, "spec.replicas"),
    ({"replicas": "two"}, "spec.replicas"),
    ({"replcas": 2}, "spec.replcas"),
    ({"image": ""}, "spec.image.*must be an image reference"),
    ({"image": "nginx stable"}, "spec.image.*must be an image reference"),
    ({"imagePullPolicy": "Sometimes"}, "spec.imagePullPolicy"),
    ({"imagePullSecrets": [{"name": "Not_A_Name"}]}, r"spec.imagePullSecrets\[0\].name"),
    ({"resources": {"limits": {"memory": "1 GB"}}}, "spec.resources.limits.memory"),
    (
        {"resources": {"requests": {"cpu": 2}, "limits": {"cpu": "500m"}}},
        "spec.resources.*greater than its limit",
    ),
    ({"strategy": {"type": "Recreate", "rollingUpdate": {}}}, "spec.strategy.rollingUpdate.*RollingUpdate"),
    ({"strategy": {"rollingUpdate": {"maxSurge": "0%"}}}, "can't both be 0"),
    ({"strategy": {"rollingUpdate": {"maxSurge": "many"}}}, "spec.strategy.rollingUpdate.maxSurge"),
    ({"rollout": {"drainSeconds": -1}}, "spec.rollout.drainSeconds.*greater than or equal to 0"),
    ({"rollout": {"drainSeconds": 3601}}, "spec.rollout.drainSeconds.*less than or equal to 3600"),
    (
        {"rollout": {"drainSeconds": 30}, "pod": {"terminationGracePeriodSeconds": 30}},
        "spec.pod.terminationGracePeriodSeconds.*more than rollout.drainSeconds",
    ),
    ({"rollout": {"checks": [{"path": "/a b"}]}}, r"spec.rollout.checks\[0\].path.*%XX"),
    ({"rollout": {"checks": [{"path": "/\r\nA: b"}]}}, r"spec.rollout.checks\[0\].path"),
    ({"rollout": {"checks": [{"path": "/", "host": "a\nb"}]}}, r"spec.rollout.checks\[0\].host"),
    ({"rollout": {"checks": [{"path": "/", "status": 99}]}}, r"spec.rollout.checks\[0\].status"),
    ({"rollout": {"checks": [{"path": "/"}]}, "config": {"port": 0}}, "checks need a port"),
    ({"content": {"assets": ["/assets/*"]}}, "with no '\\*'"),
    ({"metrics": {"requests": False, "connections": False}}, "spec.metrics.*needs requests or connections"),
    ({"metrics": {"connections": False, "image": "a"}}, "spec.metrics.*are the exporter's"),
    ({"metrics": {}, "config": {"port": 9114}}, "port 9114 is taken"),
    ({"rollout": {"canary": {}}, "config": {"fromImage": True}}, "rollout.canary.*config.fromImage"),
    ({"rollout": {"canary": {"duration": "61m"}}}, "spec.rollout.canary.duration.*between 1s and 1h"),
    ({"rollout": {"canary": {"minRequests": 0}}}, "spec.rollout.canary.minRequests"),
    ({"rollout": {"approve": "84d45c47f9"}}, "spec.rollout.approve.*needs promotion Manual"),
    ({"rollout": {"pin": "latest"}}, "spec.rollout.pin.*10 characters"),
    ({"rollout": {"historyLimit": 21}}, "spec.rollout.historyLimit"),
    ({"content": {"assets": ["/"]}}, r"spec.content.assets\[0\].*a folder such as"),
    ({"content": {"assets": ["/a"]}, "config": {"fromImage": True}}, "can't be used with config.fromImage"),
    ({"helm": {}, "rollout": {"drainSeconds": 30}}, "only replicas and suspend"),
    ({"service": {"type": "ExternalName"}}, "spec.service.type"),
    ({"service": {"port": 70000}}, "spec.service.port"),
    ({"service": {"nodePort": 30080}}, "spec.service.nodePort.*needs type NodePort"),
    ({"service": {"externalTrafficPolicy": "Local"}}, "spec.service.externalTrafficPolicy.*needs type"),
    ({"service": {**NODE_PORT, "loadBalancerClass": "a/b"}}, "spec.service.loadBalancerClass.*needs type"),
    ({"service": {"type": "LoadBalancer", "loadBalancerSourceRanges": ["office"]}}, "must be a network"),
    ({"service": {"labels": {"a b": "c"}}}, "spec.service.labels.*a key must be"),
    ({"service": {"labels": {"a": "b c"}}}, "spec.service.labels.a"),
    ({"service": {"labels": {LABEL: "other"}}}, "belong to the operator"),
    (extra_ports({"name": "http", "port": 81}), "http and https are taken"),
    (extra_ports({"name": "web", "port": 80}), "must differ from service.port"),
    (extra_ports({"name": "a", "port": 53}, {"name": "b", "port": 53}), "may appear once"),
    (extra_ports({"name": "a", "port": 53, "targetPort": "53"}), "targetPort"),
    ({"content": {"files": {}, "git": {"url": "https://example.com/a"}}}, "only one of files"),
    ({"content": {"files": {"../nginx.conf": ""}}}, "spec.content.files.*must be relative"),
    ({"content": {"files": {"/etc/passwd": ""}}}, "a file's path must be relative"),
    ({"content": {"configMap": {"name": "a", "items": [{"key": "a", "path": "a/../../b"}]}}}, "items.*path"),
    ({"content": {"git": {"url": "--upload-pack=id"}}}, "spec.content.git.url"),
    ({"content": {"git": {"url": "https://ann:secret@example.com/a"}}}, "any login in secretName"),
    ({"content": {"git": {"url": "git@example.com:a", "ref": "--all"}}}, "spec.content.git.ref"),
    ({"content": {"types": {".md": "text/plain"}}}, "after its last dot"),
    ({"content": {"types": {"md": "text/plain;}"}}}, "spec.content.types.md"),
    ({"content": {"types": {"md": "text/plain"}}, "config": {"fromImage": True}}, "content.types and"),
    ({"routes": [{"path": "/", "listing": True, "respond": {}}]}, "listing.*can't be used with"),
    ({"routes": [{"path": "api"}]}, "must start with '/'"),
    ({"routes": [{"path": "/a\n"}]}, r"spec.routes\[0\].path"),
    ({"routes": [{"path": "/", "respond": {}, "redirect": {"to": "/a"}}]}, "only one of proxy"),
    ({"routes": [{"path": "/", "proxy": {}}]}, "either service or url"),
    ({"routes": [{"path": "/", "proxy": {"url": "http://a;b"}}]}, "proxy.url"),
    ({"routes": [{"path": "/", "respond": {"code": 302}}]}, "use redirect"),
    ({"routes": [{"path": "/", "responseHeaders": {"A": "b\r\nC: d"}}]}, "responseHeaders.A"),
    ({"routes": [{"path": "/", "responseHeaders": {"A b": "c"}}]}, "a header's name"),
    ({"tls": {"certificates": [{"secretName": "a", "hosts": ["a; b"]}]}}, "hosts"),
    ({"tls": {"certificates": [{"secretName": "a"}, {"secretName": "b"}]}}, "needs hosts"),
    ({"service": {"httpsPort": 8443}}, "need tls or config.httpsPort"),
    ({"config": {"port": 0}}, "config.port 0 needs"),
    ({"config": {"fromImage": True, "http": "gzip on;"}}, "spec.config.fromImage"),
    ({"config": {"fromImage": True}, "routes": [{"path": "/"}]}, "can't be used with config.fromImage"),
    ({"autoscaling": {"minReplicas": 3, "maxReplicas": 2}}, "spec.autoscaling.minReplicas"),
    ({"disruptionBudget": {"maxUnavailable": 1, "minAvailable": 1}}, "only one of maxUnavailable"),
    ({"pod": {"labels": {LABEL: "other"}}}, "spec.pod.labels.*belong to the operator"),
    ({"pod": {"sidecars": [{"image": "a"}]}}, r"spec.pod.sidecars\[0\].name"),
    ({"httpRoute": {}}, "spec.httpRoute.parentRefs"),
    ({"helm": {}, "image": "nginx"}, "put the rest in helm.values"),
    ({"helm": OCI, "replicas": 2}, "spec.replicas.*helm.replicasPath"),
    ({"helm": {"chart": "/etc/chart"}}, "no local path"),
    ({"helm": {"chart": "--help", "repository": "https://example.com"}}, "spec.helm.chart"),
    ({"helm": {"chart": "app"}}, "spec.helm.repository.*goes with"),
    ({"helm": {"chart": "app", "repository": "file:///etc"}}, "must be an http or https address"),
    ({"helm": {"chart": "app", "repository": "https://example.com/a/../b"}}, "dot segment"),
    ({"helm": {**OCI, "version": "--debug"}}, "spec.helm.version"),
    ({"helm": {"releaseName": "-x"}}, "spec.helm.releaseName"),
    ({"helm": {"version": "1.0.0"}}, "need chart"),
    ({"helm": {"plainHTTP": True}}, "needs an oci:// chart"),
    ({"helm": {"timeout": "0s"}}, "between 1s and 24h"),
]


@pytest.mark.parametrize(("spec", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_refused(cluster, spec, message):
    with pytest.raises(ApiError, match=message):
        cluster.api.dry_run(site(**spec))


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
