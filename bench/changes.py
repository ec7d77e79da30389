"""How long a change takes to reach every pod, and what a pod pays for taking changes in place."""

import http.client
import ssl
import statistics
import time
from base64 import b64encode
from collections.abc import Callable
from contextlib import closing, suppress

from bench import pod_costs
from bench.report import tell
from tests.certificates import Authority
from tests.harness.cluster import Cluster
from tests.harness.namespace import Namespace
from tests.harness.wait import until
from tests.sites import KIND, delivered, page, pods, ready, secret, serving, site, trial_pods, uid

ROUNDS = 3
POLL_SECONDS = 0.02
# What a visitor can tell of a site: its page, a header, its certificate, and the answer to one password.
Answer = tuple[bytes, str | None, bytes, int]


class Shop:
    def __init__(self, cluster: Cluster, replicas: int, in_place: bool) -> None:
        self.ns, self._replicas, self._in_place = Namespace(cluster), replicas, in_place
        self._authority = Authority()
        self._content = self._configuration = self._password = 0
        self._before = ""
        self.renew()
        self.change_password()
        self._apply()
        self.settle()

    def edit_content(self) -> None:
        self._content += 1
        self._apply()

    def edit_configuration(self) -> None:
        self._configuration += 1
        self._apply()

    def renew(self) -> None:
        self.ns.apply(secret("cert", self._authority.issue("shop.example")))

    def change_password(self) -> None:
        self._password += 1
        self.ns.apply(secret("staff", {"auth": f"ann:{{PLAIN}}{self._password % 2}"}))

    def roll_back(self) -> None:
        self._apply(pin=self._before)

    def settle(self) -> None:
        until(
            lambda: ready(self.ns) and len(self.ns.list("Pod")) == self._replicas and not trial_pods(self.ns)
        )

    def seconds_for(self, change: Callable[["Shop"], None]) -> float:
        """From the write until none of the pods that were there gives its old answer."""
        addresses = [pod["status"]["podIP"] for pod in pods(self.ns)]
        old, revision, start = _ask(addresses[0]), serving(self.ns.get(KIND, "shop")), time.perf_counter()
        change(self)
        for address in addresses:
            while _ask(address) == old:
                time.sleep(POLL_SECONDS)
        seconds = time.perf_counter() - start
        if change in (Shop.renew, Shop.change_password):
            # After a reload, nginx's old workers take connections for another tenth of a second.
            delivered(self.ns)
        else:
            until(lambda: serving(self.ns.get(KIND, "shop")) != revision)
            self._before = revision
        self.settle()
        if {_ask(pod["status"]["podIP"]) for pod in pods(self.ns)} & {old, None}:
            raise RuntimeError(f"after {change.__name__}, a pod gives no answer or the old one")
        return seconds

    def _apply(self, **rollout: str) -> None:
        spec = {
            "replicas": self._replicas,
            "rollout": {"inPlace": self._in_place, **rollout},
            "content": page(f"page {self._content}"),
            "config": {"server": f"add_header X-Edit {self._configuration};"},
            "routes": [{"path": "/admin", "basicAuth": {"secretName": "staff"}}],
            "tls": {"certificates": [{"secretName": "cert"}]},
        }
        self.ns.apply(site(**spec))


CHANGES = {
    "Content": Shop.edit_content,
    "Rollback": Shop.roll_back,
    "Configuration": Shop.edit_configuration,
    "Certificate": Shop.renew,
    "Password": Shop.change_password,
}


def measure(cluster: Cluster) -> None:
    if cluster.variant != "local":
        print("Changes are left out: on kind, a pod's address can't be reached from outside the node.")
        return
    costs = {}
    for replicas, in_place in ((3, False), (3, True), (10, True)):
        shop, way = Shop(cluster, replicas, in_place), "in place" if in_place else "rolling"
        samples: dict[str, list[float]] = {title: [] for title in CHANGES}
        for _ in range(ROUNDS):
            for title, change in CHANGES.items():
                samples[title].append(shop.seconds_for(change))
        for title, seconds in samples.items():
            figures = f"{statistics.median(seconds):.1f}, at worst {max(seconds):.1f}"
            tell(f"{title}, {replicas} pods, {way}, seconds", figures)
        if replicas == 3:
            uids = [uid(pod) for pod in pods(shop.ns)]
            costs[in_place] = pod_costs.idle_millicores(uids), pod_costs.mebibytes(shop.ns, uids)
        shop.ns.delete(KIND, "shop")
        until(lambda shop=shop: not shop.ns.list("Pod"))
    for unit, rolling, changing in zip(("millicores", "MiB"), costs[False], costs[True], strict=True):
        tell(f"An idle pod, rolling and in place, {unit}", f"{rolling:.1f}, {changing:.1f}")


def _ask(address: str) -> Answer | None:
    trusting_all = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting_all.check_hostname, trusting_all.verify_mode = False, ssl.CERT_NONE
    connection = http.client.HTTPSConnection(address, timeout=0.5, context=trusting_all)
    with closing(connection), suppress(OSError):
        connection.request("GET", "/")
        certificate, response = connection.sock.getpeercert(binary_form=True), connection.getresponse()
        body = response.read()
        connection.request(
            "GET", "/admin", headers={"Authorization": f"Basic {b64encode(b'ann:0').decode()}"}
        )
        return body, response.headers["X-Edit"], certificate, connection.getresponse().status
    return None
