"""Reduces revisions, and the spec's `rollout`, to what `decide` needs to know of them."""

from collections.abc import Mapping

from nginx_installer.engines.templates import differences, kept_assets
from nginx_installer.engines.templates.credentials.names import in_revision
from nginx_installer.engines.templates.credentials.secret import Credentials
from nginx_installer.engines.templates.in_place import obstacles
from nginx_installer.engines.templates.in_place.pod import stable_template_id
from nginx_installer.engines.templates.kept_assets import Assets
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.kube.objects import digest
from nginx_installer.reconcile.memory import Saved
from nginx_installer.reconcile.templated.facts import Candidate, Policy
from nginx_installer.spec.model import Spec
from nginx_installer.spec.names import HASH_DIGITS


def candidates_of(
    spec: Spec,
    saved: Mapping[str, Saved],
    revisions: Mapping[str, Revision],
    good: Saved | None,
    credentials: Credentials,
) -> dict[str, Candidate]:
    stable = {name: stable_template_id(each) for name, each in revisions.items()}
    has_assets = any(each.assets for each in revisions.values())
    candidates = {}
    for name, revision in revisions.items():
        old = revisions[good.id] if good and good.id != name else None
        needed = set(in_revision(revision))
        # Where a retry is an outage, a routine renewal of the good revision's certificate must start none.
        worth_a_retry = (
            needed - set(in_revision(old)) if old and not spec.strategy.keeps_every_pod else needed
        )
        startup = [stable[name], differences.configuration_of(revision), revision.commit]
        candidates[name] = Candidate(
            name,
            revision.findings,
            credentials.certificates(needed),
            max((entry.version for entry in credentials.only(worth_a_retry).entries), default=0),
            changed=differences.between(old, revision) if old else (),
            expected=revision.expected,
            commit=revision.commit,
            content=revision.source.content_id(revision.content),
            is_maintenance=revision.is_maintenance,
            size=len(saved[name].packed),
            assets=kept_assets.assets_of(revision) if has_assets else Assets(),
            stable_template=stable[name],
            startup=digest(startup) if revision.in_place else "",
            rolls_because=_why_it_rolls(spec, stable[old.id], stable[name]) if old else "",
            always_reloads=revision.logs_its_id,
            counted_routes=frozenset(revision.counted_routes),
        )
    return candidates


def policy_of(spec: Spec) -> Policy:
    rollout = spec.rollout
    is_manual = rollout.promotion == "Manual"
    return Policy(
        # With none to ask, a revision still has to start in a pod of its own.
        checks=digest(spec.checks_to_ask)[:HASH_DIGITS] if rollout.checks else "",
        is_manual=is_manual,
        canary=rollout.canary,
        approved=rollout.approve or "",
        pin=rollout.pin or "",
        pin_may_open=rollout.pin_may_open or "",
        history_limit=rollout.history_limit,
        archives_pending=any(
            [rollout.checks, is_manual, rollout.canary, rollout.in_place, spec.content.assets]
        ),
    )


def _why_it_rolls(spec: Spec, old_template: str, new_template: str) -> str:
    if not spec.rollout.in_place or (new_template and new_template == old_template):
        return ""
    if not new_template:
        return obstacles.in_spec(spec) or "the revision is from before inPlace was set"
    return "the pod itself changes" if old_template else "the present pods can't take changes in place"
