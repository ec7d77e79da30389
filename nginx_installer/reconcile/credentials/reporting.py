"""What status and the metrics say about a site's credentials."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from nginx_installer.engines.templates.certificates import Validity
from nginx_installer.engines.templates.credentials.names import in_revision
from nginx_installer.engines.templates.credentials.updating import Update
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.reconcile import degradations
from nginx_installer.spec.causes import NotReady, Reason


def unusable_secrets(update: Update, revision: Revision | None) -> Iterator[NotReady]:
    for credential in dict.fromkeys(in_revision(revision)) if revision else ():
        if problem := update.problems.get(credential):
            name = update.credentials.source_of(credential).secret_name
            kept = f". The pods have the last usable content of Secret {name}."
            is_held = credential in update.credentials.by_credential
            yield NotReady(problem.reason, problem.message + (kept if is_held else ""))


def findings(update: Update, serving: Revision | None, now: datetime) -> list[degradations.Finding]:
    """Returns what makes the site Degraded."""
    return [
        *degradations.of_certificates(_certificates(update, serving), now),
        *unusable_secrets(update, serving),
        *(NotReady(Reason.PASSWORD_LINE_UNUSABLE, words) for words in update.unusable_passwords),
    ]


def expiries(update: Update, serving: Revision | None) -> dict[str, datetime]:
    return {name: validity.end for name, validity in _certificates(update, serving).items()}


def _certificates(update: Update, serving: Revision | None) -> Mapping[str, Validity]:
    return update.credentials.certificates(in_revision(serving) if serving else ())
