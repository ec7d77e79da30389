"""Renders the spec to a revision: off the event loop, and only when its input has changed."""

import dataclasses
import logging

from nginx_installer import metrics
from nginx_installer.engines.nginx import limits
from nginx_installer.engines.templates import inputs, render
from nginx_installer.engines.templates.content import rule_files
from nginx_installer.engines.templates.inputs import Inputs
from nginx_installer.kube.kinds import CLAIM, CONFIG_MAP, SERVICE, Ref
from nginx_installer.kube.objects import dig, digest
from nginx_installer.reconcile.executors import Crowded, Executors
from nginx_installer.reconcile.memory import Rendered, Saved
from nginx_installer.reconcile.resource import Resource
from nginx_installer.reconcile.templated.desired import commits, rules
from nginx_installer.reconcile.templated.desired.desired_revision import DesiredRevision
from nginx_installer.reconcile.templated.store.state import Input, State
from nginx_installer.spec.causes import Caution, NotReady, internal_error
from nginx_installer.spec.names import HASH_DIGITS
from nginx_installer.spec.site import Site

log = logging.getLogger(__name__)

# About a tenth of a second, or a hundred routes.
_STEPS_OF_SMALL_WORK = 300_000
_RULES_NOT_READ = Caution(
    "RulesNotRead",
    "Only a pod can read the new content's _redirects and _headers, so this shows the last known",
)


async def read(
    resource: Resource, site: Site, stored: State, asks_the_source: bool = True
) -> DesiredRevision:
    """Unless it `asks_the_source`, the revision lacks a git commit and the rules that only a pod can read."""
    try:
        given = await inputs.read_inputs(site.spec, resource.refer_to, stored.backend_ports)
        commit = await commits.follow(resource, site, given, stored.commit) if asks_the_source else None
        shared = frozenset([name for name in inputs.claims(site.spec) if await _is_shared(resource, name)])
        given = dataclasses.replace(given, commit=commit.id if commit else "", shared_claims=shared)
        needs_a_pod = asks_the_source and rule_files.needs_a_pod(site.spec)
        files = await rules.read(resource, site, given) if needs_a_pod else {}
    except NotReady as cause:
        return DesiredRevision.without_inputs(cause.without_traceback(), resource.generation, stored)
    warnings: tuple[Caution, ...] = ()
    if isinstance(files, rules.Reading):
        if not resource.env.is_dry_run:
            return DesiredRevision(files.cause, given, Input(resource.generation), commit, reading=files)
        files, warnings = rules.last_known(resource), (_RULES_NOT_READ,)
    given = dataclasses.replace(given, rule_files=files)
    hashed = _input_of(resource, site, given)
    rendered = await _rendered(resource, site, given, hashed)
    return DesiredRevision(rendered.result, given, hashed, commit, warnings + rendered.warnings)


async def _is_shared(resource: Resource, claim: str) -> bool:
    """Whether pods on several nodes can mount a claim. No watch covers claims, so each pass asks."""
    live = await resource.api.get(Ref(CLAIM, resource.ref.namespace, claim))
    return any(mode.endswith("Many") for mode in dig(live, "spec", "accessModes", default=[]))


def _input_of(resource: Resource, site: Site, given: Inputs) -> Input:
    """It is stored, so every release must get the same digests."""
    spec = {
        field: value
        for field, value in resource.body.get("spec", {}).items()
        if field not in ("replicas", "suspend")
    }
    config_maps = [
        {name: data for (kind, name), data in objects.items() if kind == CONFIG_MAP}
        for objects in (given.found, given.digests)
    ]
    references = [config_maps, given.ports_to_remember(site.spec), *filter(None, [given.commit])]
    return Input(resource.generation, digest(spec)[:HASH_DIGITS], digest(references)[:HASH_DIGITS])


async def _rendered(resource: Resource, site: Site, given: Inputs, hashed: Input) -> Rendered:
    """A render that failed is remembered like one that worked."""
    backends = [data for (kind, _), data in given.found.items() if kind == SERVICE]
    key = digest([site, backends, hashed.references, sorted(given.shared_claims), given.rule_files])
    memory = resource.memory
    if memory.rendered and memory.rendered.key == key:
        return memory.rendered
    try:
        memory.rendered = Rendered(key, *await _off_the_event_loop(resource.env.executors, site, given))
    except NotReady as cause:
        memory.rendered = Rendered(key, cause.without_traceback())
    except Crowded:
        raise
    except Exception as error:
        log.exception("The render failed")
        metrics.ERRORS.labels("internal").inc()
        memory.rendered = Rendered(key, internal_error(error))
    return memory.rendered


async def _off_the_event_loop(
    executors: Executors, site: Site, given: Inputs
) -> tuple[Saved, tuple[Caution, ...]]:
    """Short input can grow, so only a try tells whether the work is small."""
    try:
        revision, packed, warnings = await executors.small(render.packed, site, given, _STEPS_OF_SMALL_WORK)
    except limits.OutOfSteps:
        revision, packed, warnings = await executors.large(render.packed, site, given, limits.MAX_STEPS)
    return Saved(revision, packed), warnings
