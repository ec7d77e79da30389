"""What is served: `spec.content`."""

from typing import Annotated

from nginx_installer.spec.model.common import (
    NOT_A_RELATIVE_PATH,
    DataKey,
    DefaultImage,
    Duration,
    ImageReference,
    ObjectName,
    RelativePath,
    Resources,
    SecretName,
    seconds,
)
from nginx_installer.spec.schema import UNIQUE, Part, RefersTo, Rule, Schema, matches, unique_by


class KeyToPath(Part, frozen=True):
    key: DataKey
    """The key."""
    path: RelativePath
    """The file's relative path."""


class ConfigMapFiles(Part, frozen=True):
    name: Annotated[ObjectName, RefersTo("ConfigMap")]
    """Name of the ConfigMap."""
    items: Annotated[tuple[KeyToPath, ...], Schema(maxItems=1000), unique_by("path")] = ()
    """Which keys become which files. Left out, each key is a file of that name."""


class Claim(Part, frozen=True):
    claim_name: Annotated[ObjectName, RefersTo("PersistentVolumeClaim")]
    """Name of the claim."""
    sub_path: RelativePath | None = None
    """The folder in it to serve."""


class ContentImage(Part, frozen=True):
    reference: ImageReference
    """The image."""
    path: Annotated[str, Schema(maxLength=255, pattern="^/[^[:cntrl:]]+$")] = "/usr/share/nginx/html"
    """The folder in it to serve."""
    copy_with: ImageReference | None = None
    """For an image with no `cp`, an image with a static BusyBox that lends it one, such as Docker Hub's
    `library/busybox:musl`."""


_ArchiveUrl = Annotated[
    str,
    Schema(maxLength=2048),
    matches(
        r"^https?://[A-Za-z0-9\[][^@/?# ]*/[[:graph:]]*$",
        "must be an http or https address, with any login in secretName",
    ),
]
_ArchiveSha256 = Annotated[
    str, Schema(maxLength=64), matches("^[0-9a-fA-F]{64}$", "must be the 64 characters that sha256sum prints")
]


class Archive(Part, frozen=True):
    url: _ArchiveUrl
    """Address of the archive."""
    sha256: _ArchiveSha256
    """The archive's checksum, so that every pod gets the same files."""
    path: RelativePath = ""
    """The folder in the archive to serve."""
    secret_name: SecretName | None = None
    """A Secret with `username` and `password` or with `token`, and `ca.crt` for a private CA."""
    image: DefaultImage = "docker.io/library/python:3.13-slim"
    """An image with Python 3.12 or later. Defaults to Docker Hub's `library/python:3.13-slim`."""
    resources: Resources | None = None
    """Requests and limits of the container that downloads."""


_GitUrl = Annotated[
    str,
    Schema(maxLength=512),
    matches(
        r"^((https?|git)://[A-Za-z0-9\[][^@/ ]*/|ssh://[A-Za-z0-9_][^/ ]*/|"
        r"[A-Za-z0-9_][-\w.]*@[A-Za-z0-9][-\w.]*:)[[:graph:]]+$",
        "must be an http, https, git or ssh address, with any login in secretName",
    ),
]
_GitRef = Annotated[str, Schema(maxLength=255, pattern=r"^[^-+:*?\[\\^~ [:cntrl:]][^:*?\[\\^~ [:cntrl:]]*$")]


class Git(Part, frozen=True):
    url: _GitUrl
    """Address of the repository."""
    ref: _GitRef = "HEAD"
    """A branch, a tag or a full commit hash."""
    path: RelativePath = ""
    """The folder in the repository to serve."""
    secret_name: SecretName | None = None
    """A Secret with `username` and `password`, `ca.crt`, or `ssh-privatekey` and `known_hosts`."""
    interval: Duration = "60s"
    """How often the ref is fetched."""
    image: DefaultImage = "docker.io/alpine/git:v2.49.1"
    """An image with git and a shell. Defaults to Docker Hub's `alpine/git:v2.49.1`."""
    resources: Resources | None = None
    """Requests and limits of the git containers."""
    pin_commits: bool = True
    """The operator follows the ref, and each commit is a revision. With `false` and no `assets`, each pod
    follows the ref by itself."""

    @property
    def seconds(self) -> int:
        return int(seconds(self.interval))


_Files = Annotated[
    dict[str, str],
    Schema(maxProperties=1000),
    Rule(
        f"self.all(path, !path.matches('{NOT_A_RELATIVE_PATH}'))",
        "a file's path must be relative, with no empty, '.' or '..' segment",
    ),
]


class Sources(Part, frozen=True):
    """Where the files come from. At most one is set."""

    files: _Files | None = None
    """Text files by path, such as `css/site.css`. Together at most 1 MiB."""
    config_map: ConfigMapFiles | None = None
    """Files from a ConfigMap, binary data included."""
    persistent_volume_claim: Claim | None = None
    """Files from a claim, mounted read-only."""
    image: ContentImage | None = None
    """Files copied out of another image, which must have `cp` unless `copyWith` is set."""
    archive: Archive | None = None
    """Files from a `.tar.gz` or `.zip` that each pod downloads when it starts."""
    git: Git | None = None
    """Files from a git repository, with its submodules and LFS files."""


SOURCES = Sources.__struct_encode_fields__
NUMBER_OF_SOURCES = f"[{', '.join(f'has(self.{name})' for name in SOURCES)}].filter(given, given).size()"


_Assets = Annotated[
    tuple[
        Annotated[
            str,
            Schema(maxLength=255),
            matches(
                "^(/[^/.*[:cntrl:]][^/*[:cntrl:]]*)+/?$",
                "must be a folder such as /assets, with no '*' and no name that is empty or starts with '.'",
            ),
        ],
        ...,
    ],
    Schema(maxItems=16),
    UNIQUE,
]
_Types = Annotated[
    dict[
        str,
        Annotated[
            str,
            Schema(
                maxLength=200,
                pattern="^[A-Za-z0-9][-A-Za-z0-9!#&^_.+]*/[A-Za-z0-9][-A-Za-z0-9!#&^_.+]*(; "
                "?[-A-Za-z0-9]+=[-A-Za-z0-9_.+]+)*$",
            ),
        ],
    ],
    Schema(maxProperties=200),
    Rule(
        "self.all(key, key.matches('^[-A-Za-z0-9_+]{1,32}$'))",
        "a key is the part of a file's name after its last dot, such as gmi, of at most 32 characters",
    ),
]


class Content(Sources, frozen=True):
    assets: _Assets = ()
    """Prefixes of files whose names change with their content. They are cached for a year, and the previous
    revision's stay available."""
    spa: bool = False
    """Answers unknown pages with `index.html`, for a single-page app. A missing script, style, image or font
    is 404."""
    clean_urls: bool = False
    """Serves `/about` from `about.html`."""
    types: _Types = {}
    """Media types by extension, such as `gmi: text/gemini`. They add to the built-in ones, and win over
    them."""
    allow_no_index: bool = False
    """Lets content go out that has lost its `index.html`, and does not report a missing one."""
    rules: bool = False
    """Obeys the files `_redirects` and `_headers` at the content's top, in Netlify's dialect."""

    validations = (
        Rule(
            "!self.rules || !(has(self.persistentVolumeClaim) || (has(self.git) && "
            "!self.git.pinCommits && !has(self.assets)))",
            "needs files that can't change under a pod, so no claim, and git only with pinCommits",
            field="rules",
        ),
        Rule(
            f"{NUMBER_OF_SOURCES} <= 1", f"only one of {', '.join(SOURCES[:-1])} and {SOURCES[-1]} may be set"
        ),
    )

    @property
    def pins_commits(self) -> bool:
        """Pods that follow a ref by themselves can't have each other's assets in time."""
        return self.git is not None and (self.git.pin_commits or bool(self.assets))

    @property
    def login_secret(self) -> str:
        """The Secret with which the files are fetched, or empty."""
        source = self.archive or self.git
        return (source and source.secret_name) or ""
