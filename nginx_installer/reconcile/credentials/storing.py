"""Reads and writes our Secret of a site's credentials."""

import secrets
import time
from collections.abc import Mapping

from msgspec.structs import replace

from nginx_installer.engines.templates.credentials import secret, updating
from nginx_installer.engines.templates.credentials.names import Credential
from nginx_installer.engines.templates.credentials.secret import Credentials
from nginx_installer.engines.templates.credentials.updating import Update
from nginx_installer.kube.kinds import SECRET, Ref
from nginx_installer.kube.objects import dig
from nginx_installer.kube.references import data_of
from nginx_installer.reconcile import confirmations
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
        found = Credentials.from_data(data_of(live)) if live else Credentials()
        resource.memory.credentials = replace(found, salt=found.salt or secrets.token_hex(16))
    return resource.memory.credentials


async def refreshed(resource: Resource, before: Credentials, fields: Mapping[Credential, str]) -> Update:
    """Returns them with what the user's Secrets contain now. Nothing is written."""
    sources = await updating.read_sources([*map(before.source_of, fields)], resource.refer_to)
    update = updating.updated(before, fields, sources, resource.now, serving(resource))
    resource.wake_by(*update.moments)
    return update


async def write(resource: Resource, children: Children, credentials: Credentials) -> Changes:
    # No part of the spec is needed for this, and the spec may be one that can't be read.
    site = Site(resource.ref.namespace, resource.child_name, Spec())
    changes = await children.apply_each([secret.manifest(site, credentials)] if credentials.entries else [])
    if changes.refused:
        return changes
    before, resource.memory.credentials = await read(resource), credentials
    if credentials.version != before.version and not credentials.is_delivered:
        resource.wake_by(confirmations.first_reminder(time.time()))
    for entry in credentials.only(before.by_credential).entries:
        if entry.version > before.by_credential[entry.credential].version:
            name = credentials.source_of(entry.credential).secret_name
            resource.record("CredentialsChanged", f"The pods get what Secret {name} now has")
    return changes


def serving(resource: Resource) -> str:
    return str(dig(resource.body, "status", "revision", "serving", default=""))
