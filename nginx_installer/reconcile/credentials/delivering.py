"""Gets a change of the user's Secrets into the running pods. It needs neither the spec nor a revision."""

import re
import time
from datetime import timedelta

from msgspec.structs import replace

from nginx_installer.engines.templates import reporter
from nginx_installer.engines.templates.credentials import updating
from nginx_installer.engines.templates.credentials.secret import Credentials, Entry
from nginx_installer.engines.templates.credentials.volumes import VERSION_ANNOTATION
from nginx_installer.engines.templates.placeholders import SECRET_VOLUMES
from nginx_installer.kube.kinds import DEPLOYMENT, Object, Ref
from nginx_installer.kube.objects import dig, is_deleting
from nginx_installer.reconcile import canaries, confirmations, nodes, pod_reports, pods, rollout
from nginx_installer.reconcile.children import Children
from nginx_installer.reconcile.confirmations import Confirmations, Subject
from nginx_installer.reconcile.credentials import storing
from nginx_installer.reconcile.quoting import Secrecy
from nginx_installer.reconcile.resource import Resource

_PAUSE_FOR_UNREADABLE_LOGS = timedelta(seconds=20)


async def deliver(resource: Resource) -> str:
    """Returns the credentials' version when the pods must be restarted to get it, and otherwise nothing."""
    before = await storing.read(resource)
    if dig(resource.body, "spec", "suspend"):
        return ""
    # What is wrong with a Secret is reported later in the pass, which knows the field that names it.
    update = await storing.refreshed(resource, before, dict.fromkeys(before.by_credential, "spec"))
    is_stored = await _store(resource, before, current := update.credentials)
    deployment = Children(resource).get(Ref(DEPLOYMENT, resource.ref.namespace, resource.child_name))
    if not (is_stored and deployment) or (current.is_delivered and not current.untried):
        return ""

    replica_sets = await rollout.replica_sets_of(resource.api, deployment)
    serving = await rollout.pods_of(resource.api, deployment, replica_sets)
    on_trial = [*await pod_reports.trial_pods_of(resource), *await canaries.pods_of(resource)]
    if current.version != before.version:
        # A pod that is stopping still answers on its open connections, so it is told too.
        await pod_reports.announce(resource, Subject.CREDENTIALS, [*serving, *on_trial], str(current.version))
        return ""
    staying = [pod for pod in serving if not is_deleting(pod)]
    return await _follow_up(resource, deployment, current, staying, on_trial)


async def _follow_up(
    resource: Resource,
    deployment: Object,
    current: Credentials,
    staying: list[Object],
    on_trial: list[Object],
) -> str:
    version, lost = str(current.version), await nodes.on_lost_nodes(resource.api, staying)
    reachable = [pod for pod in staying if nodes.is_on_a_node(pod) and pod not in lost]
    found = await pod_reports.confirmations_of(resource, Subject.CREDENTIALS, reachable, version)
    of_trial_pods = confirmations.of_silent_pods(Subject.CREDENTIALS, on_trial, version, time.time())
    await pod_reports.remind(resource, found, of_trial_pods)
    resource.wake_by(found.wake_at, of_trial_pods.wake_at)
    if found.unreadable:
        resource.wake_by(resource.now + _PAUSE_FOR_UNREADABLE_LOGS)

    judged = _with_verdicts(resource, current, found, staying)
    if judged.version != current.version:
        # A certificate has been taken back, and the next pass tells the pods of that as of any change.
        await _store(resource, current, judged)
        return ""
    is_delivered = found.is_settled and of_trial_pods.is_settled and not (lost or found.unreadable)
    await _store(resource, current, replace(judged, is_delivered=is_delivered))

    if rollout.may_have_old_pods(deployment):
        # The pods are being replaced anyway.
        return ""
    await pod_reports.replace_a_laggard(resource, found, rollout.counts(deployment)["wanted"] - len(lost))
    if not found.needs_new_pods:
        return ""
    resource.record("RolledInstead", f"The new credentials go out in new pods, as {found.laggards[0][1]}")
    return version


def _with_verdicts(
    resource: Resource, current: Credentials, found: Confirmations, staying: list[Object]
) -> Credentials:
    """Records whether nginx has taken the certificates that are new."""
    has_started = False
    for entry in current.untried:
        folder = entry.credential.secret_name
        refusals = [found.invalid.get(folder), *(_refusal_at_start(pod, folder) for pod in staying)]
        if words := next(filter(None, refusals), ""):
            return updating.refused(current, entry, words, resource.now, storing.serving(resource))
        has_started |= any(pods.is_ready(pod) and _was_restarted_for(pod, entry) for pod in staying)
    is_taken = has_started or (found.confirmed and found.is_settled)
    return updating.taken(current) if is_taken else current


def _was_restarted_for(pod: Object, entry: Entry) -> bool:
    """Whether a pod that can't report on a certificate has started with it."""
    has_reporter = any(each["name"] in reporter.NAMES for each in pod["spec"]["containers"])
    version = dig(pod, "metadata", "annotations", VERSION_ANNOTATION, default="")
    return not has_reporter and version.isdecimal() and int(version) >= entry.version


def _refusal_at_start(pod: Object, folder: str) -> str:
    """Returns nginx's words if it can't start because of the certificate in this folder."""
    error = pods.container_errors(pod, Secrecy(own_volumes=frozenset(SECRET_VOLUMES))).get("nginx")
    words = error and re.search(rf"nginx: \[emerg\] (.*/tls/{re.escape(folder)}/.*)", error.message)
    return words[1] if words else ""


async def _store(resource: Resource, before: Credentials, after: Credentials) -> bool:
    """Returns whether our Secret now has them."""
    children = Children(resource, expects_change=True)
    return after == before or not (await storing.write(resource, children, after)).refused
