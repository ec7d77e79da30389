"""Who a release acts as. docs/security.md has the trust model."""

from nginx_installer.engines.jinja import render_child
from nginx_installer.kube.kinds import ROLE_BINDING, Object, Ref
from nginx_installer.kube.objects import controller, installer_label
from nginx_installer.reconcile.resource import Resource
from nginx_installer.spec.causes import NotReady, Reason
from nginx_installer.spec.model.helm import Helm
from nginx_installer.spec.site import Site

# It need not exist: RBAC and impersonation go by name.
CONFINED_ACCOUNT = "nginx-installer-helm"


async def refuse_the_operators_namespace(resource: Resource) -> None:
    if resource.ref.namespace == await resource.env.own_namespace():
        why = "a chart there could take the operator's own rights. Use another namespace."
        raise NotReady(
            Reason.FORBIDDEN, f"Helm releases are not installed in the operator's namespace: {why}"
        )


def user(namespace: str, account: str | None = None) -> str:
    return f"system:serviceaccount:{namespace}:{account or CONFINED_ACCOUNT}"


def binding(site: Site, purpose: str = "helm") -> Object:
    return render_child("rolebinding.yaml.j2", site, f"{site.name}.{purpose}", account=CONFINED_ACCOUNT)


def last_binding(site: Site) -> Object:
    """For the uninstall. The usual one is a child, which a foreground delete removes too early."""
    return binding(site, "helm-uninstall")


async def unbind(resource: Resource, live: Object | None) -> None:
    """Deletes a binding of ours that no owner reference would take along."""
    if live and installer_label(live) == resource.child_name and not controller(live):
        await resource.api.delete(Ref.for_object(ROLE_BINDING, live), live)


def marker(site: Site) -> Object:
    """A release's objects have no owner reference. This one does, so it shows an orphaning delete."""
    shell = render_child("configmap.yaml.j2", site, f"{site.name}.helm", immutable=False)
    return shell | {"data": {"release": site.release_name}}


def own_objects(site: Site, helm: Helm) -> list[Object]:
    """The resource's children beside the release."""
    return [marker(site), *([] if helm.service_account_name else [binding(site)])]


def with_advice(cause: NotReady, account: str | None) -> NotReady:
    """Adds to a refusal by RBAC how more can be granted."""
    if cause.reason is not Reason.FORBIDDEN:
        return cause
    if account is None:
        advice = (
            "A release has the edit role in its own namespace. For more, set spec.helm.serviceAccountName "
            "to an account with those rights that an admin lets the operator impersonate."
        )
    elif "cannot impersonate" in cause.message:
        advice = f"An admin must grant the operator the verb impersonate on ServiceAccount {account}."
    else:
        advice = f"An admin must grant that to ServiceAccount {account}."
    return NotReady(cause.reason, f"{cause.message}. {advice} `nginx-installer rbac FILE` prints a grant.")
