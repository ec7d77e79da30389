"""Resources that the API server and `render` both refuse, with what the API server says."""

from tests.backups import NOWHERE, backup, restore
from tests.sites import LABEL, page, site

OCI = {"chart": "oci://example.com/charts/app"}
NODE_PORT = {"type": "NodePort"}


def extra_ports(*ports):
    return {"service": {"extraPorts": list(ports)}}


def at(**s3):
    return NOWHERE | {"s3": NOWHERE["s3"] | s3}


def preview(**spec):
    return site(**{"site": "shop", "content": page("new"), **spec}) | {"kind": "NginxPreview"}


def route(**fields):
    return {"routes": [{"path": "/", **fields}]}


_SPECS = [
    (route(allowFrom=["192.0.2.0/33"]), r"allowFrom\[0\].*an address or a network"),
    *(
        (route(allowFrom=[network]), "an address or a network")
        for network in (
            "192.0.2.0/255.255.255.0",
            "192.0.2.0/024",
            "192.0.02.1",
            "fe80::1%eth0",
            "::ffff:192.0.2.1",
            "::ffff:192.0.2.0/120",
        )
    ),
    ({"routes": [{"path": "/a"}, {"path": "/a"}]}, "spec.routes.*[Dd]uplicate"),
    ({"content": {"assets": ["/a", "/a"]}}, "spec.content.assets.*[Dd]uplicate"),
    ({"maintenance": {"retryAfterSeconds": 2**63}}, "retryAfterSeconds"),
    ({"resources": {"requests": {"memory": 10**20}}}, "spec.resources.requests.memory"),
    ({"resources": {"limits": {"cpu": 0.5}}}, "spec.resources.limits.cpu"),
    ({"helm": {"timeout": "5m\n"}}, "spec.helm.timeout"),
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
    (
        {"content": {"types": {"md": "text/plain"}}, "config": {"fromImage": True}},
        "content.types.*with config.fromImage",
    ),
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
    ({"config": {"fromImage": True, "http": "gzip on;"}}, "spec.config.http.*with config.fromImage"),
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


REFUSED = [
    *((site(**spec), message) for spec, message in _SPECS),
    (backup(at(endpoint="rclone:remote")), "endpoint"),
    (backup(at(endpoint="https://ann:secret@s3.example.com")), "endpoint"),
    (restore(at(bucket="-o")), "bucket"),
    (restore(at(prefix="a/../b")), "prefix"),
    (restore(snapshot="--help"), "snapshot"),
    (backup(keep={"last": 0}), "keep"),
    (backup(timeZone="UTC"), "timeZone"),
    (backup(pod={"labels": {"nginxinstaller.dev/installer": "shop"}}), "pod.labels"),
    (restore(pod={"annotations": {"a b": "c"}}), "pod.annotations"),
    (backup(dumps=[{"name": "a;b", "image": "a", "command": ["a"]}]), "name"),
    (preview(content={}), "needs exactly one of"),
    (preview(content=page("a") | {"image": {"reference": "a"}}), "needs exactly one of"),
    (preview(expires="tomorrow"), "spec.expires"),
    (preview(label="a.b"), "spec.label"),
    (site(previews={"tlsSecretName": "a"}), "needs domain"),
    (site(previews={"domain": "preview.test"}, helm={}), "beside helm"),
    (
        site(content={"rules": True, "persistentVolumeClaim": {"claimName": "a"}}),
        "can't change under a pod",
    ),
    (
        site(content={"rules": True, "git": {"url": "https://a/b", "pinCommits": False}}),
        "only with pinCommits",
    ),
]
# Close to what is refused.
ACCEPTED = [
    site(**route(allowFrom=["192.0.2.7/24", "2001:DB8::/32", "::/0", "64:ff9b::192.0.2.1"])),
    site(resources={"requests": {"cpu": "1000m", "memory": "1G"}, "limits": {"cpu": 1, "memory": "1Gi"}}),
    site(rollout={"approve": "84d45c47f9", "promotion": "Manual"}),
    site(config={"fromImage": True}, content={"spa": False}),
    site(helm={"values": {"large": 10**20, "unset": None}}),
    site(pod={"labels": None}, maintenance={"retryAfterSeconds": 2**31}),
    site(**route(path="/" + "é" * 159)),
    preview(expires="2030-01-01T00:00:00+01:00"),
    backup(keep={"last": 0, "daily": 1}),
]
