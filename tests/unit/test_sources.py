"""What the sources of content decide without a cluster."""

import pytest

from nginx_installer.engines.templates import render
from nginx_installer.engines.templates.content import source_of
from nginx_installer.engines.templates.in_place.pod import stable_template_id
from nginx_installer.engines.templates.inputs import Inputs
from tests.unit.test_rendering import site

URL = "https://example.com/site.git"


@pytest.mark.parametrize(
    ("query", "expires"),
    [
        ("X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Expires=3600&X-Amz-Signature=secret", True),
        ("x-goog-expires=900&x-goog-signature=secret", True),
        ("sp=r&se=2030-01-01T00%3A00%3A00Z&sig=secret", True),
        ("Expires=1900000000&Signature=secret&Key-Pair-Id=K", True),
        ("", False),
        ("dl=1&rlkey=secret", False),
        ("si=policy&sig=secret", False),
        ("name=X-Amz-Expires#se=1&sig=2", False),
    ],
)
def test_an_address_that_is_signed_to_expire_is_reported_and_not_quoted(query, expires):
    spec = site(content={"archive": {"url": f"https://example.com/a.zip?{query}", "sha256": "a" * 64}}).spec
    messages = [each.message for each in source_of(spec).degradations()]
    assert len(messages) == expires and "=secret" not in "".join(messages)


@pytest.mark.parametrize(
    ("content", "is_pinned"),
    [
        ({"git": {"url": URL}}, True),
        ({"git": {"url": URL, "pinCommits": False}}, False),
        ({"git": {"url": URL, "pinCommits": False}, "assets": ["/assets"]}, True),
    ],
)
def test_commits_are_pinned_unless_a_site_without_assets_says_otherwise(content, is_pinned):
    assert site(content=content).spec.content.pins_commits == is_pinned


def test_a_pinned_commit_needs_no_sidecar():
    made = render.revision(site(content={"git": {"url": URL}}), Inputs({}, commit="a" * 40))
    assert [each for each in made.template["spec"]["initContainers"] if "restartPolicy" in each] == []


def test_pods_take_in_place_another_commit_and_what_is_expected_of_it():
    def made(commit, content=None, **spec):
        content = {"git": {"url": URL}, **(content or {})}
        return render.revision(
            site(content=content, rollout={"inPlace": True}, **spec), Inputs({}, commit=commit * 40)
        )

    pages = [{"codes": [404], "path": "/404.html"}]
    revisions = [
        made("a"),
        made("b"),
        made("a", {"spa": True}),
        made("a", {"allowNoIndex": True}),
        made("a", errorPages=pages),
    ]
    assert len({each.id for each in revisions}) == len(revisions)
    assert len(set(map(stable_template_id, revisions))) == 1


def test_a_file_that_only_moves_makes_another_revision_in_place():
    ids = {
        render.revision(site(content={"files": {name: "a"}}, rollout={"inPlace": True}), Inputs({})).id
        for name in "ab"
    }
    assert len(ids) == 2
