"""What `publish` takes from a folder, and what it refuses before it asks any server."""

import gzip
import os
import re

import brotli
import pytest
import yaml

from nginx_installer.bundled import CRD, TEMPLATES
from nginx_installer.cli.common import Mistake
from nginx_installer.cli.publishing import config_map, folder, settings, twins
from nginx_installer.engines.templates.content.files import id_of_files
from tests.commands import cli
from tests.folders import folder_with

PAGE = "<p>tea</p>\n" * 100


def files_of(top, given):
    return folder.files_in(folder_with(top, given), warn=pytest.fail)


def test_no_dotfile_is_taken_and_no_link_leaves_the_folder(tmp_path):
    hidden = [".env", ".git/HEAD", "a/.DS_Store", ".well-known/.secret"]
    top = folder_with(
        tmp_path / "dist", dict.fromkeys(["index.html", "a/b.css", ".well-known/x", *hidden], "x")
    )
    (tmp_path / "secret").write_text("secret")
    links = {"out": "../secret", "up": "..", "env": ".env", "git": ".git", "a/loop": "..", "none": "gone"}
    for name, target in (links | {"self": "self", "home.html": "index.html", "latest": "a"}).items():
        (top / name).symlink_to(target)
    os.mkfifo(top / "pipe")
    warnings = []
    assert list(folder.files_in(top, warnings.append)) == [
        ".well-known/x",
        "a/b.css",
        "home.html",
        "index.html",
        "latest/b.css",
    ]
    assert {each.split()[0] for each in warnings} == {*links, "self", "latest/loop", "pipe"}


def test_a_file_that_changes_meanwhile_is_noticed(tmp_path):
    files = files_of(tmp_path, {"index.html": "one"})
    (tmp_path / "index.html").write_text("two")
    with pytest.raises(Mistake, match="changed while it was being published"):
        config_map.with_twins(files)


def test_text_gets_the_twins_that_it_lacks_and_that_there_is_room_for(tmp_path):
    given = {"a.html": PAGE, "b.js": PAGE, "b.js.gz": "shipped", "c.png": PAGE, "d.css": "short"}
    made = config_map.with_twins(files_of(tmp_path / "roomy", given))
    assert made.keys() - given.keys() == {"a.html.br", "a.html.gz", "b.js.br"}
    assert brotli.decompress(made["a.html.br"]) == gzip.decompress(made["a.html.gz"]) == PAGE.encode()
    assert made["b.js.gz"] == b"shipped"
    assert id_of_files(made) == id_of_files({path: text.encode() for path, text in given.items()})

    full = files_of(tmp_path / "full", {"a.html": PAGE, "b.png": "x" * (2**20 - len(PAGE) - 30)})
    assert config_map.fits(full) and config_map.with_twins(full).keys() == {*full, "a.html.br"}
    assert not config_map.fits(files_of(tmp_path / "full", {"c.png": "x" * 31}))


def test_the_limits_and_the_kinds_of_text_are_those_of_the_crd_and_the_pod():
    assert (
        f"text='{twins.TEXT.pattern.removesuffix('$')}'"
        in (TEMPLATES / "scripts/prepare-files.sh").read_text()
    )
    top = yaml.safe_load(CRD.read_text())["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
    source = top["spec"]["properties"]["content"]["properties"]["configMap"]
    assert source["properties"]["items"]["maxItems"] == config_map.MAX_FILES


@pytest.mark.parametrize(
    ("paths", "spec"),
    [
        (["index.html", "a/index.html"], {"content": {}}),
        (["_headers"], {"content": {"rules": True}}),
        (["a/about.html"], {"content": {"cleanUrls": True}}),
        (["404.html"], {"content": {}, "errorPages": [{"codes": [404], "path": "/404.html"}]}),
    ],
)
def test_a_new_site_gets_what_its_folder_calls_for(paths, spec):
    assert settings.for_a_new_site(dict.fromkeys(paths))[0] == spec


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "has no file to publish"),
        ({".git/HEAD": "x"}, "has no file to publish"),
        (
            {"README.md": "x", "docs/index.html": "x", "site/index.html": "x"},
            r"no index.html. Did you mean .*/site\?",
        ),
        (
            {"index.html": "x", "package.json": "{}", "dist/index.html": "x"},
            r"project's sources.* Did you mean .*/dist\?",
        ),
        ({"index.html": "x", "_redirects": "\r\n/a /b 299"}, "_redirects:2: the status"),
        ({"index.html": "x", "_headers": "#" * 600_000}, "_headers: the file is larger"),
        (
            {"index.html": "x", "_redirects": "".join(f"/o/{n}/:a/* /:a/:splat 301!\n" for n in range(9900))},
            "Shorten _redirects",
        ),
        ({"index.html": "x", "a\nb": "x"}, "control character"),
    ],
)
def test_a_wrong_folder_is_refused_before_any_upload(tmp_path, files, message):
    done = cli("publish", folder_with(tmp_path, files), "--print", "--registry", "registry.invalid/shop")
    assert (done.exit_code, done.stdout) == (2, "") and re.search(message, done.stderr), done.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Missing argument 'NAME'"),
        (["--print"], "--print needs --registry"),
        (["Shop"], "lower-case"),
        (["shop", "--preview", "feature/x"], "--preview"),
        (["shop", "--expires", "1d"], "--expires needs --preview"),
        (["shop", "--timeout", "soon"], "not a duration"),
        (["shop", "--plain-http"], "--plain-http needs --registry"),
        (["shop", "--registry", "https://registry.invalid/shop"], "no scheme or tag"),
        (["shop", "--registry", "registry.invalid/shop:v1"], "no scheme or tag"),
        (["shop", "--registry", "registry.invalid"], "not a repository"),
    ],
)
def test_arguments_that_make_no_sense_are_refused(tmp_path, arguments, message):
    done = cli("publish", tmp_path, *arguments)
    assert done.exit_code == 2 and message in done.stderr, done.output


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"routes": [{"path": "/api", "proxy": {"service": "api"}}]}, "has no index.html"),
        (
            {"pod": {"volumeMounts": [{"name": "a", "mountPath": "/usr/share/nginx/html"}]}},
            "would hide these files",
        ),
    ],
)
def test_a_folder_that_the_site_would_not_serve_is_refused(tmp_path, spec, message):
    with pytest.raises(Mistake, match=message):
        settings.check(tmp_path, files_of(tmp_path, {"README.md": "x"}), spec, pytest.fail)
