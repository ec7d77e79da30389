"""What is found in a site's content: by check-content.sh as a user who is not root, and by the operator."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from nginx_installer.engines.templates import render
from nginx_installer.engines.templates.content import check, expectations
from nginx_installer.engines.templates.content.expectations import Required
from nginx_installer.engines.templates.inputs import Inputs
from tests.unit.test_rendering import site

NOBODY = 65534
IMAGE = {"image": {"reference": "shop"}}
HAD_AN_INDEX = Required(("/", "docs.example"))
DOCS = {"names": ["docs.example"], "folder": "docs"}


def revision(source, content=None, **spec):
    return render.revision(site(content=source | (content or {}), **spec), Inputs({}))


def in_a_pod(modes, required, **spec):
    """Returns the findings, and the words with which the pod refuses the content if the marker is there."""
    made = revision(IMAGE, **spec)
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        (folder / "html").mkdir()
        for path, mode in modes.items():
            if not (target := folder / "html" / path).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                target.touch()
            target.chmod(mode)
        script = made.config[check.SCRIPT].decode()
        for prefix in ("/dev/", "/nginx-installer-trial/"):
            script = script.replace(prefix, f"{folder}/")
        (folder / check.SCRIPT).write_text(script)
        (folder / check.LIST).write_bytes(made.config[check.LIST])

        def run():
            command = ["sh", folder / check.SCRIPT, "at-start", folder / "html"]
            code = subprocess.run(command, user=NOBODY if os.getuid() == 0 else None, check=False).returncode
            return code, (folder / "termination-log").read_text().strip()

        code, report = run()
        assert code == 0
        (folder / "hold").write_bytes(
            expectations.as_lines(expectations.to_hold_back_for(made.expected, required))
        )
        code, words = run()
        assert code or words == report
        return expectations.found_by_a_pod(made.expected, report), words if code else ""


@pytest.mark.parametrize(
    ("modes", "words"),
    [
        ({"a/b/c": 0o644, "locked": 0o000}, ""),
        ({"a/b": 0o644, "a": 0o111}, ""),
        ({".gitkeep": 0o644, "lost+found/a": 0o644, "lost+found": 0o000}, "has no files"),
        ({"a": 0o000}, "no file that nginx"),
        ({"a/b": 0o644, "a": 0o000}, "no file that nginx"),
        ({"index.html": 0o000, "a": 0o644}, "an index.html that nginx"),
        ({"a": 0o644, ".": 0o000}, "a folder that nginx"),
    ],
)
def test_content_that_nginx_cannot_read_is_a_flaw(modes, words):
    found, refusal = in_a_pod(modes, Required())
    assert found.flaw == refusal and words in refusal and bool(words) == bool(refusal)


PAGES = {"errorPages": [{"codes": [404], "path": "/404.html"}, {"codes": [503], "path": "/down/"}]}
LOST = "no index.html at its top, unlike"


@pytest.mark.parametrize(
    ("files", "spec", "held_back", "degraded"),
    [
        (["index.html"], {}, "", ""),
        (["index.htm"], {}, "", ""),
        ([], {}, "has no files", "has no files"),
        (["a.txt"], {}, LOST, "/ answers 404"),
        (["z *$/index.html", "a/b/index.html"], {}, "There is an index.html in z *$.", "in z *$."),
        (["a.txt"], {"content": {"allowNoIndex": True}}, "", ""),
        (["dist/index.html"], {"content": {"allowNoIndex": True, "spa": True}}, "spa is set", "in dist."),
        # Something else answers `/`, so only the loss counts.
        (["a.txt"], {"routes": [{"path": "/", "listing": True}]}, LOST, ""),
        (["a.txt"], {"routes": [{"path": "/", "exact": True, "redirect": {"to": "/a.txt"}}]}, LOST, ""),
        (["a.txt"], {"routes": [{"path": "/", "proxy": {"url": "http://app"}}]}, LOST, ""),
        (["a.txt"], {"config": {"server": "index a.txt;"}}, LOST, ""),
        (["a.txt"], {"config": {"server": "location = / { return 204; }"}}, LOST, ""),
        (["a.txt"], {"config": {"server": "root /srv;"}, **PAGES}, LOST, ""),
        (["a.txt"], {"config": {"server": r"location ~ \.php$ { return 404; }"}}, LOST, "/ answers 404"),
        (["docs/index.html"], {"hosts": [DOCS]}, LOST, ""),
        (["index.html", "docs/a"], {"hosts": [DOCS]}, "no index.html in docs", "no index.html in docs"),
        (["index.html", "v2/a"], {"hosts": [DOCS | {"folder": "v2"}]}, "no index.html in v2", "in v2"),
        (
            ["index.html", "new/a"],
            {"hosts": [{"names": ["new"], "folder": "new"}]},
            "",
            "no index.html in new",
        ),
        (["index.html", "new/a"], {"hosts": [DOCS | {"folder": "new", "spa": True}]}, "in new", "in new"),
        (["index.html", "404.html"], PAGES, "", "spec.errorPages[1]: the content has no /down/"),
        (
            ["index.html", "docs/index.html", "docs/404.html", "down/index.html"],
            PAGES | {"hosts": [DOCS]},
            "",
            "",
        ),
    ],
)
def test_a_pod_and_the_operator_find_the_same(files, spec, held_back, degraded):
    seen = revision({"files": dict.fromkeys(files, "")}, **spec)
    refusal = expectations.obstacle(seen.expected, seen.findings, HAD_AN_INDEX)
    for words, expected in ((refusal, held_back), (seen.findings.flaw or seen.findings.missing, degraded)):
        assert expected in words and bool(expected) == bool(words), words
    found, words = in_a_pod(dict.fromkeys(files, 0o644), HAD_AN_INDEX, **spec)
    assert (found[:3], words) == (seen.findings[:3], refusal)


def test_content_that_never_had_an_index_is_not_held_back():
    assert in_a_pod({"a.txt": 0o644}, Required())[1] == ""


@pytest.mark.parametrize(
    ("spec", "is_checked"),
    [
        ({}, False),
        ({"image": "shop", "routes": [{"path": "/", "proxy": {"url": "http://app"}}]}, False),
        ({"image": "shop"}, True),
        (PAGES, True),
    ],
)
def test_the_nginx_images_own_files_are_checked_if_visitors_need_them(spec, is_checked):
    assert check.is_in(revision({}, **spec).template) == is_checked


def test_content_that_nothing_looks_at_is_not_held_back():
    made = revision({})
    assert expectations.obstacle(made.expected, made.findings, HAD_AN_INDEX) == ""


def test_an_index_that_may_be_lost_is_still_known_to_be_there():
    assert revision({"files": {"index.html": ""}}, {"allowNoIndex": True}).findings.indexes == ("/",)


def test_with_a_volume_among_the_files_a_pod_looks_at_them():
    pod = {
        "volumes": [{"name": "a", "emptyDir": {}}],
        "volumeMounts": [{"name": "a", "mountPath": "/usr/share/nginx/html/down"}],
    }
    made = revision({"files": {"index.html": ""}}, pod=pod, **PAGES)
    assert (made.findings, check.is_in(made.template)) == (None, True)
