"""Regular expressions for nginx, made from users' paths, and what can be told of users' own."""

import re
from unicodedata import normalize

from nginx_installer.engines.nginx.limits import spend

_SLASH = "(?:/|%2[fF])"
# Spelling out a byte takes 18, and an argument holds 4,096.
_SPELLED_BYTES = 160
# A short pattern with no escape but the common ones.
_ORDINARY = re.compile(r"(?:[^\\]|\\[./dws]){1,200}")
_CLASS = re.compile(r"\[\^?\]?[^\]]*\]+|\\[dws]|(?<!\\)\.")
_INNERMOST_GROUP = re.compile(r"\([^()]*\)")
_OPTIONAL = re.compile(r".(?:[?*]|\{[^}]*\})")


def literal(text: str) -> str:
    """Matches exactly this text."""
    spend(10 + len(text))
    return re.sub(r"[][\\^$.|?*+(){}]", r"\\\g<0>", text)


def path(prefix: str) -> str:
    """Matches a decoded path, with repeated slashes too, which `merge_slashes off` lets through."""
    return "/+".join(map(_in_either_spelling, prefix.split("/")))


def spellings(name: str) -> list[str]:
    """Returns a name as given, with its accents composed, and decomposed as macOS may store it."""
    return list(dict.fromkeys([name, normalize("NFC", name), normalize("NFD", name)]))


def _in_either_spelling(name: str) -> str:
    found = spellings(name)
    return literal(name) if len(found) == 1 else f"(?:{'|'.join(map(literal, found))})"


def rest_after(prefix: str, for_redirect: bool) -> str:
    """Captures as `$ngi_rest` what follows a prefix in `$request_uri`, in any spelling of the prefix."""
    spelled, counted = prefix.encode()[:_SPELLED_BYTES], prefix.encode()[_SPELLED_BYTES:]
    pattern = "".join(
        f"{_SLASH}++" if byte == ord("/") else f"(?:\\x{byte:02x}|(?i:%{byte:02x}))" for byte in spelled
    )
    if counted:
        # The location has matched already, so past this length it is enough to count segments.
        segment = f"(?:(?!{_SLASH})[^?])*+"
        pattern += f"{segment}(?:{_SLASH}++{segment}){{{counted.count(b'/')}}}"
    # Two slashes at the start of a redirect would name another host, and browsers take \ for one.
    boundary = f"{_SLASH}++(?!\\\\)" if for_redirect else _SLASH
    return f"^{pattern}{boundary}(?<ngi_rest>[^?]*)"


def may_match(pattern: str, text: str) -> bool:
    """False if a user's pattern demands letters that the text lacks. Running it could take any time."""
    spend(100 + len(text))
    if not _ORDINARY.fullmatch(pattern):
        return True
    demanded = _CLASS.sub(" ", pattern.replace("[.]", r"\.")).replace("\\", "")
    while _INNERMOST_GROUP.search(demanded):
        demanded = _INNERMOST_GROUP.sub(" ", demanded)
    words = re.findall(r"[-\w./]+", _OPTIONAL.sub(" ", demanded))
    return "|" in demanded or all(each.lower() in text.lower() for each in words)
