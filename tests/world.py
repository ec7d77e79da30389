"""Sites of both engines, what can be done to them, and whether they came through it."""

import itertools
from contextlib import suppress
from functools import partial

from tests.harness.api import ApiError
from tests.harness.wait import until
from tests.sites import KIND, children, config_map, install, page, ready, service, site
from tests.snapshots import EVERY_KIND, anonymous


def spec_of(name, number):
    if name.startswith("chart"):
        values = {"service": {"port": 80 + number}, "ingress": {"enabled": number % 2 == 0}}
        return {"replicas": 0, "helm": {"values": values}}
    more = [{"content": {"configMap": {"name": "shared"}}}, {"ingress": {}}, {"disruptionBudget": {}}][
        number % 3
    ]
    return {"replicas": 0, "content": page(str(number)), "service": {"port": 80 + number}, **more}


class World:
    def __init__(self, ns, names):
        self.ns = ns
        self.wanted = {}
        self._undisturbed = {}
        self._serial = itertools.count(100)
        self.strangers = [ns.apply(service("stranger")), ns.apply(config_map("stranger", {}))]
        self.change_shared("first")
        self._at_first = self._everything()
        for name in names:
            self.change(name, 0)

    def change(self, name, number):
        self.wanted[name] = number
        self._apply(name)

    def change_shared(self, text):
        self._undisturbed = {key: found for key, found in self._undisturbed.items() if key[0] == "chart"}
        self.ns.apply(config_map("shared", {"index.html": text}))

    def delete(self, name):
        self.wanted.pop(name, None)
        self.ns.delete(KIND, name)

    def recreate(self, name, number):
        """As someone in a hurry does it, by removing the finalizer."""
        self.ns.delete(KIND, name)
        with suppress(ApiError):
            self.ns.patch(KIND, name, {"metadata": {"finalizers": None}})
        self.change(name, number)

    def edit(self, name):
        with suppress(ApiError):
            self.ns.patch("Service", name, {"spec": {"selector": {"edited": "yes"}}})

    def damage(self, name, choose=list):
        found = children(self.ns, name, EVERY_KIND)
        for child in choose([child for child in found if child["metadata"]["labels"].get("owner") != "helm"]):
            self.ns.delete(child["kind"], child["metadata"]["name"])

    def versions(self):
        objects = [
            obj
            for name in self.wanted
            for obj in (self.ns.get(KIND, name), *children(self.ns, name, EVERY_KIND))
        ]
        return {obj["metadata"]["uid"]: obj["metadata"]["resourceVersion"] for obj in objects}

    def settle(self):
        for name in self.wanted:
            # One that was asked for while its predecessor was being deleted went with it.
            until(lambda name=name: "deletionTimestamp" not in self._apply(name)["metadata"], 120)
            ready(self.ns, name, 120)

    def compare(self):
        """Each site must come to equal a twin that nothing happened to."""
        self.settle()
        until(lambda: self._names() == self.wanted.keys(), 120)
        for name, number in self.wanted.items():
            until(partial(self._equals, name, self._twin(name, number)))

    def check(self):
        """And it must leave nothing behind."""
        self.compare()
        for each in self.ns.list(KIND):
            self.ns.delete(KIND, each["metadata"]["name"])
        until(lambda: not self.ns.list(KIND))
        until(self._is_empty)
        assert [self.ns.get(obj["kind"], "stranger") for obj in self.strangers] == self.strangers

    def _names(self):
        return {name for each in self.ns.list(KIND) if "twin" not in (name := each["metadata"]["name"])}

    def _twin(self, name, number):
        key = name.partition("-")[0], number
        if key not in self._undisturbed:
            twin = f"twin-{next(self._serial)}"
            install(self.ns, twin, **spec_of(name, number))
            self._undisturbed[key] = anonymous(self.ns, twin)
        return self._undisturbed[key]

    def _equals(self, name, expected):
        assert anonymous(self.ns, name) == expected
        return True

    def _everything(self):
        """By name, as Helm labels nothing before we do."""
        found = {f"{kind} {obj['metadata']['name']}" for kind in EVERY_KIND for obj in self.ns.list(kind)}
        return found - {"ConfigMap kube-root-ca.crt"}

    def _is_empty(self):
        assert self._everything() == self._at_first
        return True

    def _apply(self, name):
        return self.ns.apply(site(name, **spec_of(name, self.wanted[name])))
