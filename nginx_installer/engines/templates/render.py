"""From a site to its revision and its objects."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import cast

from nginx_installer.engines import child_kinds
from nginx_installer.engines.jinja import render_child, render_object
from nginx_installer.engines.nginx import configuration, limits, places
from nginx_installer.engines.nginx.configuration import Configuration
from nginx_installer.engines.nginx.features import request_counts
from nginx_installer.engines.nginx.features.static_files import Preparation
from nginx_installer.engines.templates import (
    containers,
    content,
    guards,
    pod_settings,
    ports,
    reporter,
    request_counter,
    resources,
    scripts,
    service_defaults,
    stopping,
    uses,
    workload,
)
from nginx_installer.engines.templates.content import AnySource, check, expectations, rule_files
from nginx_installer.engines.templates.content.expectations import NOTHING_FOUND
from nginx_installer.engines.templates.content.in_the_pod import InThePod
from nginx_installer.engines.templates.content.source import PodParts
from nginx_installer.engines.templates.credentials import names as credential_names
from nginx_installer.engines.templates.credentials import secret, updating, volumes
from nginx_installer.engines.templates.in_place import obstacles
from nginx_installer.engines.templates.in_place import pod as in_place_pod
from nginx_installer.engines.templates.in_place.delivered_files import bundle_of
from nginx_installer.engines.templates.inputs import Inputs, check_fits, check_paths, claims, field_with
from nginx_installer.engines.templates.placeholders import CONF_D_VOLUME, CONFIG, CONFIG_VOLUME
from nginx_installer.engines.templates.revision import Revision
from nginx_installer.engines.templates.uses import Use
from nginx_installer.kube.kinds import Object
from nginx_installer.kube.references import Data
from nginx_installer.spec import hosts, names
from nginx_installer.spec.causes import Caution, NotReady, Reason
from nginx_installer.spec.model import Spec
from nginx_installer.spec.modes import Mode
from nginx_installer.spec.site import Site

Warn = Callable[[str], None]
_MOST_HOSTNAMES = 16
# So that the same input gives the same objects.
_NO_TIME = datetime.fromtimestamp(0, UTC)


def _ignore(warning: str) -> None:
    pass


def revision(site: Site, inputs: Inputs, warn: Warn = _ignore, steps: int = limits.MAX_STEPS) -> Revision:
    """`warn` hears of what the spec allows and the user is unlikely to mean."""
    made, cautions = _revision(site, inputs, steps)
    for caution in cautions:
        warn(caution.words)
    return made


def _revision(site: Site, inputs: Inputs, steps: int) -> tuple[Revision, list[Caution]]:
    spec = site.spec
    _check_hostnames(spec)
    parts = content.pod_parts(site, inputs)

    def find_port(service: str, port: int | str) -> int | None:
        return inputs.port(service, port, field_with(spec, service))

    rules = rule_files.rules_of(spec, parts, inputs)
    with limits.at_most(steps):
        own = _own_configuration(spec, inputs)
        config = configuration.build(site, own, find_port, parts.preparation, rules)
    has_source = not isinstance(parts.source, InThePod)
    expected = expectations.for_site(spec, config, has_source, rules.redirect_the_home_page)
    if has_source and config.mode is Mode.GENERATED and not (spec.content.rules or rule_files.obstacle(spec)):
        expected.append(expectations.NO_IGNORED_RULES)
    is_checked_in_the_pod = check.is_needed(spec, parts, expected)
    if parts.paths is None and not is_checked_in_the_pod:
        # Nothing looks at this content, so nothing can be missed in it.
        expected = []
    is_in_place = spec.rollout.in_place and not obstacles.in_spec(spec)
    is_watched = volumes.is_watched(spec, is_in_place)
    parts.scripts += [check.SCRIPT] if is_checked_in_the_pod else []
    parts.scripts += volumes.SCRIPTS if is_watched else ()
    parts.scripts += in_place_pod.SCRIPTS if is_in_place else ()
    parts.scripts += request_counter.SCRIPTS if spec.counts_requests else ()
    site_scripts = scripts.for_site(spec, parts)
    site_scripts |= check.files_for_the_source(parts, expected) if is_checked_in_the_pod else {}
    config_data = config.files | site_scripts | scripts.for_configuration(spec, config)
    if is_checked_in_the_pod:
        config_data[check.LIST] = expectations.as_lines(expected)
    advice = "Shorten _redirects and _headers" if any(rules) else "Move large files into the image"
    check_fits(config_data, "The configuration", f"{advice}, or split the site.")

    template = _pod_template(site, inputs, parts, config, is_in_place)
    used = tuple(use if use.is_secret else _fingerprinted(use, inputs) for use in uses.in_pod(spec.pod))
    uses.stamp(template, used)
    if is_checked_in_the_pod:
        check.add_container(template, spec)
    if is_watched:
        reporter.add(template, spec, is_in_place)
    if spec.counts_requests:
        request_counter.add(template, spec)
    passwords = [route.basic_auth.secret_name for route in spec.all_routes if route.basic_auth]
    described = Revision(
        "",
        template,
        config_data,
        parts.data,
        stored_source=cast(AnySource, parts.source),
        expected=tuple(expected),
        findings=None
        if is_checked_in_the_pod
        else expectations.found_among(expected, set(parts.paths or ())),
        in_place_files=in_place_pod.files_of(config, site_scripts) if is_in_place else None,
        uses=used,
        login_secret=spec.content.login_secret,
        commit=inputs.commit,
        assets=hosts.asset_folders(spec),
        password_secrets={name: name for name in passwords},
        certificate_sources={name: name for name in spec.certificate_secrets},
        guards=guards.guards_in(spec, config.own_guards),
        helper_resources=spec.pod.helper_resources,
        locks=config.locks,
        counted_routes=request_counts.routes_of(spec),
        in_place=is_in_place,
        swaps_content=parts.preparation is Preparation.IN_PLACE,
        decides_by_address=spec.decides_by_address or config.decides_by_address,
        trusts_a_proxy=bool(spec.trusted_proxies) or config.sets_real_ip,
        has_grpc_without_tls=not spec.tls and any(each.proxy and each.proxy.grpc for each in spec.all_routes),
    )
    made = volumes.with_items(described, site.name).changed()
    if is_in_place and not bundle_of(made).fits:
        raise NotReady(
            Reason.INVALID_SPEC, "spec.rollout.inPlace: the files do not fit in 4 Secrets of 1 MiB"
        )
    return made, [*config.cautions, *_about_pinning(spec)]


def _about_pinning(spec: Spec) -> list[Caution]:
    git = spec.content.git
    if git and spec.content.pins_commits and not git.pin_commits:
        return [
            Caution(
                "DoubtfulField",
                "spec.content.git.pinCommits is false, but a site with assets is always pinned.",
            )
        ]
    return []


def packed(site: Site, inputs: Inputs, steps: int) -> tuple[str, bytes, tuple[Caution, ...]]:
    """Returns a revision's id, the revision packed, and the warnings."""
    rendered, cautions = _revision(site, inputs, steps)
    return rendered.id, rendered.pack(), tuple(cautions)


def deployment(site: Site, template: Object) -> Object:
    shell = render_child("deployment.yaml.j2", site)
    shell["spec"]["template"] = template
    return shell


def unversioned_children(site: Site, running: Sequence[Revision] = ()) -> list[Object]:
    """Returns the objects that belong to no revision, the Service first. They suit the `running` ones."""
    site = service_defaults.fill_in(site, running)
    rows = [row for row in child_kinds.TABLE if row.template and row.is_wanted(site.spec)]
    return [render_child(row.template, site) for row in rows]


def everything(site: Site, inputs: Inputs, warn: Warn = _ignore) -> list[Object]:
    """Returns what a new site with this spec consists of."""
    chosen = revision(site, inputs, warn)
    found = chosen.findings or NOTHING_FOUND
    for words in filter(
        None, [found.flaw, found.missing, *(each.message for each in chosen.source.degradations())]
    ):
        warn(words)
    needed = credential_names.in_spec(site.spec)
    update = updating.updated(secret.Credentials(), needed, inputs, _NO_TIME)
    update.raise_if_lacking(needed)
    for words in update.unusable_passwords:
        warn(words)
    made = workload.build_workload(site, chosen)
    made.template["metadata"]["annotations"] |= volumes.restart_annotations(chosen, update.credentials)
    held = [secret.manifest(site, update.credentials)] if needed else []
    return [*held, *made.objects, deployment(site, made.template), *unversioned_children(site, [chosen])]


def _pod_template(
    site: Site, inputs: Inputs, parts: PodParts, config: Configuration, is_in_place: bool
) -> Object:
    metrics = site.spec.metrics
    credential_volumes, credential_mounts = volumes.placeholders(site.spec, is_in_place)
    config_volumes, config_mounts = _in_place_volumes(site.spec) if is_in_place else _config_volumes(config)
    template = render_object(
        "pod.yaml.j2",
        spec=site.spec,
        labels=names.common_labels(site.name),
        selector=names.selector_labels(site.name),
        fixes_user=not site.user_ids_assigned,
        has_own_image=site.spec.image != Spec().image or bool(site.spec.content.image),
        drain_seconds=stopping.drain_seconds(site.spec),
        grace_seconds=stopping.grace_seconds(site.spec),
        content=parts,
        command=in_place_pod.COMMAND if is_in_place else ["sh", f"{places.FOLDER}/start.sh"],
        config_volumes=config_volumes,
        config_mounts=config_mounts,
        config=config,
        ports=ports.container_ports(site.spec),
        is_generated=config.mode is Mode.GENERATED,
        from_image=config.mode is Mode.IMAGE,
        health_port=places.HEALTH_PORT if config.mode in (Mode.GENERATED, Mode.SERVERS) else None,
        confined=containers.CONFINED,
        storage_limit=containers.STORAGE_LIMIT,
        resources=resources.for_nginx(site.spec),
        metrics_resources=metrics and resources.for_helper(site.spec, resources.EXPORTER, metrics.resources),
        needs_one_node=not inputs.shared_claims.issuperset(claims(site.spec)),
        config_map=CONFIG,
        credential_volumes=credential_volumes,
        credential_mounts=credential_mounts,
    )
    pod_settings.lay_over(template, site)
    return template


def _config_volumes(config: Configuration) -> tuple[list[Object], list[Object]]:
    """Returns what puts the configuration into /etc/nginx: further volumes, and nginx's mounts."""
    if config.mode is Mode.IMAGE:
        return [], []
    mounts = [{"name": CONFIG_VOLUME, "mountPath": places.FOLDER}]
    mounts += [
        {"name": CONFIG_VOLUME, "mountPath": path, "subPath": key} for path, key in config.mounts.items()
    ]
    more_volumes: list[Object] = []
    if config.conf_d:
        items = [{"key": key, "path": path} for path, key in config.conf_d.items()]
        more_volumes.append({"name": CONF_D_VOLUME, "configMap": {"name": CONFIG, "items": items}})
        mounts.append({"name": CONF_D_VOLUME, "mountPath": places.CONF_D})
    return more_volumes, [{**mount, "readOnly": True} for mount in mounts]


def _in_place_volumes(spec: Spec) -> tuple[list[Object], list[Object]]:
    if not spec.content.assets:
        return in_place_pod.VOLUMES, in_place_pod.MOUNTS
    return [*in_place_pod.VOLUMES, in_place_pod.KEPT_VOLUME], [*in_place_pod.MOUNTS, in_place_pod.KEPT_MOUNT]


def _check_hostnames(spec: Spec) -> None:
    given = spec.http_route.hostnames if spec.http_route else ()
    if given and (count := len(spec.with_host_names(given))) > _MOST_HOSTNAMES:
        raise NotReady(
            Reason.INVALID_SPEC,
            f"spec.httpRoute.hostnames and spec.hosts have {count} names, and an HTTPRoute holds "
            f"{_MOST_HOSTNAMES}. Leave hostnames out, so that the listener's apply.",
        )


def _fingerprinted(use: Use, inputs: Inputs) -> Use:
    digests = inputs.digests_for(use)
    if problem := use.lacks(digests):
        raise NotReady(Reason.MISSING_REFERENCE, f"spec.pod: {use.source[0].name} {use.name} {problem}")
    return use.with_fingerprint(digests)


def _own_configuration(spec: Spec, inputs: Inputs) -> Data:
    files: Data = {}
    for index, source in enumerate(spec.config.config_maps):
        field = f"spec.config.configMaps[{index}]"
        more = inputs.files(source, field)
        if twice := sorted(files.keys() & more.keys()):
            raise NotReady(Reason.INVALID_SPEC, f"{field}: {twice[0]} is in an earlier ConfigMap too")
        files |= more
    check_paths(files, "spec.config.configMaps")
    return files
