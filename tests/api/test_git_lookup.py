"""Looking up a ref on each kind of server. These need no cluster, but are too slow for `make check`."""

import json
import os
import sys
from contextlib import contextmanager

import asyncssh
import pytest

from nginx_installer.clients.git import protocol
from tests.certificates import Authority
from tests.git_lookups import ADVERTISEMENT, HOST, answering, commit_of, failure_of, redirect_to
from tests.git_server import Repository
from tests.harness import ROOT
from tests.harness.shell import run


@contextmanager
def served(repository, way):
    """Yields its address and a login."""
    with getattr(repository, f"over_{way}")(HOST) as given:
        yield given if way == "ssh" else (given, {})


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
@pytest.mark.parametrize(("way", "version"), [("http", 2), ("http", 0), ("ssh", 2), ("ssh", 0), ("git", 2)])
def test_a_ref_means_what_it_does_to_git_fetch(tmp_path, way, version, object_format):
    repository = Repository(tmp_path, object_format)
    repository.speaks_version_2 = version == 2
    (tmp_path / "clone").mkdir()
    clone = Repository(tmp_path / "clone", object_format)
    with served(repository, way) as (url, login):
        assert "spec.content.git.ref: the repository has no branch or tag HEAD" in failure_of(
            url, login=login
        )
        names = "tags/both heads/both all tags/all heads/main-2 heads/é pull/1/head remotes/origin/HEAD"
        for name in names.split():
            repository.git("update-ref", f"refs/{name}", repository.commit({"index.html": name}))
        repository.git("tag", "--annotate", "--message", "One", "v1", "HEAD~1")
        repository.git("tag", "--annotate", "--message", "A tag of a tag", "v2", "v1")
        repository.commit({"index.html": "last"})
        refs = "HEAD @ main both heads/both refs/heads/both all é pull/1/head origin v1 refs/tags/v2"
        for ref in refs.split():
            clone.git("fetch", "--no-tags", repository.folder, f"+{ref}:refs/site")
            assert commit_of(url, ref, login) == clone.git("rev-parse", "refs/site^{commit}"), ref
        assert "has no branch or tag mai" in failure_of(url, "mai", login)


@pytest.mark.parametrize(("way", "words"), [("http", "not that of a git"), ("git", "no such repository")])
def test_a_repository_that_does_not_exist(tmp_path, way, words):
    with served(Repository(tmp_path), way) as (url, _):
        assert words in failure_of(url.replace("site.git", "other.git"))


def test_ssh_takes_its_keys_from_the_secret_alone(tmp_path, monkeypatch):
    repository, stranger = Repository(tmp_path), asyncssh.generate_private_key("ssh-ed25519")
    head = repository.commit({"index.html": "page"})
    with repository.over_ssh(HOST) as (url, login):
        (own := tmp_path / ".ssh").mkdir()
        (own / "id_ed25519").write_text(login["ssh-privatekey"] + "\n")
        (own / "known_hosts").write_text(login["known_hosts"])
        (own / "config").write_text("ProxyCommand false\n")
        monkeypatch.setenv("HOME", str(tmp_path))
        assert commit_of(url, login={**login, "known_hosts": f"rubbish\n{login['known_hosts']}"}) == head
        other_host = f"{login['known_hosts'].split()[0]} {stranger.export_public_key().decode()}"
        for key, value, words in [
            ("ssh-privatekey", stranger.export_private_key().decode(), "refuses the key"),
            ("ssh-privatekey", str(own / "id_ed25519"), "is not a private key"),
            ("ssh-privatekey", "a" * 9000, "is larger than 8 KiB"),
            ("known_hosts", other_host, "known_hosts does not have the key"),
            ("known_hosts", "", "known_hosts does not have the key"),
            ("known_hosts", str(own / "known_hosts"), "known_hosts does not have the key"),
        ]:
            assert words in failure_of(url, login={**login, key: value})
        assert "needs a Secret" in failure_of(url)
    assert repository.requests == ["git-upload-pack '/site.git'"]


def test_a_path_stays_one_word_for_the_server(tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"index.html": "page"})
    with repository.over_ssh(HOST) as (url, login):
        commit_of(url + "';a%20$(b)!", login=login)
    assert run("sh", "-c", f"printf '%s|' {repository.requests[0]}").stdout == (
        "git-upload-pack|/site.git';a $(b)!|"
    )


def test_ssh_is_loaded_on_demand_and_starts_no_program(tmp_path):
    script = """if True:
        import asyncio, json, pwd, sys
        import nginx_installer.runtime.process
        from nginx_installer.clients.git import addresses, lookup
        assert "asyncssh" not in sys.modules
        pwd.getpwuid = {}.__getitem__  # as for a pod's user id
        import asyncssh  # which asks ldconfig for optional C libraries
        sys.addaudithook(lambda event, what: event == "subprocess.Popen" and print(what))
        login = {key: value.encode() for key, value in json.loads(sys.argv[2]).items()}
        print(asyncio.run(lookup.commit_of(lookup.Question(addresses.parse(sys.argv[1]), "main", login))))
    """
    repository = Repository(tmp_path)
    head = repository.commit({"index.html": "page"})
    with repository.over_ssh(HOST) as (url, login):
        command = (sys.executable, "-I", "-c", script, url, json.dumps(login))
        assert run(*command, env={"PATH": os.environ["PATH"]}, cwd=ROOT).stdout.strip() == head


@pytest.mark.parametrize(("name_length", "lines"), [(1, protocol.MAX_LINES + 1), (60_000, 140)])
def test_an_answer_has_limits(name_length, lines):
    body = protocol.packet(b"a" * 40 + b" " + b"b" * name_length) * lines + protocol.FLUSH
    with answering(lambda request: (200, ADVERTISEMENT, body)) as server:
        assert "more than 8 MiB or 100,000 lines" in failure_of(f"{server.url}/a")


def test_https_is_not_left_for_http(tmp_path):
    repository, authority = Repository(tmp_path), Authority()
    with (
        repository.over_http(HOST) as url,
        answering(redirect_to(url), authority.write(tmp_path, HOST)) as front,
    ):
        assert "from HTTPS to HTTP" in failure_of(f"{front.url}/a", login={"ca.crt": authority.pem})
        assert "is not trusted" in failure_of(f"{front.url}/a")
    assert not repository.requests


def test_the_operators_proxy_is_used(monkeypatch):
    def as_a_proxy(request):
        asked.append((request.path, request.headers["Proxy-Authorization"]))
        return 200, ADVERTISEMENT, protocol.packet(b"a" * 40 + b" HEAD\0\n") + protocol.FLUSH

    asked = []
    with answering(as_a_proxy) as proxy:
        for name in ("HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, proxy.url.replace("//", "//a:b@"))
        monkeypatch.setenv("NO_PROXY", "other.invalid")
        assert commit_of("http://git.invalid/a.git") == "a" * 40
        assert "the operator's proxy answers HTTP 501" in failure_of("https://git.invalid/a.git")
    assert asked == [("http://git.invalid/a.git/info/refs?service=git-upload-pack", "Basic YTpi")]
