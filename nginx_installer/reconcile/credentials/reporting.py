"""What status and the metrics say about a site's credentials."""

from collections.abc import Iterator

from nginx_installer import metrics
from nginx_installer.engines.templates.credentials.names import in_revision
from nginx_installer.engines.templates.credentials.updating import Update
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.reconcile import degradations
from nginx_installer.reconcile.resource import Resource
from nginx_installer.spec.causes import NotReady, Reason


def unusable_secrets(update: Update, revision: Revision | None) -> Iterator[NotReady]:
    for credential in dict.fromkeys(in_revision(revision)) if revision else ():
        if problem := update.problems.get(credential):
            name = update.credentials.source_of(credential).secret_name
            kept = f". The pods have the last usable content of Secret {name}."
            is_held = credential in update.credentials.by_credential
            yield NotReady(problem.reason, problem.message + (kept if is_held else ""))


def report(resource: Resource, update: Update, serving: Revision | None) -> list[degradations.Finding]:
    """Publishes when the certificates expire, and returns what makes the site Degraded."""
    certificates = update.credentials.certificates(in_revision(serving) if serving else ())
    ends = {name: validity.end for name, validity in certificates.items()}
    metrics.set_expiries(resource.ref.namespace, resource.ref.name, ends)
    return [
        *degradations.of_certificates(certificates, resource.now),
        *unusable_secrets(update, serving),
        *(NotReady(Reason.PASSWORD_LINE_UNUSABLE, words) for words in update.unusable_passwords),
    ]
