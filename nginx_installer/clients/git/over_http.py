"""Lists refs at an `http://` or `https://` address. See gitprotocol-http(5)."""

import asyncio
import base64
import functools
import ssl
from collections.abc import Sequence
from urllib.parse import urljoin

import aiohttp
from yarl import URL as Url

from nginx_installer import __version__
from nginx_installer.clients.git import addresses, failures, protocol
from nginx_installer.clients.git.addresses import Address
from nginx_installer.clients.git.failures import LOGIN, URL, unavailable
from nginx_installer.kube.proxy import proxy_for
from nginx_installer.kube.references import Data
from nginx_installer.spec.causes import NotReady

MAX_REDIRECTS = 5

_GREETING = f"/info/refs?service={protocol.SERVICE}"
_REDIRECTS = (301, 302, 303, 307, 308)
_HEADERS = {
    # Some hosts speak git's protocol only to an agent whose name starts like this.
    "User-Agent": f"git/2 (nginx-installer {__version__})",
    "Git-Protocol": protocol.VERSION,
    "Accept-Encoding": "identity",
    "Pragma": "no-cache",
}
_POST_HEADERS = {
    "Content-Type": f"application/x-{protocol.SERVICE}-request",
    "Accept": f"application/x-{protocol.SERVICE}-result",
}


async def list_refs(
    address: Address, names: Sequence[str], login: Data, allowed_hosts: Sequence[str]
) -> dict[str, str]:
    tls = await asyncio.to_thread(_trusting, login["ca.crt"]) if "ca.crt" in login else None
    # The session has no cookies and reads no netrc, and what it does not unpack can't grow.
    async with aiohttp.ClientSession(
        headers=_HEADERS, cookie_jar=aiohttp.DummyCookieJar(), auto_decompress=False, trust_env=False
    ) as session:
        conversation = _Conversation(session, address, login, tls)
        try:
            return await protocol.list_refs(await conversation.greet(allowed_hosts), conversation.send, names)
        except aiohttp.ClientError as error:
            raise _failure(error, conversation.address) from None


class _Conversation:
    """The requests of one lookup."""

    def __init__(
        self, session: aiohttp.ClientSession, address: Address, login: Data, tls: ssl.SSLContext | None
    ) -> None:
        # Where the repository is, after the redirects so far.
        self.address = address
        self._named = address
        self._session = session
        self._login = login
        self._tls = tls
        self._authorization: dict[str, str] = {}

    async def greet(self, allowed_hosts: Sequence[str]) -> protocol.Stream:
        for _ in range(MAX_REDIRECTS + 1):
            response = await self._request(_GREETING)
            if response.status not in _REDIRECTS:
                return self._body(response, "advertisement")
            response.close()
            self.address = self._target_of(response)
            self._authorization = {}
            addresses.check_allowed(self.address, allowed_hosts)
        raise unavailable(URL, f"there are more than {MAX_REDIRECTS} redirects")

    async def send(self, request: bytes) -> protocol.Stream:
        return self._body(await self._request(f"/{protocol.SERVICE}", request), "result")

    async def _request(self, ending: str, body: bytes | None = None) -> aiohttp.ClientResponse:
        """As with git, the login is sent only once the server has asked for one."""
        url = self._url(ending)
        if self._tls is None and self.address.scheme == "https":
            self._tls = await asyncio.to_thread(_trusting_the_system)
        response = await self._session.request(
            "POST" if body else "GET",
            Url(url, encoded=True),
            data=body,
            headers=self._authorization | (_POST_HEADERS if body else {}),
            allow_redirects=False,
            proxy=proxy_for(url),
            ssl=self._tls or True,
        )
        if response.status == 401 and self._may_log_in and not self._authorization:
            response.close()
            self._authorization = {"Authorization": _basic(self._login)}
            return await self._request(ending, body)
        return response

    def _url(self, ending: str) -> str:
        return f"{self.address.scheme}://{self.address.server}{self.address.path.rstrip('/')}{ending}"

    @property
    def _may_log_in(self) -> bool:
        """The login is for the server that the spec names, also if that moves from HTTP to HTTPS."""
        return "password" in self._login and self.address.server == self._named.server

    def _target_of(self, redirect: aiohttp.ClientResponse) -> Address:
        elsewhere = unavailable(URL, f"{self.address.server} redirects to something that is no repository")
        try:
            url = urljoin(self._url(_GREETING), redirect.headers.get("Location", ""))
            target = addresses.parse(url.removesuffix(_GREETING))
        except ValueError:
            raise elsewhere from None
        if not url.endswith(_GREETING) or target.scheme not in ("http", "https"):
            raise elsewhere
        if (self.address.scheme, target.scheme) == ("https", "http"):
            raise unavailable(URL, f"{self.address.server} redirects from HTTPS to HTTP")
        return target

    def _body(self, response: aiohttp.ClientResponse, kind: str) -> protocol.Stream:
        server, status = self.address.server, response.status
        if status in (401, 403) and self._authorization:
            raise unavailable(LOGIN, f"{server} refuses the login (HTTP {status})")
        if status == 401 and "password" in self._login:
            raise unavailable(URL, f"it redirects to {server}, which wants a login and is not given ours")
        if status == 401:
            raise unavailable(LOGIN, f"{server} wants a username and password (HTTP 401)")
        if status != 200:
            raise unavailable(URL, f"{server} answers HTTP {status}")
        # This also refuses a repository that is served as plain files, from which no pod can fetch.
        if response.content_type != f"application/x-{protocol.SERVICE}-{kind}":
            raise failures.not_git()
        return response.content


def _basic(login: Data) -> str:
    # `echo` and editors end a file with a line break.
    pair = (login.get("username", b"git").rstrip(b"\r\n"), login["password"].rstrip(b"\r\n"))
    return "Basic " + base64.b64encode(b":".join(pair)).decode()


def _trusting(authorities: bytes) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        context.load_verify_locations(cadata=authorities.decode("ascii", "ignore"))
    except (ssl.SSLError, ValueError):
        raise failures.unusable_login("ca.crt is not a certificate in PEM form") from None
    # As with curl, it may be an intermediate one.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


@functools.cache
def _trusting_the_system() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_default_certs()
    return context


def _failure(error: aiohttp.ClientError, address: Address) -> NotReady:
    server = address.server
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        why = getattr(error.certificate_error, "verify_message", "unknown cause").rstrip(".")
        return unavailable(URL, f"the certificate of {server} is not trusted ({why})")
    if isinstance(error, aiohttp.ClientSSLError):
        return unavailable(URL, f"the TLS handshake with {server} failed")
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return unavailable(URL, f"the operator's proxy answers HTTP {error.status} for {server}")
    if isinstance(error, aiohttp.ClientConnectorError):
        is_proxy = proxy_for(f"{address.scheme}://{server}") is not None
        return failures.unreachable("the operator's proxy" if is_proxy else server, error.os_error)
    return unavailable(URL, f"the answer of {server} broke off, or is not HTTP")
