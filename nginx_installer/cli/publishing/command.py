"""The steps of `publish`: read and check the folder, upload it, point the resource at it, and wait."""

import asyncio
import re
from dataclasses import dataclass
from pathlib import Path

import click

from nginx_installer.cli import verdicts, waiting
from nginx_installer.cli.cluster import connect, perform
from nginx_installer.cli.common import Mistake, resource_name
from nginx_installer.cli.progress import Progress
from nginx_installer.cli.publishing import config_map, folder, settings, target
from nginx_installer.cli.publishing.folder import File
from nginx_installer.cli.publishing.repository import Repository
from nginx_installer.cli.publishing.target import Target
from nginx_installer.cli.verdicts import Goal, Published, Result
from nginx_installer.kube.api import Api, ApiError
from nginx_installer.kube.documents import dump_all
from nginx_installer.kube.kinds import INSTALLER, Object, Ref
from nginx_installer.kube.objects import dig
from nginx_installer.spec.causes import NotReady
from nginx_installer.spec.names import CHANGE_CAUSE_ANNOTATION, DNS_LABEL, GROUP

# The repository, after http:// if it has no TLS.
_REGISTRY_ANNOTATION = f"{GROUP}/registry"
_PLAIN = "http://"
_WEEK = 7 * 24 * 3600


@dataclass(frozen=True)
class Options:
    folder: Path
    name: str | None
    registry: str | None
    plain_http: bool
    message: str | None
    timeout: float
    preview: str | None
    expires: float | None
    print_only: bool
    namespace: str | None
    kubeconfig: str | None
    context: str | None

    def __post_init__(self) -> None:
        if self.print_only and (self.name or self.preview or self.message or not self.registry):
            raise click.UsageError("--print needs --registry, and takes no NAME, --preview or --message")
        if not (self.print_only or self.name):
            raise click.UsageError("Missing argument 'NAME'.")
        if self.expires is not None and not (self.preview and self.expires):
            raise click.UsageError("--expires needs --preview, and a duration above zero")
        if self.plain_http and not self.registry:
            raise click.UsageError("--plain-http needs --registry")
        if self.name and not re.fullmatch(r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?", resource_name(self.name)):
            raise click.BadParameter("may have lower-case letters, digits, '-' and '.'", param_hint="NAME")
        if self.preview is not None and not DNS_LABEL.fullmatch(self.preview):
            raise click.BadParameter("may have 63 lower-case letters, digits and '-'", param_hint="--preview")

    @property
    def given_registry(self) -> str:
        """As the annotation spells it."""
        return (_PLAIN if self.plain_http else "") + (self.registry or "")


def run(options: Options) -> None:
    with Progress(keeps_stdout_clean=options.print_only) as progress:
        try:
            if options.registry:
                Repository.parse(options.registry, options.plain_http)
            settings.refuse_a_project(options.folder)
            files = folder.files_in(options.folder, progress.warn)
            (_print if options.print_only else _publish)(options, files, progress)
        except NotReady as cause:
            raise Mistake(cause.message) from None
        except OSError as error:
            raise Mistake(f"{error.filename or options.folder}: {error.strerror or error}") from None


def _print(options: Options, files: dict[str, File], progress: Progress) -> None:
    spec, _ = settings.for_a_new_site(files)
    settings.check(options.folder, files, spec, progress.warn)
    published = _push(files, options.given_registry, {}, progress)
    click.echo(dump_all([{"content": published.source}], sort_keys=False), nl=False)


def _publish(options: Options, files: dict[str, File], progress: Progress) -> None:
    async def find() -> Target:
        async with connect(options.kubeconfig, options.context) as api:
            namespace = options.namespace or api.connection.namespace
            return await target.find(
                api, Ref(INSTALLER, namespace, resource_name(options.name or "")), options.preview
            )

    found = perform(find())
    spec = found.site["spec"] if found.site else settings.for_a_new_site(files)[0]
    settings.check(options.folder, files, spec, progress.warn)
    pushed = None
    if not config_map.fits(files):
        if not (registry := options.given_registry or found.annotation(_REGISTRY_ANNOTATION)):
            raise Mistake(
                f"{options.folder} does not fit in a ConfigMap, which holds 1 MiB in "
                f"{config_map.MAX_FILES:,} files. Name a repository that the cluster can pull from, "
                "with --registry."
            )
        pushed = _push(files, registry, found.nearest_source, progress)

    async def go_live() -> None:
        async with connect(options.kubeconfig, options.context) as api:
            published = pushed or await config_map.upload(api, found.ref, config_map.with_twins(files))
            await _point_at(api, options, found, files, published, progress)
            goal = Goal(published=published)
            try:
                _tell(*await waiting.until_served(api, found.ref, goal, options.timeout, progress), progress)
            except asyncio.CancelledError:
                progress.warn(f"The change goes on. `nginx-installer wait {found.ref.name}` follows it.")
                raise

    perform(go_live())


def _push(files: dict[str, File], registry: str, present_source: Object, progress: Progress) -> Published:
    # A small site should not wait for these imports.
    from nginx_installer.cli.publishing import image
    from nginx_installer.cli.publishing.registry import Registry

    repository = Repository.parse(registry.removeprefix(_PLAIN), registry.startswith(_PLAIN))
    return image.push(files, Registry(repository), present_source, progress)


async def _point_at(
    api: Api,
    options: Options,
    found: Target,
    files: dict[str, File],
    published: Published,
    progress: Progress,
) -> None:
    spec, turned_on = settings.for_a_new_site(files)
    new = {"spec": spec}
    if found.site and options.preview:
        new, turned_on = target.of_preview(found.site, options.preview, options.expires or _WEEK), []
    # An earlier message must not become this build's.
    annotations = {CHANGE_CAUSE_ANNOTATION: options.message}
    annotations |= {_REGISTRY_ANNOTATION: options.given_registry} if options.registry else {}
    try:
        before, after = await target.write(api, found.ref, new, published.source, annotations)
    except ApiError as error:
        # With no answer, the resource may name the new ConfigMap after all.
        if 400 <= error.code < 500:
            await config_map.keep_only_the_one_in_use(
                api, found.ref, await api.get(found.ref), published.source
            )
        raise
    replaced = verdicts.source_in(before or {})
    count = f"{len(files):,} file{'s' * (len(files) != 1)}"
    progress.say(f"Publishing {count} to {found.ref.name}, as content {published.content_id}")
    if before is None:
        progress.say(f"Created {found.ref}" + (f", with {', '.join(turned_on)}" if turned_on else ""))
    elif other := next((kind for kind in replaced if kind not in ("configMap", "image")), None):
        progress.say(f"These files take the place of spec.content.{other}")
    await config_map.keep_only_the_one_in_use(api, found.ref, after, replaced)


def _tell(site: Object, result: Result, progress: Progress) -> None:
    name, address = site["metadata"]["name"], dig(site, "status", "url")
    if result is Result.AWAITS_PROMOTION:
        revision, address = dig(site, "status", "revision", "desired"), dig(site, "status", "previewUrl")
        advice = f"Visitors get it after `nginx-installer promote {name}`"
        progress.say(f"Revision {revision} waits for promotion. {advice}")
    elif "maintenance" in site["spec"]:
        raise waiting.NotServed(f"{name} has these files, and visitors get 503 until its maintenance ends")
    else:
        progress.say(waiting.what_it_serves(site))
    if address:
        progress.say(address)
