"""How a pod gets `content.archive` from a real server, and who sees its login."""

import threading

import pytest

from tests.archives import body, checksum, download_server, status, tar_gz
from tests.certificates import Authority
from tests.harness.network import free_port
from tests.servers import BASIC, LOGIN

FILES = {"index.html": "home"}
PACKED = tar_gz(FILES)
TOKEN, BEARER = {"token": "t0ken"}, "Bearer t0ken"
MIB = 2**20


@pytest.fixture
def authority():
    return Authority()


@pytest.fixture
def secure(authority, tmp_path):
    with download_server("127.0.0.1", authority.write(tmp_path, "127.0.0.1")) as server:
        yield server


def answered_by(server, answer):
    server.answers["/site"] = answer
    return {"url": f"{server.url}/site", "sha256": checksum(PACKED)}


def redirected(server, location, code=302):
    return answered_by(server, status(code, Location=location))


def cut_short(request):
    status(200, Content_Length=len(PACKED))(request)
    request.wfile.write(PACKED[:20])


def test_the_checksum_is_compared_before_anything_is_unpacked(archive_pod, downloads):
    unsafe = tar_gz({"../outside": "a"})
    refusal = archive_pod.refusal(downloads.offer(unsafe) | {"sha256": checksum(PACKED)})
    assert refusal == f"spec.content.archive.sha256: the download has the checksum {checksum(unsafe)}"


def test_a_checksum_may_be_in_capitals(archive_pod, downloads):
    assert archive_pod.fetch(downloads.offer(PACKED) | {"sha256": checksum(PACKED).upper()}) == FILES


def test_a_web_page_in_its_place_is_told(archive_pod, downloads):
    assert "may lead to a web page" in archive_pod.refusal(answered_by(downloads, body(b"<h1>Sign in</h1>")))


def test_the_address_and_the_folder_stay_text(archive_pod, downloads):
    path, folder = "/$(HOME)/`id`;'\"%20{{a}}?b=$$&c=*", "-$(HOME) $$ `id` 'é' *"
    archive = downloads.offer(tar_gz({f"{folder}/index.html": "home"}), path) | {"path": folder}
    assert (archive_pod.fetch(archive), downloads.requests) == (FILES, [(path, None)])


@pytest.mark.parametrize(
    ("login", "header"),
    [(LOGIN, BASIC), (TOKEN, BEARER), ({"token": "t0ken\r\n"}, BEARER), (LOGIN | TOKEN, BEARER), ({}, None)],
    ids=["password", "token", "line-break", "both", "only-a-ca"],
)
def test_a_login_and_a_private_ca(archive_pod, secure, authority, login, header):
    assert archive_pod.fetch(secure.offer(PACKED, "/site"), login | {"ca.crt": authority.pem}) == FILES
    assert secure.requests == [("/site", header)]


def test_a_server_that_is_not_trusted_gets_no_login(archive_pod, secure, authority):
    archive = secure.offer(PACKED)
    by_another_name = archive | {"url": archive["url"].replace("127.0.0.1", "localhost")}
    assert "certificate of 127.0.0.1 is not trusted" in archive_pod.refusal(archive, TOKEN)
    assert "is not trusted" in archive_pod.refusal(archive, TOKEN | {"ca.crt": Authority().pem})
    assert "Hostname mismatch" in archive_pod.refusal(by_another_name, TOKEN | {"ca.crt": authority.pem})
    assert secure.requests == []


def test_http_at_an_https_address_is_told(archive_pod, downloads):
    archive = downloads.offer(PACKED)
    refusal = archive_pod.refusal(archive | {"url": archive["url"].replace("http:", "https:")})
    assert refusal.startswith("spec.content.archive.url: the connection to 127.0.0.1 fails: [SSL")


@pytest.mark.parametrize(
    ("login", "words"),
    [
        (None, "127.0.0.1 answers 401, and there is no login to give it"),
        (LOGIN, "127.0.0.1 answers 401 to this login"),
        ({"token": "a\r\nX-More: b"}, "token must be one word of ASCII"),
        ({"ca.crt": "nonsense"}, "ca.crt holds no certificate in PEM"),
        ({"ca.crt": ""}, "ca.crt holds no certificate in PEM"),
    ],
)
def test_a_wrong_login_names_the_field(archive_pod, downloads, login, words):
    downloads.authorization = BEARER
    assert archive_pod.refusal(downloads.offer(PACKED), login) == f"spec.content.archive.secretName: {words}"


@pytest.mark.parametrize("code", [301, 302, 303, 307, 308])
def test_a_login_follows_a_redirect_within_its_origin(archive_pod, downloads, code):
    downloads.offer(PACKED, "/moved")
    assert archive_pod.fetch(redirected(downloads, "moved", code), TOKEN) == FILES
    assert downloads.requests == [("/site", BEARER), ("/moved", BEARER)]


@pytest.mark.parametrize(("login", "header"), [(LOGIN, BASIC), (TOKEN, BEARER)], ids=["password", "token"])
@pytest.mark.parametrize("other", ["host", "port", "scheme"])
def test_a_login_is_not_sent_to_another_origin(
    archive_pod, downloads, secure, authority, other, login, header
):
    with download_server("127.0.0.1") as neighbour:
        target = {"host": downloads, "port": neighbour, "scheme": secure}[other]
        origin = target.url.replace("127.0.0.1", "localhost") if other == "host" else target.url
        target.answers["/first"] = status(302, Location="/second")
        target.offer(PACKED, "/second")
        archive = redirected(downloads, f"{origin}/first")
        assert archive_pod.fetch(archive, login | {"ca.crt": authority.pem}) == FILES
    assert downloads.requests[0] == ("/site", header)
    assert target.requests[-2:] == [("/first", None), ("/second", None)]


def test_another_origin_that_wants_the_login_does_not_get_it(archive_pod, downloads):
    with download_server("127.0.0.1") as other:
        other.authorization = BEARER
        refusal = archive_pod.refusal(redirected(downloads, other.offer(PACKED, "/a")["url"]), TOKEN)
    assert "answers 401 after a redirect, which a login does not follow" in refusal
    assert other.requests == [("/a", None)]


def test_https_does_not_lead_to_http(archive_pod, downloads, secure, authority):
    archive = redirected(secure, downloads.offer(PACKED)["url"])
    assert "redirects from https to http" in archive_pod.refusal(archive, {"ca.crt": authority.pem})
    assert downloads.requests == []


def test_a_redirect_does_not_lead_to_a_file(archive_pod, downloads, tmp_path):
    (file := tmp_path / "site.tar.gz").write_bytes(PACKED)
    assert "no plain http or https address" in archive_pod.refusal(redirected(downloads, file.as_uri()))


@pytest.mark.parametrize(
    ("location", "words"),
    [("/site", "more than 10 redirects"), ("", "no plain http"), ("http://127.0.0.1:port/", "malformed")],
)
def test_a_redirect_that_leads_nowhere(archive_pod, downloads, location, words):
    assert words in archive_pod.refusal(redirected(downloads, location))


def test_a_missing_archive_is_asked_for_once_and_its_signature_is_not_told(archive_pod, downloads):
    archive = {"url": f"{downloads.url}/site?signature=private", "sha256": checksum(PACKED)}
    assert archive_pod.refusal(archive) == "spec.content.archive.url: 127.0.0.1 answers 404"
    assert len(downloads.requests) == 1


def test_passing_faults_are_tried_again(archive_pod, downloads):
    answers = iter([status(503), cut_short, lambda request: None, body(PACKED)])
    assert archive_pod.fetch(answered_by(downloads, lambda request: next(answers)(request))) == FILES


@pytest.mark.parametrize(
    ("answer", "words"), [(status(429), "answers 429"), (cut_short, "gives no complete HTTP answer")]
)
def test_the_fourth_fault_is_the_last(archive_pod, downloads, answer, words):
    assert f"{words}, in the last of 4 tries" in archive_pod.refusal(answered_by(downloads, answer))
    assert len(downloads.requests) == 4


def test_a_server_that_is_down(archive_pod):
    archive = {"url": f"http://127.0.0.1:{free_port()}/site", "sha256": checksum(PACKED)}
    assert "the connection to 127.0.0.1 fails: Connection refused" in archive_pod.refusal(archive)


@pytest.mark.parametrize(
    ("limit", "words"),
    [({"SILENCE_SECONDS": 0.1}, "is silent for 0.1 seconds"), ({"MAX_SECONDS": 1}, "more than 1 seconds")],
)
def test_a_server_that_hangs_is_given_up(archive_pod, downloads, limit, words):
    archive_pod.shortened |= limit
    released = threading.Event()
    try:
        assert words in archive_pod.refusal(answered_by(downloads, lambda request: released.wait()))
    finally:
        released.set()


def without_end(request):
    status(200)(request)
    for _ in range(600):
        request.wfile.write(bytes(MIB))


@pytest.mark.parametrize(
    "answer", [status(200, Content_Length=512 * MIB + 1), without_end], ids=["announced", "unannounced"]
)
def test_a_download_past_the_limit(archive_pod, downloads, answer):
    refusal = archive_pod.refusal(answered_by(downloads, answer))
    assert refusal == "spec.content.archive.url: the download is past the limit of 512 MiB"


def test_an_archive_that_only_lends_its_assets_may_be_gone(archive_pod, downloads):
    done = archive_pod.start(answered_by(downloads, status(404)), more_arguments=["optional"])
    assert (done.returncode, "answers 404" in done.stderr) == (0, True)
    assert list(archive_pod.content.iterdir()) == []
