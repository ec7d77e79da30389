"""What keeps visitors from a site whose Ingress has been applied. No Ingress controller has to report it."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from nginx_installer.engines.templates import certificates
from nginx_installer.engines.templates.certificates import Validity
from nginx_installer.kube.api import ApiError
from nginx_installer.kube.kinds import INGRESS, INGRESS_CLASS, SECRET, Object, Ref
from nginx_installer.kube.references import Data
from nginx_installer.reconcile import degradations, ingress_hosts
from nginx_installer.reconcile.degradations import Finding
from nginx_installer.reconcile.resource import Resource
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.network import Ingress, IngressTls

# What the metric has as the expiry of a certificate that is not there.
_NO_CERTIFICATE = datetime.fromtimestamp(0, UTC)


class Certificate(NamedTuple):
    validity: Validity
    host_names: set[str]


class References(NamedTuple):
    """The objects that `spec.ingress` names."""

    # By Secret. Text says what is wrong with one.
    certificates: Mapping[str, Certificate | str] = {}
    lacks_class: bool = False


async def read(resource: Resource, ingress: Ingress | None) -> References:
    # `diff` has no use for them, and its user may have no right to them.
    if ingress is None or resource.env.is_dry_run:
        return References()
    names = [each.secret_name for each in ingress.tls if each.secret_name]
    found = {name: _certificate_in(await resource.refer_to(SECRET, name)) for name in names}
    try:
        name = ingress.ingress_class_name
        return References(found, bool(name and await resource.refer_to(INGRESS_CLASS, name) is None))
    except ApiError as error:
        if error.code != 403:
            raise
        # No Role grants the right to an IngressClass.
        return References(found)


def expiries(found: References) -> dict[str, datetime]:
    return {
        name: each.validity.end if isinstance(each, Certificate) else _NO_CERTIFICATE
        for name, each in found.certificates.items()
    }


def findings(
    resource: Resource, spec: Ingress | None, found: References, live: list[Object]
) -> Iterator[Finding]:
    if spec is None:
        return
    if found.lacks_class:
        words = f"spec.ingress.ingressClassName: there is no IngressClass {spec.ingress_class_name}"
        yield NotReady(Reason.MISSING_INGRESS_CLASS, f"{words}. `kubectl get ingressclass` lists them.")
    for ingress in (each for each in live if each["kind"] == INGRESS.name):
        yield from _of_hosts(resource, ingress)
    for index, tls in enumerate(spec.tls):
        if tls.secret_name:
            yield from _of_certificate(f"spec.ingress.tls[{index}]", tls, found, resource.now)


def _of_hosts(resource: Resource, ingress: Object) -> Iterator[Finding]:
    own = Ref.for_object(INGRESS, ingress)
    for rule in sorted(ingress_hosts.rules_of(ingress)):
        others = resource.env.ingress_hosts.others_with(rule, own)
        # Those of other namespaces are other tenants' business.
        named = sorted(str(each) for each in others if each.namespace == own.namespace)
        if others:
            other = named[0] if named else "the Ingress of a site in another namespace"
            subject = f"the host {rule.host}" if rule.host else "every host"
            words = f"spec.ingress: {other} also takes {subject}, with the same class and path"
            yield NotReady(Reason.HOST_TAKEN, f"{words}, so visitors may get either site")


def _of_certificate(field: str, tls: IngressTls, found: References, now: datetime) -> Iterator[Finding]:
    name = tls.secret_name or ""
    certificate = found.certificates[name]
    if isinstance(certificate, str):
        yield NotReady(Reason.CERTIFICATE_INVALID, f"{field}: Secret {name} {certificate}")
        return
    yield from degradations.of_certificates({name: certificate.validity}, now)
    # A wildcard stands for one label.
    lacking = [
        each for each in tls.hosts if not certificate.host_names & {each, f"*.{each.partition('.')[2]}"}
    ]
    if lacking:
        words = f"{field}: the certificate in Secret {name} is not for {', '.join(lacking)}"
        yield NotReady(Reason.CERTIFICATE_INVALID, words)


def _certificate_in(secret: Data | None) -> Certificate | str:
    if secret is None:
        return "does not exist"
    chain = secret.get("tls.crt", b"")
    try:
        certificates.check_pair(chain, secret.get("tls.key", b""))
    except certificates.Unusable as problem:
        return f"is unusable, as {problem}"
    return Certificate(
        certificates.validity(chain), {each.lower() for each in certificates.host_names(chain)}
    )
