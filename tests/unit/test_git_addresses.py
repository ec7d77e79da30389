"""How a repository's address is read, and held to the allowed hosts."""

import pytest

from nginx_installer.clients.git import addresses, lookup
from nginx_installer.spec.causes import NotReady
from tests.commands import cli


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("https://Git.Example/a%20b.git", ("https", "", "git.example", 443, "/a%20b.git")),
        ("http://[fd00:0::1]:8080/a", ("http", "", "fd00::1", 8080, "/a")),
        ("git://git.example/~ann/a%20b", ("git", "", "git.example", 9418, "~ann/a b")),
        ("ssh://git@git.example:2222/a.git", ("ssh", "git", "git.example", 2222, "/a.git")),
        ("ssh://ann@mail.example@git.example/a", ("ssh", "ann@mail.example", "git.example", 22, "/a")),
        ("git@git.example:team/a%20b.git", ("ssh", "git", "git.example", 22, "team/a%20b.git")),
        ("git@git.example:2222/a", ("ssh", "git", "git.example", 22, "2222/a")),
        ("git@git.example:x@other.example:a", ("ssh", "git", "git.example", 22, "x@other.example:a")),
    ],
)
def test_an_address_is_read_as_git_reads_it(url, parts):
    assert addresses.parse(url) == parts


@pytest.mark.parametrize(
    "url",
    [
        "https://git.example@other.example/a",
        "https://git.example\\.other.example/a",
        "https://other.example#.git.example/a",
        "https://other.example?.git.example/a",
        "https://git%2eexample/a",
        "https://g\u0131t.example/a",
        "https://git..example/a",
        "https://git.example:65536/a",
        "https://git.example:0/a",
        "https://[1.2]/a",
        "ssh://other.example%2f@git.example/a",
        "ssh://git@git.example/a@[other.example]/a",
        "ssh://git@-oProxyCommand=x/a",
        "git://git.example/a%00host=other.example",
        "git@git.example:--help",
        "file:///etc",
    ],
)
def test_an_address_that_could_be_misread_is_refused(url):
    with pytest.raises(ValueError):
        addresses.parse(url)


@pytest.mark.parametrize(
    ("entry", "inside", "outside"),
    [
        ("Git.Example", "https://GIT.example:8443/a", "https://git.example.other.example/a"),
        ("git.example", "git@git.example:a", "ssh://git.example@other.example/a"),
        ("git.example", "git://git.example/a", "https://my.git.example/a"),
        ("git.example:443", "https://git.example/a", "http://git.example/a"),
        ("git.example:2222", "ssh://git@git.example:2222/a", "git@git.example:2222/a"),
        ("[fd00::1]", "http://[FD00:0::1]/a", "http://[fd00::2]/a"),
    ],
)
def test_what_an_allowed_host_covers(entry, inside, outside):
    addresses.check_allowed(addresses.parse(inside), ["first.example", entry])
    with pytest.raises(NotReady, match="--allowed-git-host"):
        addresses.check_allowed(addresses.parse(outside), ["first.example", entry])


def test_the_flag_takes_no_address(tmp_path):
    done = cli("run", "--kubeconfig", tmp_path / "none", "--allowed-git-host", "https://git.example")
    assert "is not like example.com" in done.stderr


def test_only_a_full_hash_is_a_commit():
    refs = ["A" * 40, "b" * 64, "c" * 39, "d" * 41, "g" * 40]
    assert list(map(lookup.as_commit, refs)) == ["a" * 40, "b" * 64, None, None, None]
