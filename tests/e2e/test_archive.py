"""Content from an archive on a real server."""

import pytest
import requests

from tests.archives import checksum, download_server, tar_gz, zipped
from tests.certificates import Authority
from tests.harness.archive import Link
from tests.sites import EXPOSED, degraded, expose, get, not_ready, secret, serves, serving, site

pytestmark = pytest.mark.usefixtures("python_image")


@pytest.mark.parametrize("more", [{}, {"assets": ["/assets"]}], ids=["plain", "assets"])
def test_the_old_revision_serves_while_an_archive_is_refused(ns, more):
    with download_server(ns.cluster.host_ip) as downloads:
        first = downloads.offer(tar_gz({"$(HOME) site/index.html": "one", "notes.txt": "private"}))
        before = serving(expose(ns, content={"archive": first | {"path": "$(HOME) site"}, **more}))
        serves(ns, "one")
        assert get(ns, "/notes.txt").status_code == 404

        second = downloads.offer(zipped({"index.html": "two"}))
        mistaken = second | {"sha256": checksum(b"another file")}
        leaving = downloads.offer(tar_gz({"index.html": Link("../a")}))
        for archive, words in (
            (mistaken, f"spec.content.archive.sha256: the download has the checksum {second['sha256']}"),
            (leaving, "the link 'index.html' to '../a' leaves the served folder"),
        ):
            ns.apply(site(service=EXPOSED, content={"archive": archive, **more}))
            assert serving(not_ready(ns, "ContainerFailed", words)) == before
            assert get(ns).text == "one"

        expose(ns, content={"archive": second, **more})
        serves(ns, "two")


def test_a_private_archive_with_tls_in_place_and_kept_assets_on_an_old_nginx(ns, old_nginx, tmp_path):
    authority, host = Authority(), ns.cluster.host_ip
    ns.apply(secret("download", {"token": "let-me-in", "ca.crt": authority.pem}))
    ns.apply(secret("cert", authority.issue(ns.cluster.node_ip)))
    spec = {
        "image": old_nginx,
        "tls": {"certificates": [{"secretName": "cert"}]},
        "rollout": {"inPlace": True},
    }
    with download_server(host, authority.write(tmp_path, host)) as downloads:
        downloads.authorization = "Bearer let-me-in"
        for version in ("one", "two"):
            archive = downloads.offer(tar_gz({"index.html": version, f"assets/{version}.js": version}))
            content = {"archive": archive | {"secretName": "download"}, "assets": ["/assets"]}
            port = expose(ns, content=content, **spec)["status"]["httpsNodePort"]
            serves(ns, version)
    for path, text in {"/": "two", "/assets/one.js": "one", "/assets/two.js": "two"}.items():
        url = f"https://{ns.cluster.node_ip}:{port}{path}"
        assert requests.get(url, verify=tmp_path / "ca.crt", timeout=10).text == text


def test_an_archive_with_one_top_folder_does_not_replace_a_site(ns):
    with download_server(ns.cluster.host_ip) as downloads:
        expose(ns, content={"archive": downloads.offer(zipped({"/": "", "index.html": "good"}))})
        nested = downloads.offer(zipped({"site-1.2/index.html": "nested"}))
        ns.apply(site(service=EXPOSED, content={"archive": nested}))
        not_ready(ns, "ContainerFailed", "There is an index.html in site-1.2")
        assert get(ns).text == "good"

        signed = downloads.offer(zipped({"site-1.2/index.html": "nested"}), "/a.zip?X-Amz-Expires=60")
        ns.apply(site(service=EXPOSED, content={"archive": signed, "allowNoIndex": True}))
        degraded(ns, "ArchiveAddressExpires", "spec.content.archive.url")
        assert (get(ns).status_code, get(ns, "/site-1.2/").text) == (404, "nested")
