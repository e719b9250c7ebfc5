"""HTTP to one service: its token goes nowhere else, and each failure gets a cause and a remedy."""

import ipaddress
import ssl
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, NamedTuple

import httpx
import msgspec

from ..api.connection import Connection
from ..errors import Refusal, invalid

TIMEOUT_SECONDS = 20.0
LOG_BYTES = 200_000
_CACHED_REPLIES = 2000
_MOST_PAGES = 50


class Rejected(Refusal):
    """The service answered with `code`. iwf's own status differs: a 401 here is no sign-out."""

    def __init__(self, cause: str, remedy: str, code: int = 0) -> None:
        super().__init__(cause, remedy, HTTPStatus.FAILED_DEPENDENCY)
        self.code = code


class Reply(NamedTuple):
    data: Any
    next: str | None
    etag: str | None


def checked_url(text: str) -> str:
    try:
        url = httpx.URL(text.strip() if "://" in text else f"https://{text.strip()}")
    except httpx.InvalidURL:
        url = httpx.URL()
    if not url.host or url.userinfo or url.query or url.scheme not in ("http", "https"):
        raise invalid("That is not a service's address.", "Write it as https://host or /path.")
    if url.scheme == "http" and not _is_loopback(url.host):
        raise invalid("Over http, anybody on the way could read the token.", "Use https.")
    return str(url).rstrip("/")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def trust(connection: Connection) -> ssl.SSLContext:
    context = httpx.create_ssl_context(verify=not connection.insecure)
    if connection.ca:
        try:
            context.load_verify_locations(cadata=connection.ca)
        except (ssl.SSLError, TypeError, ValueError):
            remedy = "Paste the text from -----BEGIN CERTIFICATE----- on."
            raise invalid("The CA is not a PEM certificate.", remedy) from None
    return context


def api_root(connection: Connection) -> str:
    if connection.kind == "github" and connection.url == "https://github.com":
        return "https://api.github.com"
    paths = {"github": "/api/v3", "gitlab": "/api/v4", "jira": "/rest/api/2"}
    return connection.url + paths[connection.kind]


class Remote:
    def __init__(self, connection: Connection, token: str, timeout: float) -> None:
        self.connection = connection
        self.name = connection.name
        self._root = api_root(connection)
        self._token = token
        self._http = httpx.AsyncClient(verify=trust(connection), timeout=timeout)
        self._cache: OrderedDict[str, Reply] = OrderedDict()
        self._resume_at = 0.0

    async def close(self) -> None:
        await self._http.aclose()

    async def get(self, path: str, **params: Any) -> Any:
        """The very same object as last time, if the service says that nothing has changed."""
        return (await self._page(str(httpx.URL(self._root + path, params=params)))).data

    async def pages(
        self, path: str, most: int = 5000, within: str = "", **params: Any
    ) -> list[Any]:
        """The items of each page, by the Link header, until there are more than `most`."""
        url = str(httpx.URL(self._root + path, params={**params, "per_page": 100}))
        items: list[Any] = []
        for _ in range(_MOST_PAGES):
            data, following, _ = await self._page(url)
            items += (data[within] if within else data) or []
            if not following or len(items) > most:
                return items
            url = following
        raise Rejected(f"{self.name} sent over {_MOST_PAGES} pages.", "Narrow the query.")

    async def send(self, method: str, path: str, **body: Any) -> Any:
        return self._json(await self._request(method, self._root + path, json=body))

    async def log(self, path: str) -> str:
        """The end of a job's log, which is often a redirect to a storage host."""
        with self._network():
            request = self._http.build_request("GET", self._root + path, headers=self._headers())
            response = await self._http.send(request, stream=True)
            if response.next_request:
                await response.aclose()
                bare = self._http.build_request("GET", response.next_request.url)
                response = await self._http.send(bare, stream=True, follow_redirects=True)
            try:
                if not response.is_success:
                    await response.aread()
                    raise self._rejection(response)
                tail = b""
                async for chunk in response.aiter_bytes():
                    tail = (tail + chunk)[-LOG_BYTES:]
            finally:
                await response.aclose()
        return tail.decode(errors="replace")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Around code that picks replies apart."""
        try:
            yield
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            cause = f"{self.name} sent a reply that iwf does not understand ({error!r})."
            raise Rejected(cause, "Check the connection's kind and URL.") from error

    async def _page(self, url: str) -> Reply:
        known = self._cache.get(url)
        headers = {"If-None-Match": known.etag} if known and known.etag else {}
        response = await self._request("GET", url, headers)
        if not (known and response.status_code == HTTPStatus.NOT_MODIFIED):
            following = response.links.get("next", {}).get("url")
            # Only its query is taken: the link may name another host, or a proxy's inner name.
            link = following and str(httpx.URL(url).copy_with(query=httpx.URL(following).query))
            known = Reply(self._json(response), link, response.headers.get("ETag"))
        self._cache[url] = known
        self._cache.move_to_end(url)
        if len(self._cache) > _CACHED_REPLIES:
            self._cache.popitem(last=False)
        return known

    async def _request(
        self, method: str, url: str, headers: dict[str, str] | None = None, json: Any = None
    ) -> httpx.Response:
        if time.time() < self._resume_at:
            raise self._limited()
        with self._network():
            all_headers = self._headers() | (headers or {})
            response = await self._http.request(method, url, headers=all_headers, json=json)
        if response.is_success or response.status_code == HTTPStatus.NOT_MODIFIED:
            return response
        raise self._rejection(response)

    def _headers(self) -> dict[str, str]:
        if self.connection.kind == "gitlab":
            return {"PRIVATE-TOKEN": self._token}
        return {"Authorization": f"Bearer {self._token}", "Accept": "application/json"}

    @contextmanager
    def _network(self) -> Iterator[None]:
        if self._http.is_closed:
            raise Rejected(f"The connection {self.name} has just been changed.", "Try again.")
        try:
            yield
        except httpx.TimeoutException:
            raise Rejected(f"{self.name} did not answer in time.", "Try again later.") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            remedy = "Give the connection its CA." if untrusted else "Check its URL and your VPN."
            raise Rejected(f"{self.name} cannot be reached: {error}.", remedy) from None

    def _json(self, response: httpx.Response) -> Any:
        try:
            return msgspec.json.decode(response.content) if response.content else None
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise Rejected(
                f"{self.name} sent a web page, not JSON; it may be a login page.",
                "Check the URL, and that no single sign-on stands in front of the API.",
            ) from None

    def _rejection(self, response: httpx.Response) -> Rejected:
        code, headers = response.status_code, response.headers
        spent = headers.get("x-ratelimit-remaining") == "0"
        if code == 429 or (code == 403 and (spent or "retry-after" in headers)):
            self._resume_at = _reset_time(headers)
            return self._limited()
        if response.is_redirect:
            place = headers.get("location", "").partition("?")[0][:200]
            remedy = "No token follows a redirect. Correct the URL, or the remote if it moved."
            return Rejected(f"{self.name} redirects to {place}.", remedy, code)
        said = _message(response).replace(self._token, "•••")[:500]
        scopes = headers.get("x-accepted-github-permissions") or headers.get(
            "x-accepted-oauth-scopes"
        )
        remedies = {
            401: "The token is wrong, has expired or lacks the right. Enter a new one.",
            403: f"The token lacks a scope or a right{f' ({scopes})' if scopes else ''}.",
            404: "It does not exist, or the token may not see it.",
        }
        remedy = remedies.get(code, "Try again later." if code >= 500 else "")
        return Rejected(f"{self.name} answered {code}: {said.rstrip('.')}.", remedy, code)

    def _limited(self) -> Rejected:
        when = time.strftime("%H:%M:%S", time.localtime(self._resume_at))
        return Rejected(f"{self.name}'s rate limit is used up.", f"It resets at {when}.", 429)


def _reset_time(headers: httpx.Headers) -> float:
    wait = headers.get("retry-after", "")
    reset = headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset", "")
    seconds = (
        int(wait) if wait.isdecimal() else int(reset) - time.time() if reset.isdecimal() else 60
    )
    return time.time() + min(max(seconds, 1), 3600)


def _message(response: httpx.Response) -> str:
    def words(value: Any) -> Iterator[str]:
        if isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                yield from words(item)
        elif isinstance(value, str):
            yield value

    try:
        body = msgspec.json.decode(response.content, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        body = {}
    keys = ("message", "errorMessages", "errors", "error_description", "error", "scope")
    return "; ".join(words([body.get(key) for key in keys])) or response.reason_phrase
