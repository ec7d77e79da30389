"""How text is spelled in a URL."""

from urllib.parse import quote


def encoded(url: str) -> str:
    """Percent-encodes what a URL can't hold."""
    return quote(url, safe="%/:?#[]@!$&'()*+,;=")


def encoded_path(decoded: str) -> str:
    """Spells a decoded path as a browser does."""
    return quote(decoded, safe="/:@!$&'()*+,=[]")
