"""Knows which of our Ingresses ask one controller for the same host and path, in any namespace."""

from collections import defaultdict
from typing import NamedTuple

from nginx_installer.kube.kinds import INGRESS, Object, Ref
from nginx_installer.kube.objects import dig

_CLASS_ANNOTATION = "kubernetes.io/ingress.class"


class IngressRule(NamedTuple):
    ingress_class: str
    host: str  # empty for every host
    path: str


def rules_of(ingress: Object | None) -> set[IngressRule]:
    annotated = dig(ingress, "metadata", "annotations", _CLASS_ANNOTATION, default="")
    ingress_class = dig(ingress, "spec", "ingressClassName", default=annotated)
    return {
        IngressRule(ingress_class, rule.get("host", ""), each.get("path", "").rstrip("/"))
        for rule in dig(ingress, "spec", "rules", default=[])
        for each in dig(rule, "http", "paths", default=[])
    }


class IngressHosts:
    def __init__(self) -> None:
        self._by_rule: dict[IngressRule, set[Ref]] = defaultdict(set)

    def others_with(self, rule: IngressRule, own: Ref) -> set[Ref]:
        return self._by_rule.get(rule, set()) - {own}

    def changed(self, ref: Ref, before: Object | None, after: Object | None) -> set[Ref]:
        """Hears of every change in the cache. Returns the other Ingresses that it concerns."""
        if ref.kind != INGRESS:
            return set()
        old, new = rules_of(before), rules_of(after)
        for rule in new - old:
            self._by_rule[rule].add(ref)
        for rule in old - new:
            self._by_rule[rule].discard(ref)
            if not self._by_rule[rule]:
                del self._by_rule[rule]
        return {other for rule in old ^ new for other in self.others_with(rule, ref)}
