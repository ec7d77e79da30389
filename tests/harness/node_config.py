"""Configuration files for the parts of the local cluster's nodes."""

import json
import resource

import yaml

from . import several_nodes, standins, tools
from .node_layout import NODE_IP, Node
from .shell import run

# The soft limit that containerd 2 leaves.
OPEN_FILES = 1024

KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    # Only the cluster's own network can reach the kubelet.
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "clusterDNS": [NODE_IP],
    "clusterDomain": "cluster.local",
    "resolvConf": "",
    "maxPods": 250,
    "volumePluginDir": "/run/volume-plugins",
    # The machine may itself be a container, so manage none of its cgroups, memory or disk.
    "featureGates": {"KubeletInUserNamespace": True},
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "oomScoreAdj": 0,
    "failSwapOn": False,
    "evictionHard": {"nodefs.available": "0%", "imagefs.available": "0%"},
    "imageGCHighThresholdPercent": 100,
    "localStorageCapacityIsolation": False,
    # Pods start sooner than with the defaults.
    "kubeAPIQPS": 500,
    "kubeAPIBurst": 1000,
    "serializeImagePulls": False,
    "registryPullQPS": 0,
}

# On a single node, pods see a changed ConfigMap or Secret sooner than with the defaults.
QUICK_DELIVERY = {"configMapAndSecretChangeDetectionStrategy": "Get", "syncFrequency": "10s"}

BRIDGE = {"type": "bridge", "bridge": "pods0", "isGateway": True, "hairpinMode": True}

CONTAINERD = """
version = 2
state = "{folder}/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt"]
grpc.address = "{folder}/containerd.sock"

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
disable_apparmor = true
disable_cgroup = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
cni.bin_dir = "{runtime}/root/usr/lib/cni"
cni.conf_dir = "{folder}/cni"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
base_runtime_spec = "{folder}/container.json"
"""

COREFILE = f""".:53 {{
    bind {NODE_IP}
    kubernetes cluster.local {{
        kubeconfig kubeconfig test
    }}
}}
"""


def _base_container() -> str:
    """containerd's own defaults for a container, with a low limit on open files."""
    spec = json.loads(run(tools.runtime() / "bin/ctr", "oci", "spec").stdout)
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    spec["process"]["rlimits"] = [{"type": "RLIMIT_NOFILE", "soft": OPEN_FILES, "hard": hard}]
    return json.dumps(spec)


def write(nodes: list[Node]) -> None:
    kubelet = KUBELET | (QUICK_DELIVERY if len(nodes) == 1 else several_nodes.KUBELET)
    container = _base_container()
    for node in nodes:
        folder = node.folder
        addresses = {"type": "host-local", "subnet": node.pod_range, "routes": [{"dst": "0.0.0.0/0"}]}
        pod_network = {"cniVersion": "1.0.0", "name": "pods", "plugins": [{**BRIDGE, "ipam": addresses}]}
        endpoint = {"containerRuntimeEndpoint": f"unix://{folder}/containerd.sock"}
        containerd = CONTAINERD.format(folder=folder, pause=standins.PAUSE, runtime=tools.runtime())
        files = {
            "kubelet.yaml": yaml.safe_dump(kubelet | endpoint),
            "cni/pods.conflist": json.dumps(pod_network),
            "containerd.toml": containerd,
            "container.json": container,
        }
        (folder / "cni").mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_text(text)
    (nodes[0].folder / "Corefile").write_text(COREFILE)
