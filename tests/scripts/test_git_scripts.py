"""What a pod fetches from git: LFS files, submodules, and the commits of a ref that it follows."""

import itertools

import pytest

from tests.certificates import Authority
from tests.git_server import Repository
from tests.scripts.git_pods import GitPod
from tests.servers import BASIC, LOGIN

HOST = "127.0.0.1"
PICTURE = bytes(range(256)) * 20
AS_TEXT = PICTURE.decode("latin-1")


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "server")


@pytest.fixture
def url(repository):
    with repository.over_http(HOST) as address:
        yield address


@pytest.fixture
def pod(tmp_path):
    numbers = itertools.count()

    def make(url, path="public", **options):
        git = {"url": url, "path": path, "pinCommits": "commit" in options}
        return GitPod(tmp_path / f"pod-{next(numbers)}", git, **options)

    return make


@pytest.fixture
def tls(tmp_path):
    """The arguments of a server that wants the login, and the Secret that has it."""
    authority = Authority()
    return (HOST, authority.write(tmp_path, HOST)), {**LOGIN, "ca.crt": authority.pem}


@pytest.mark.parametrize("attributes", ["", "*.png filter=lfs diff=lfs merge=lfs -text\n* binary\n"])
def test_lfs_files_are_fetched_whatever_their_names(repository, url, pod, attributes):
    names = ["a.png", "in/a folder/*é.png", "-a,b.png", ":(top)c"]
    quoting = f"Pointers look like this:\n{repository.in_lfs(b'other')}"
    files = {"index.html": "page", "about-lfs.md": quoting, ".gitattributes": attributes}
    commit = repository.commit(files | dict.fromkeys(names, repository.in_lfs(PICTURE)))
    fetching = pod(url, commit=commit)
    assert fetching.clone() == files | dict.fromkeys(names, AS_TEXT)
    assert not (fetching.root / "tmp/repository").exists()


def test_a_missing_lfs_file_refuses_the_commit(repository, url, pod):
    (repository.folder / ".lfsconfig").write_text("[lfs]\nskipdownloaderrors = true\nfetchexclude = *\n")
    repository.commit({"a.png": repository.in_lfs(PICTURE)})
    repository.lfs_objects.clear()
    for path in ("public", ""):
        words = pod(url, path).refusal()
        assert "spec.content.git: the LFS files can't be fetched" in words and "a.png" in words


def test_submodules_are_fetched_within_and_around_the_path(repository, url, pod):
    font, theme = (Repository(repository.folder.parent, name=name) for name in ("font.git", "theme.git"))
    in_font = font.commit({"a.woff": repository.in_lfs(PICTURE)}, links={"out": "/etc/passwd"})
    in_theme = theme.commit({"a.css": "old"}, submodules={"public/font": ("../font.git", in_font)})
    theme.commit({"a.css": "newer than what is asked for"})
    submodules = {
        "public/my theme": (url.replace("site", "theme"), in_theme),
        "public-tools": ("../private.git", in_theme),
    }
    repository.commit({"index.html": "page"}, submodules=submodules)
    of_theme = {"a.css": "old", "font/public/a.woff": AS_TEXT}
    files = {name: text for name, text in pod(url).clone().items() if ".gitmodules" not in name}
    assert files == {"index.html": "page"} | {
        f"my theme/public/{name}": text for name, text in of_theme.items()
    }
    assert pod(url, "public/my theme/public").clone() == of_theme
    assert "has no folder public/my theme/absent" in pod(url, "public/my theme/absent").refusal()
    assert "the submodule public-tools can't be fetched" in pod(url, "").refusal()


def test_a_submodule_on_the_pods_own_disk_is_refused(repository, url, pod):
    first = repository.commit({"index.html": "page"})
    repository.commit({"index.html": "page"}, submodules={"public/again": (str(repository.folder), first)})
    assert "transport 'file' not allowed" in pod(url).refusal()


def test_the_login_reaches_the_repositorys_own_submodules_and_lfs_files(repository, pod, tls):
    server, login = tls
    theme = Repository(repository.folder.parent, name="theme.git")
    submodules = {"public/theme": ("../theme.git", theme.commit({"a.css": "a"}))}
    repository.commit({"a.png": repository.in_lfs(PICTURE)}, submodules=submodules)
    with repository.over_http(*server) as url:
        assert pod(url, login=login).clone() == {"a.png": AS_TEXT, "theme/public/a.css": "a"}


@pytest.mark.parametrize("way", ["submodule", "lfsconfig", "lfs storage"])
def test_the_login_reaches_no_other_server(tmp_path, repository, pod, tls, way):
    server, login = tls
    other = Repository(tmp_path / "other")
    other.lfs_objects = repository.lfs_objects
    in_other = other.commit({"a.css": "a"})
    with repository.over_http(*server) as url, other.over_http(*server) as other_url:
        if way == "lfsconfig":
            (repository.folder / ".lfsconfig").write_text(f"[lfs]\nurl = {other_url}/info/lfs\n")
        repository.lfs_storage = other_url.removesuffix("/site.git") if way == "lfs storage" else None
        submodules = {"public/theme": (other_url, in_other)} if way == "submodule" else {}
        repository.commit({"a.png": repository.in_lfs(PICTURE)}, submodules=submodules)
        assert "can't be fetched" in pod(url, login=login).refusal()
    assert BASIC in repository.requests
    assert set(other.requests) == {None}


def test_the_ssh_key_is_for_the_repositorys_own_host(repository, pod):
    first = repository.commit({"index.html": "page"})
    with repository.over_ssh(HOST) as (url, login):
        by_another_name = url.replace(HOST, "localhost")
        login["known_hosts"] += "\n" + login["known_hosts"].replace(HOST, "localhost")
        repository.commit({}, submodules={"public/own": (url, first)})
        assert pod(url, login=login).clone() == {"own/public/index.html": "page"}
        repository.commit({}, submodules={"public/other": (by_another_name, first)})
        assert "Permission denied" in pod(url, login=login).refusal()


@pytest.mark.parametrize("in_place", [False, True])
def test_a_followed_ref_keeps_its_files_while_its_commit_is_wrong(repository, url, pod, in_place):
    good = {"index.html": "good"}
    repository.commit(good)
    wrong_ones = {
        "has no folder public": {},
        "has no files": {".gitkeep": ""},
        "There is an index.html in dist": {"dist/index.html": "nested"},
        "LFS files can't be fetched": good | {"a.png": repository.in_lfs(PICTURE)},
    }
    repository.lfs_objects.clear()
    with pod(url, rollout={"inPlace": in_place}) as following:
        for words, files in wrong_ones.items():
            repository.commit(files)
            for _ in range(2):
                assert words in following.follow()
                assert following.files == good
        repository.in_lfs(PICTURE)
        assert "Serving commit" in following.follow()
        assert following.files == good | {"a.png": AS_TEXT}
        assert len(list(following.root.glob("content/tree-*"))) == 2


@pytest.mark.parametrize(("first", "content"), [("index.html", {"allowNoIndex": True}), ("a.txt", {})])
def test_a_followed_ref_needs_no_index_that_it_may_lose_or_never_had(repository, url, pod, first, content):
    repository.commit({first: "a"})
    with pod(url, content=content) as following:
        repository.commit({"b.txt": "b"})
        following.follow()
        assert following.files == {"b.txt": "b"}


def test_a_followed_ref_recovers_from_stale_locks(repository, url, pod):
    repository.commit({"index.html": "one"})
    with pod(url) as following:
        for name in (
            "repository/shallow",
            "repository/refs/site",
            "repository/index",
            "repository/config",
            ".gitconfig",
        ):
            (following.root / f"tmp/{name}.lock").touch()
        repository.commit({"index.html": "two"})
        following.follow()
        assert following.files == {"index.html": "two"}


def test_a_followed_ref_takes_a_change_of_gitmodules_alone(repository, url, pod):
    first = repository.commit({"index.html": "inner"})
    repository.commit({"index.html": "page"}, submodules={"public/sub": (url, first)})

    def set_update(value):
        repository.git("config", "--file=.gitmodules", "submodule.of public/sub.update", value)
        repository.git("commit", "--message", "Change it", ".gitmodules")

    set_update("none")
    with pod(url) as following:
        assert following.files == {"index.html": "page"}
        set_update("checkout")
        following.follow()
        assert following.files == {"index.html": "page", "sub/public/index.html": "inner"}
