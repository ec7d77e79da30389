"""Gets a change of the user's Secrets into the running pods. It needs neither the spec nor a revision."""

import re
import time
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from nginx_installer.engines.templates import reporter
from nginx_installer.engines.templates.credentials import updating
from nginx_installer.engines.templates.credentials.secret import Credentials, Entry
from nginx_installer.engines.templates.credentials.volumes import VERSION_ANNOTATION
from nginx_installer.engines.templates.revision import SECRET_VOLUMES
from nginx_installer.kube.kinds import DEPLOYMENT, Object, Ref
from nginx_installer.kube.objects import dig, is_deleting
from nginx_installer.reconcile import confirmations, nodes, pod_reports, pods, rollout
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.confirmations import Confirmations, Subject
from nginx_installer.reconcile.credentials import storing
from nginx_installer.reconcile.quoting import Secrecy
from nginx_installer.reconcile.resource import Resource

_ABOUT_A_CERTIFICATE = re.compile(r"nginx: \[emerg\] (.*(?:certificate|SSL).*)")
_PAUSE_FOR_UNREADABLE_LOGS = timedelta(seconds=20)


class CredentialsDelivery(NamedTuple):
    # The version, if only new pods will take it.
    restart_for: str = ""
    wake_at: datetime | None = None


async def deliver(resource: Resource) -> CredentialsDelivery:
    before = await storing.read(resource)
    if dig(resource.body, "spec", "suspend"):
        return CredentialsDelivery()
    # What is wrong with a Secret is reported later in the pass, which knows the field that names it.
    update = await storing.refreshed(resource, before, dict.fromkeys(before.by_credential, "spec"))
    if not await _store(resource, before, current := update.credentials):
        return CredentialsDelivery()
    deployment = Children(resource).get(Ref(DEPLOYMENT, resource.ref.namespace, resource.child_name))
    if deployment is None or (current.is_delivered and not current.untried):
        return CredentialsDelivery()

    # A pod that is stopping still answers on its open connections, so it is told too.
    serving = await rollout.pods_of(
        resource.api, deployment, await rollout.replica_sets_of(resource.api, deployment)
    )
    on_trial = await pod_reports.trial_pods_of(resource)
    if current.version != before.version:
        await pod_reports.announce(resource, Subject.CREDENTIALS, [*serving, *on_trial], str(current.version))
        return CredentialsDelivery(wake_at=confirmations.first_reminder(time.time()))
    staying = [pod for pod in serving if not is_deleting(pod)]
    return await _follow_up(resource, deployment, current, staying, on_trial)


async def _follow_up(
    resource: Resource,
    deployment: Object,
    current: Credentials,
    staying: list[Object],
    on_trial: list[Object],
) -> CredentialsDelivery:
    version, lost = str(current.version), await nodes.on_lost_nodes(resource.api, staying)
    reachable = [pod for pod in staying if nodes.is_on_a_node(pod) and pod not in lost]
    found = await pod_reports.confirmations_of(resource, Subject.CREDENTIALS, reachable, version)
    previews = confirmations.of_silent_pods(Subject.CREDENTIALS, on_trial, version, time.time())
    await pod_reports.remind(resource, found, previews)

    judged = _with_verdicts(resource, current, found, staying)
    if judged.version != current.version:
        # A certificate has been taken back, and the pods are told of that as of any change.
        await _store(resource, current, judged)
        return CredentialsDelivery(wake_at=resource.now)
    is_delivered = found.is_settled and previews.is_settled and not (lost or found.unreadable)
    await _store(resource, current, replace(judged, is_delivered=is_delivered))

    have = rollout.counts(deployment)
    is_rolling = have["replicas"] > have["updatedReplicas"] or not rollout.is_observed(deployment)
    if not is_rolling:
        await pod_reports.replace_a_laggard(resource, found, have["wanted"] - len(lost))
    moments = [
        found.wake_at,
        previews.wake_at,
        resource.now + _PAUSE_FOR_UNREADABLE_LOGS if found.unreadable else None,
    ]
    restart_for = version if found.needs_new_pods and not is_rolling else ""
    if restart_for:
        resource.record("RolledInstead", f"The new credentials go out in new pods, as {found.laggards[0][1]}")
    return CredentialsDelivery(restart_for, min(filter(None, moments), default=None))


def _with_verdicts(
    resource: Resource, current: Credentials, found: Confirmations, staying: list[Object]
) -> Credentials:
    """Records whether nginx has taken the certificates that are new."""
    has_started, names = False, [entry.credential.secret_name for entry in current.untried]
    # A pod names a certificate's folder, which under a pin may not have its Secret's name.
    renamed = [words for folder, words in found.invalid.items() if folder not in names]
    for entry in current.untried:
        restarted = [pod for pod in staying if _was_restarted_for(pod, entry)]
        has_started |= any(map(pods.is_ready, restarted))
        refusals = [found.invalid.get(entry.credential.secret_name), *renamed, *map(_refusal, restarted)]
        if words := next(filter(None, refusals), ""):
            return updating.refused(current, entry, words, resource.now, storing.serving(resource))
    is_taken = has_started or (found.confirmed and found.is_settled)
    return updating.taken(current) if is_taken else current


def _was_restarted_for(pod: Object, entry: Entry) -> bool:
    """Whether a pod that can't report on a certificate has started with it."""
    has_reporter = any(each["name"] in reporter.NAMES for each in pod["spec"]["containers"])
    version = dig(pod, "metadata", "annotations", VERSION_ANNOTATION, default="")
    return not has_reporter and version.isdecimal() and int(version) >= entry.version


def _refusal(pod: Object) -> str:
    error = pods.container_errors(pod, Secrecy(own_volumes=frozenset(SECRET_VOLUMES))).get("nginx")
    about_a_certificate = _ABOUT_A_CERTIFICATE.search(error.message) if error else None
    return about_a_certificate[1] if about_a_certificate else ""


async def _store(resource: Resource, before: Credentials, after: Credentials) -> bool:
    """Returns whether our Secret now has them."""
    if after == before:
        return True
    if (await storing.write(resource, Children(resource, expects_change=True), after)).refused:
        return False
    old = before.by_credential
    for entry in after.entries:
        if entry.version > old[entry.credential].version:
            resource.record(
                "CredentialsChanged", f"The pods get what Secret {entry.credential.secret_name} now has"
            )
    return True
