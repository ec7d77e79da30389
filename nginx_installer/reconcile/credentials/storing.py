"""Reads and writes our Secret of a site's credentials."""

from collections.abc import Mapping

from nginx_installer.engines.templates.credentials import secret, updating
from nginx_installer.engines.templates.credentials.names import Credential
from nginx_installer.engines.templates.credentials.secret import Credentials
from nginx_installer.engines.templates.credentials.updating import Update
from nginx_installer.kube.kinds import SECRET, Ref
from nginx_installer.kube.objects import dig
from nginx_installer.kube.references import data_of
from nginx_installer.reconcile.changes import Changes
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.resource import Resource
from nginx_installer.spec.model import Spec
from nginx_installer.spec.site import Site


async def read(resource: Resource) -> Credentials:
    """Memory comes first, so that a Secret of ours that is deleted or edited gets back what it had."""
    if resource.memory.credentials is None:
        ref = Ref(SECRET, resource.ref.namespace, secret.secret_name(resource.child_name))
        live = await resource.api.get(ref) if Children(resource).get(ref) else None
        resource.memory.credentials = Credentials.from_data(data_of(live)) if live else Credentials()
    return resource.memory.credentials


async def refreshed(resource: Resource, before: Credentials, fields: Mapping[Credential, str]) -> Update:
    """Returns them with what the user's Secrets contain now. Nothing is written."""
    sources = await updating.read_sources(fields, resource.refer_to)
    return updating.updated(before, fields, sources, resource.now, serving(resource))


async def write(resource: Resource, children: Children, credentials: Credentials) -> Changes:
    # No part of the spec is needed for this, and the spec may be one that can't be read.
    site = Site(resource.ref.namespace, resource.child_name, Spec())
    changes = await children.apply_each([secret.manifest(site, credentials)] if credentials.entries else [])
    if not changes.refused:
        resource.memory.credentials = credentials
    return changes


def serving(resource: Resource) -> str:
    return str(dig(resource.body, "status", "revision", "serving", default=""))
