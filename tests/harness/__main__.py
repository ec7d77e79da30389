"""A cluster that stays up between test runs."""

import argparse
import subprocess
import sys
from contextlib import suppress

from . import node, operator_image, several_nodes, standins, tools
from .slot import NoNode, Slot, node_variant
from .unavailable import Unavailable

HINT = """\
Use it:     {python} -m tests.harness run kubectl get nginxinstallers --all-namespaces
Test on it: NGINX_INSTALLER_TEST_ATTACH=1 {python} -m pytest tests/{folder}
End it:     {python} -m tests.harness down"""


def prepare() -> None:
    with suppress(NoNode, Unavailable):
        if node_variant() == "local":
            node.fetch()
            operator_image.with_buildah()
            standins.postgres()
        tools.chromium()
        tools.shop_app("v1")


def main() -> int | str:
    parser = argparse.ArgumentParser(prog="python -m tests.harness", description=__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    up = verbs.add_parser("up", help="start a cluster and deploy the operator")
    tiers = "e2e has one node (the default), nodes has three, and api is the control plane alone"
    up.add_argument("tier", nargs="?", choices=["e2e", "nodes", "api"], default="e2e", help=tiers)
    verbs.add_parser("deploy", help="rebuild the operator's image and roll it out")
    inside = verbs.add_parser("run", help="run a command with the cluster's network, kubeconfig and tools")
    inside.add_argument("command", nargs=argparse.REMAINDER)
    verbs.add_parser("down", help="remove the cluster")
    verbs.add_parser("prepare", help="fetch and build what the end-to-end tests need")
    args = parser.parse_args()
    if args.verb == "prepare":
        prepare()
        return 0

    slot = Slot.kept()
    if args.verb == "down":
        slot.stop()
        return 0
    cluster = slot.current()
    if args.verb == "up":
        if cluster:
            return "A cluster is already up. `down` removes it."
        variant = "api" if args.tier == "api" else node_variant()
        cluster = slot.start(variant, several_nodes.COUNT if args.tier == "nodes" else 1)
        print(f"The cluster is up, with its logs in {cluster.folder}")
        print(HINT.format(python=sys.executable, folder=args.tier), flush=True)
    if cluster is None:
        return "No cluster is up. `up` starts one."
    with cluster.entered():
        if args.verb == "run":
            return subprocess.call(args.command or ["bash"], env=cluster.env())
        cluster.deploy()
    print("The operator is deployed.")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except NoNode as reason:
        sys.exit(f"Can't start: {reason}. `up api` needs neither.")
