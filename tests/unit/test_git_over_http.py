"""Looking up a ref over HTTP. tests/api/test_git_lookup.py has the slower cases."""

import pytest

from nginx_installer.clients.git import lookup, protocol
from tests.certificates import Authority
from tests.git_lookups import ADVERTISEMENT, HOST, answering, commit_of, failure_of, redirect_to
from tests.git_server import Repository
from tests.servers import BASIC, LOGIN, PASSWORD


@pytest.fixture
def repository(tmp_path):
    repository = Repository(tmp_path)
    repository.head = repository.commit({"index.html": "page"})
    return repository


def test_a_login_and_a_private_authority(repository, tmp_path, monkeypatch):
    authority = Authority()
    trust = {"ca.crt": authority.pem}
    (tmp_path / "netrc").write_text(f"default login ann password {PASSWORD}")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with repository.over_http(HOST, authority.write(tmp_path, HOST)) as url:
        assert commit_of(url, login={**LOGIN, **trust, "password": f"{PASSWORD}\n"}) == repository.head
        assert repository.requests == [None, BASIC, BASIC]
        assert "wants a username and password" in failure_of(url, login=trust)
        assert "refuses the login" in failure_of(url, login={**LOGIN, **trust, "password": "old"})
        assert "is not trusted" in failure_of(url, login={**LOGIN, "ca.crt": Authority().pem})
        assert "ca.crt is not a certificate" in failure_of(url, login={"ca.crt": "text"})
    assert "connection refused" in failure_of(url, login=trust)


def test_a_redirect_is_followed_to_allowed_hosts_only(repository):
    with repository.over_http(HOST) as url, answering(redirect_to(url)) as front:
        refusal = failure_of(f"{front.url}/a", allowed=[f"{HOST}:{front.server_port}"])
        assert refusal.startswith("SourceNotAllowed") and not repository.requests
        assert commit_of(f"{front.url}/a", allowed=[HOST]) == repository.head


def test_a_login_does_not_follow_a_redirect_to_another_server(repository, tmp_path):
    def after_the_login(request):
        return redirect_to(url)(request) if request.headers["Authorization"] == BASIC else (401, {}, b"")

    authority = Authority()
    tls = authority.write(tmp_path, HOST)
    with repository.over_http(HOST, tls) as url, answering(after_the_login, tls) as front:
        assert "is not given ours" in failure_of(f"{front.url}/a", login={**LOGIN, "ca.crt": authority.pem})
    assert repository.requests == [None]


def test_what_a_server_says_is_never_quoted():
    said = PASSWORD.encode()
    answers = {
        "answers HTTP 500": (500, {}, said),
        "not that of a git repository": (200, ADVERTISEMENT, protocol.packet(said)),
        "no such repository": (200, ADVERTISEMENT, protocol.packet(b"ERR " + said)),
        "broke off": (200, ADVERTISEMENT, protocol.packet(b"a" * 40 + b" HEAD\n")),
        "is not HTTP": (200, {"Content-Length": PASSWORD}, b""),
        "something that is no repository": (302, {"Location": f"/sign-in?{PASSWORD}"}, b""),
        "more than 5 redirects": redirect_to(f"/{PASSWORD}")(None),
    }
    with answering(lambda request: answers[words]) as server:
        for words in answers:
            failure = failure_of(f"{server.url}/a")
            assert words in failure and PASSWORD not in failure


def test_a_silent_server_is_given_up(repository, monkeypatch):
    monkeypatch.setattr(lookup, "MAX_SECONDS", 0.05)
    repository.answering.clear()
    with repository.over_http(HOST) as url:
        assert "gave no answer" in failure_of(url)
        repository.answering.set()
