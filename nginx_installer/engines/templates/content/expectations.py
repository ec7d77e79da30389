"""What a site's content should have, and what was found of that.

Content that is certainly wrong is held back if the serving content is right in that respect. If it serves
anyway, the site is Degraded. The operator sees a ConfigMap's files itself. For others, there is check.py.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from posixpath import dirname
from typing import NamedTuple

import msgspec

from nginx_installer.engines import rules
from nginx_installer.engines.nginx.configuration import Configuration
from nginx_installer.spec import hosts
from nginx_installer.spec.hosts import VirtualHost
from nginx_installer.spec.model import Spec

# From check-content.sh: a digit for each expectation, a flaw of the whole, and a folder with an index.
_REPORT = re.compile(r"([01]*);([^;]*);(.*)")
TOP_LEVEL = "/"
_ADVICE = "Set spec.content.allowNoIndex if that is meant."


class Need(StrEnum):
    FILES = "files"  # any that nginx can read
    APP = "app"  # the index.html of a single-page app
    INDEX = "index"
    ERROR_PAGE = "page"
    ABSENCE = "absence"  # of all its paths


class Expectation(msgspec.Struct, frozen=True):
    need: Need
    # Any one of these meets it, but for ABSENCE. They start at the top of the content.
    paths: tuple[str, ...]
    words: str  # for when none does
    # Of an index: its host's first name, or TOP_LEVEL.
    host: str = ""
    # False for an index that no visitor may be looking for.
    is_reported: bool = True
    may_be_lost: bool = False


NO_IGNORED_RULES = Expectation(
    Need.ABSENCE,
    rules.FILES,
    "spec.content has _redirects or _headers, which do nothing unless spec.content.rules is true",
)


class Findings(NamedTuple):
    # What makes the content unusable.
    flaw: str = ""
    # The hosts that have an index in it, as in `Expectation.host`.
    indexes: tuple[str, ...] = ()
    # What else visitors miss.
    missing: str = ""
    # A folder that has an index.html, if one is missing elsewhere.
    index_folder: str = ""


NOTHING_FOUND = Findings()


class Required(NamedTuple):
    """New content is held back if it has a flaw, or has no index for one of these hosts."""

    indexes: tuple[str, ...] = ()


def for_site(
    spec: Spec, config: Configuration, has_source: bool, redirects_the_home_page: bool
) -> list[Expectation]:
    found = []
    if has_source or config.app_folders:
        found.append(Expectation(Need.FILES, (), "spec.content has no files"))
    may_lack_an_index = spec.content.allow_no_index or redirects_the_home_page
    found += [_index_of(host, config, may_lack_an_index) for host in hosts.virtual_hosts(spec)]
    for number, files in config.error_pages.items():
        words = f"spec.errorPages[{number}]: the content has no {spec.error_pages[number].path}"
        found.append(Expectation(Need.ERROR_PAGE, tuple(each.lstrip("/") for each in files), words))
    return found


def _index_of(host: VirtualHost, config: Configuration, may_be_lost: bool) -> Expectation:
    folder, name = host.folder, next(iter(host.names), TOP_LEVEL)
    if host.spa and folder in config.app_folders:
        subject = "spec.content.spa" if host.number is None else f"{host.field}.spa"
        words = f"{subject} is set, and the content has no index.html {_place(folder)}"
        return Expectation(Need.APP, (_path(folder, "index.html"),), words, name)
    paths = tuple(_path(folder, each) for each in hosts.INDEX_FILES)
    is_reported = folder in config.index_folders and not may_be_lost
    return Expectation(
        Need.INDEX, paths, f"spec.content has no index.html {_place(folder)}", name, is_reported, may_be_lost
    )


def _path(folder: str, name: str) -> str:
    return f"{folder}/{name}".lstrip("/")


def _place(folder: str) -> str:
    return f"in {folder.lstrip('/')}" if folder else "at its top"


def as_lines(expected: Iterable[Expectation]) -> bytes:
    """Returns the list that check-content.sh reads."""
    return "".join("\t".join([each.need, each.words, *each.paths]) + "\n" for each in expected).encode()


def to_hold_back_for(expected: Iterable[Expectation], required: Required) -> list[Expectation]:
    found = []
    for each in expected:
        if each.need in (Need.FILES, Need.APP):
            found.append(each)
        elif each.need is Need.INDEX and each.host in required.indexes and not each.may_be_lost:
            found.append(msgspec.structs.replace(each, words=_lost(each)))
    return found


def _lost(index: Expectation) -> str:
    return f"{index.words}, unlike the content that is being served. {_ADVICE}"


def obstacle(expected: Iterable[Expectation], found: Findings, required: Required) -> str:
    """Says why content that the operator can see is held back. Empty if it is not."""
    indexes = [each for each in to_hold_back_for(expected, required) if each.need is Need.INDEX]
    lost = [each.words for each in indexes if each.host not in found.indexes]
    return found.flaw or (_with_folder(lost[0], found.index_folder) if lost else "")


def found_among(expected: Sequence[Expectation], paths: Collection[str]) -> Findings:
    is_met = [_is_met(each, paths) for each in expected]
    expected_paths = {path for each in expected for path in each.paths}
    others = [dirname(path) for path in paths if path.endswith("/index.html") and path not in expected_paths]
    return _findings(expected, is_met, min(others, key=lambda each: (each.count("/"), each), default=""))


def _is_met(expectation: Expectation, paths: Collection[str]) -> bool:
    if expectation.need is Need.FILES:
        return bool(paths)
    has_one = any(path in paths for path in expectation.paths)
    return not has_one if expectation.need is Need.ABSENCE else has_one


def found_by_a_pod(expected: Sequence[Expectation], report: str) -> Findings | None:
    """Returns None if the pod has not reported on these expectations."""
    if not expected:
        # The pods of an earlier release report nothing but a flaw.
        return Findings(flaw=report)
    parts = _REPORT.fullmatch(report)
    if not parts or len(parts[1]) != len(expected):
        return None
    findings = _findings(expected, [digit == "1" for digit in parts[1]], parts[3])
    return findings._replace(flaw=parts[2] or findings.flaw)


def _findings(expected: Sequence[Expectation], is_met: Sequence[bool], index_folder: str) -> Findings:
    met = [each for each, is_there in zip(expected, is_met, strict=True) if is_there]
    unmet = [each for each in expected if each not in met and each.is_reported]
    flaws = [_with_folder(each.words, index_folder) for each in unmet if each.need in (Need.FILES, Need.APP)]
    indexes = [f"{each.words}, so / answers 404. {_ADVICE}" for each in unmet if each.need is Need.INDEX]
    missing = [_with_folder(words, index_folder) for words in indexes[:1]]
    missing += [f"{each.words}." for each in unmet if each.need in (Need.ERROR_PAGE, Need.ABSENCE)]
    return Findings(
        flaws[0] if flaws else "",
        tuple(each.host for each in met if each.need in (Need.APP, Need.INDEX)),
        "" if flaws else " ".join(missing),
        index_folder,
    )


def _with_folder(words: str, folder: str) -> str:
    """check-content.sh words it the same."""
    return f"{words.removesuffix('.')}. There is an index.html in {folder}." if folder else words
