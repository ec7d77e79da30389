"""What a pod serves from a real .tar.gz or .zip, and which ones it refuses."""

import gzip
import io
import os
import tarfile
import unicodedata
import zipfile

import pytest

from tests.archives import HardLink, tar_gz, zipped
from tests.git_server import Repository
from tests.harness.archive import Link
from tests.harness.shell import run

MIB = 2**20
FILES = {"index.html": "home", "docs/été 2026.txt": "안녕", f"{'long' * 50}/-$(id) *.js": "script"}
END_OF_TAR = gzip.compress(bytes(1024))
each_format = pytest.mark.parametrize("pack", [tar_gz, zipped])


@pytest.fixture
def refusal_of(archive_pod, downloads):
    return lambda packed, **fields: archive_pod.refusal(downloads.offer(packed) | fields)


def header(name, **fields):
    """Returns a member's header as a piece of a .tar.gz. Pieces can be joined, and so repeated at no cost."""
    member = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(member, field, value)
    return gzip.compress(member.tobuf(), 1)


@each_format
def test_the_whole_archive_or_one_folder(archive_pod, downloads, pack):
    files = {f"site/dist/{name}": text for name, text in FILES.items()} | {"site/dist-old/a": "other"}
    archive = downloads.offer(pack(files))
    assert archive_pod.fetch(archive) == files
    # In the same volume, as when a container starts again.
    assert archive_pod.fetch(archive | {"path": "site/dist"}) == FILES


@pytest.mark.parametrize("extension", ["tar.gz", "zip"])
def test_a_release_as_git_makes_it(archive_pod, downloads, tmp_path, extension):
    repository, file = Repository(tmp_path), tmp_path / f"release.{extension}"
    repository.commit(FILES, links={"home.html": "index.html"})
    repository.git("archive", "--prefix=shop-3/", f"--output={file}", "HEAD")
    archive = downloads.offer(file.read_bytes()) | {"path": "shop-3/public"}
    assert archive_pod.fetch(archive) == FILES | {"home.html": "home"}


def test_what_tar_makes_of_a_private_folder_is_readable_and_nothing_more(archive_pod, downloads, tmp_path):
    (built := tmp_path / "built").mkdir(mode=0o700)
    (built / "docs").mkdir(mode=0o700)
    (built / "docs/a").write_text("a")
    (built / "docs/a").chmod(0o4700)
    os.link(built / "docs/a", built / "b")
    run("tar", "-czf", tmp_path / "site.tgz", "-C", built, ".", "./b", "./docs/a")
    assert archive_pod.fetch(downloads.offer((tmp_path / "site.tgz").read_bytes())) == {
        "docs/a": "a",
        "b": "a",
    }
    modes = {path.name: path.stat().st_mode & 0o7777 for path in archive_pod.content.rglob("*")}
    assert modes == {"docs": 0o755, "a": 0o644, "b": 0o644}


def test_a_zip_from_windows(archive_pod, downloads):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        member = zipfile.ZipInfo("docs\\index.html")
        member.create_system = 0
        archive.writestr(member, "docs")
    assert archive_pod.fetch(downloads.offer(packed.getvalue())) == {"docs/index.html": "docs"}
    assert "leaves the folder" in archive_pod.refusal(
        downloads.offer(packed.getvalue().replace(b"docs\\", b"..\\a\\"))
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_a_zip_that_does_not_say_how_its_names_are_encoded(archive_pod, downloads, encoding):
    name = "café".encode(encoding)
    packed = zipped({"X" * len(name) + ".html": "a"}).replace(b"X" * len(name) + b".", name + b".")
    assert archive_pod.fetch(downloads.offer(packed)) == {"café.html": "a"}


@each_format
def test_a_missing_folder_is_told_with_what_is_there(refusal_of, pack):
    assert refusal_of(pack({"shop-3/dist/a": "a", "README": "b"}), path="dist") == (
        "spec.content.archive.path: the archive has no folder 'dist'. Its top has 'shop-3/', 'README'"
    )


@each_format
@pytest.mark.parametrize("name", ["../outside", "dist/../../outside", "{pod}/outside"])
def test_a_path_that_leaves_the_folder(refusal_of, archive_pod, pack, name):
    files = {"dist/index.html": "home", name.format(pod=archive_pod.folder): "a"}
    assert refusal_of(pack(files), path="dist").endswith("leaves the folder")


@each_format
@pytest.mark.parametrize(
    "links",
    [
        {"dist/a": Link("/login/token")},
        {"dist/a": Link("../../login")},
        {"dist/a": Link("../private")},
        {"dist/a": Link("../dist/index.html")},
        {"dist/deep/top": Link(".."), "dist/a": Link("deep/top/..")},
        {"dist/a": Link("here/../private"), "dist/here": Link(".")},
    ],
    ids=["absolute", "up", "beside", "out-and-back", "through-an-earlier-link", "through-a-later-link"],
)
def test_a_link_that_leaves_the_folder(refusal_of, pack, links):
    refusal = refusal_of(pack({"dist/index.html": "home", "private": "a", **links}), path="dist")
    target = links["dist/a"].target
    assert refusal == f"spec.content.archive: the link 'dist/a' to '{target}' leaves the served folder"


@pytest.mark.parametrize("target", ["private", "../config/start.sh", "/dist/index.html"])
def test_a_hard_link_that_leaves_the_folder(refusal_of, target):
    packed = tar_gz({"dist/index.html": "home", "private": "a", "dist/a": HardLink(target)})
    assert refusal_of(packed, path="dist").endswith("leaves the served folder")


@each_format
def test_links_inside_are_kept_and_those_that_are_not_served_do_not_matter(archive_pod, downloads, pack):
    links = {"dist/latest": Link("v2"), "dist/v1/a": Link("../latest/a"), "tools/python": Link("/nowhere")}
    archive = downloads.offer(pack({"dist/v2/a": "a", **links})) | {"path": "dist"}
    assert archive_pod.fetch(archive) == {"v1/a": "a", "v2/a": "a"}
    assert (archive_pod.content / "latest/a").read_text() == "a"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a": Link(".."), "a/outside": "a"}, "'a' is a folder, and also a file or a link"),
        ({".": Link("..")}, "'.' is a folder, and also a file or a link"),
        ({"a": Link("b"), "b": Link("a")}, "goes round in a circle"),
        ({"a": Link("")}, "is empty or too long"),
        # From its new place, this link would lead outside.
        ({"deep/a": Link(".."), "b": HardLink("deep/a")}, "a hard link to something that is no file"),
        ({"a" * 256: "a"}, "is too long"),
        ({"a/" * 512 + "b": "a"}, "is too long"),
        ({"../a\nb": "a"}, r"the path '../a\nb' leaves"),
    ],
)
def test_entries_that_make_no_tree(refusal_of, files, words):
    assert words in refusal_of(tar_gz(files))


@pytest.mark.parametrize("kind", [tarfile.FIFOTYPE, tarfile.CHRTYPE, tarfile.BLKTYPE])
def test_a_device_or_a_pipe(refusal_of, kind):
    assert "'a' is a device, a pipe or a socket" in refusal_of(header("a", type=kind) + END_OF_TAR)


def test_a_tar_that_unpacks_to_more_than_the_limit(refusal_of):
    half = header("a", size=512 * MIB) + gzip.compress(bytes(MIB)) * 512
    packed = half + half + header("b", size=1) + gzip.compress(bytes(512)) + END_OF_TAR
    assert refusal_of(packed) == "spec.content.archive: unpacked, it is past the limit of 1024 MiB"


def zip_that_claims(size):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", bytes(MIB))
        archive.getinfo("a").file_size = size
    return packed.getvalue()


def test_a_zip_is_held_to_the_limit_and_to_the_size_that_it_claims(refusal_of):
    assert "past the limit of 1024 MiB" in refusal_of(zip_that_claims(1024 * MIB + 1))
    assert "no intact .tar.gz or .zip" in refusal_of(zip_that_claims(10))


def test_too_many_files_or_folders(refusal_of):
    words = "past the limit of 100000 files and folders"
    assert words in refusal_of(header("a") * 100_001 + END_OF_TAR)
    assert words in refusal_of(zipped({f"{number}/{'a/' * 99}b": "" for number in range(1000)}))


def test_headers_that_would_fill_the_memory(refusal_of):
    assert "past the limit of 32 MiB" in refusal_of(header("a", pax_headers={"comment": "a" * 32 * MIB}))
    assert "past the limit of 256 MiB" in refusal_of(header("a", pax_headers={"comment": "a" * MIB}) * 256)


@pytest.mark.parametrize(
    "pack", [tar_gz, lambda files: zipped(files, zipfile.ZIP_STORED)], ids=["tar", "zip"]
)
def test_a_file_may_be_larger_than_a_header(archive_pod, downloads, pack):
    served = archive_pod.fetch(downloads.offer(pack({"large": "a" * 33 * MIB, "small": "a"})))
    assert {path: len(text) for path, text in served.items()} == {"large": 33 * MIB, "small": 1}


@pytest.mark.parametrize(
    ("packed", "words"),
    [
        (b"", "neither a .tar.gz nor a .zip"),
        (gzip.decompress(tar_gz(FILES)), "neither a .tar.gz nor a .zip"),
        (gzip.compress(b"only a text"), "no intact"),
        (tar_gz(FILES)[:-30], "no intact"),
        (header("a") + gzip.compress(b"?" * 1024) + header("b") + END_OF_TAR, "no intact"),
        (zipped(FILES)[:-30], "no intact"),
        (zipped(FILES, zipfile.ZIP_STORED).replace(b"script", b"scrapt"), "no intact"),
        (zipped(FILES, zipfile.ZIP_BZIP2), "'index.html' is compressed by another method than deflate"),
    ],
    ids=["empty", "plain-tar", "plain-gzip", "cut-tar", "bad-header", "cut-zip", "changed-zip", "bzip2"],
)
def test_a_file_that_can_not_be_unpacked(refusal_of, packed, words):
    assert words in refusal_of(packed)


def test_an_encrypted_zip(refusal_of):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a", "a")
        archive.getinfo("a").flag_bits |= 1
    assert refusal_of(packed.getvalue()) == "spec.content.archive: 'a' is encrypted"


def test_a_zip_with_an_entry_for_its_top_as_dropbox_writes(archive_pod, downloads, refusal_of):
    assert archive_pod.fetch(downloads.offer(zipped({"/": "", "index.html": "home"}))) == {
        "index.html": "home"
    }
    assert "leaves the folder" in refusal_of(zipped({"/etc/": ""}))


@each_format
def test_a_decomposed_name_is_served_under_both_spellings(archive_pod, downloads, pack):
    def decomposed(name):
        return unicodedata.normalize("NFD", name)

    names = {
        decomposed("café/menü.html"): "menu",
        decomposed("한글"): "one",
        "é": "composed",
        decomposed("é"): "decomposed",
    }
    files = {f"{decomposed('thé')}/{name}": text for name, text in names.items()}
    archive_pod.fetch(downloads.offer(pack(files)) | {"path": "thé"})
    expected = names | {"café/menü.html": "menu", "한글": "one"}
    assert {name: (archive_pod.content / name).read_text() for name in expected} == expected
