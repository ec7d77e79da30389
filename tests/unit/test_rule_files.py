"""What `_redirects` and `_headers` may say, and what a mistake is told as."""

import pytest

from nginx_installer.engines import rules
from nginx_installer.engines.rules.lines import MAX_BYTES, MAX_RULES
from nginx_installer.spec.causes import NotReady, Reason

CLEAN = {
    "_redirects": "# moved\n/old /new\n/shop id=:id /item/:id 302! # for now\n/café/* /tea/:splat 200\n",
    "_headers": "/*.svg\n  X-Kind: drawing\n  ! X-Other\n",
}


def refusal(name, data):
    with pytest.raises(NotReady) as raised:
        rules.parse({name: data.encode() if isinstance(data, str) else data})
    assert raised.value.reason is Reason.INVALID_RULES
    return raised.value.message


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", " \n\n").replace("  ", "\t").replace(" /", "\t/").encode(),
        lambda text: text.replace(" /", "\u00a0/").rstrip().encode(),
    ],
)
def test_a_file_means_the_same_however_it_was_saved(save):
    clean = rules.parse({name: text.encode() for name, text in CLEAN.items()})
    assert len(clean.redirects) == 3 and clean.header_blocks[0].values == {"X-Kind": "drawing", "X-Other": ""}
    assert rules.parse({name: save(text) for name, text in CLEAN.items()}) == clean


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("/a", "has no target"),
        ("/a 410", "has no target"),
        ("/a x=:x /a 301!", "leads to itself"),
        ("a /b", "must start with one /"),
        ("/a b", "must start with one /"),
        ("/a //evil.example", "must start with one /"),
        ("/a /b 299", "the status '299' is none of"),
        ("/a /b 301 !", "one word too many"),
        ("/a /b 302 Country=de", "conditions such as 'Country'"),
        ("/a /b 200! Role=admin", "conditions such as 'Role'"),
        ("/api/* https://api.example/:splat 200", "would be a proxy"),
        ("/a https://example.com 404", "would be a proxy"),
        ("/:site https://:site.example.com/", "host must be a plain name"),
        ("/* https://example.com:splat", "host must be a plain name"),
        ("/a?id=1 /b", "a source has no ?"),
        ("/a x=:x&y=:y /b", "must be one parameter"),
        ("/*/* /b", "only one *"),
        ("/:page.html /b", "is no placeholder"),
        ("/:a/:a /b", "has :a twice"),
        ("https://*.example.com/a /b", "no wildcard or port"),
        ("/a /../etc/passwd 200", "starts with a dot"),
        ("/a /%2e%2e/x 404", "starts with a dot"),
        ("/a%0d /b", "encoded control character"),
        ("/a%ff /b", "not percent-encoded UTF-8"),
        ("/a /b\x1b", "control character"),
        ("/a /a/ 301!", "leads to itself"),
        ("/a/* /a/:splat 302!", "leads to itself"),
        (f"/{'a' * 1000} /b", "source is longer"),
        (f"/a /{'é' * 200}", "target is longer"),
        (f"{'/a' * 33} /b", "32 segments"),
    ],
)
def test_a_redirect_that_cannot_be_obeyed_is_named_by_its_line(line, cause):
    message = refusal("_redirects", f"# first\r\n\r\n/fine /too\r\n{line}\r\n")
    assert message.startswith("_redirects:4: ") and cause in message


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("X-Frame-Options DENY", "no `Name: value`"),
        ("! X-A: 1", "no `Name: value`"),
        ("X A: 1", "not a header's name"),
        ("/b X-A: 1", "stands alone"),
        ("Content-Length: 1", "nginx sets it"),
        ("! ETag", "nginx sets it"),
        ("Content-Type: text/plain", "spec.content.types"),
        ("X-Accel-Redirect: /staff", "would obey it"),
        ("Basic-Auth: ann:open-sesame", "a route with basicAuth"),
        (f"X-A: {'a' * 9000}", "longer than 8,192"),
    ],
)
def test_a_header_that_cannot_be_obeyed_is_named_by_its_line(line, cause):
    message = refusal("_headers", f"/a\n  {line}\n")
    assert message.startswith("_headers:2: ") and cause in message
    assert "open-sesame" not in message


def test_files_past_a_limit_or_in_another_encoding_are_refused():
    assert refusal("_headers", "X-A: 1") == "_headers:1: a header needs a line with a path above it"
    assert refusal("_redirects", "#" * (MAX_BYTES + 1)) == "_redirects: the file is larger than 512 KiB"
    assert refusal("_redirects", "/a /b\n" * (MAX_RULES + 1)).startswith("_redirects:10001: ")
    assert "64 different" in refusal("_headers", "/a\n" + "".join(f"X-{n}: 1\n" for n in range(65)))
    assert "neither UTF-8 nor UTF-16" in refusal("_redirects", "/café /b".encode("latin-1"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [("/ /en/ 302", True), ("/* https://new.example/:splat", True), ("/* /index.html 200\n/ /en", False)],
)
def test_content_needs_no_index_if_its_home_page_is_redirected(text, expected):
    assert rules.parse({"_redirects": text.encode()}).redirect_the_home_page is expected


def test_several_mistakes_are_told_at_once():
    told = refusal("_redirects", "/a\n/fine /too\n" * 50).splitlines()
    assert [line.split(": ")[0] for line in told] == [f"_redirects:{number}" for number in range(1, 20, 2)]
