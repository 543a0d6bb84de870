"""Who may use the page. It can switch on a microphone, so no other site or computer may reach it unasked."""

import ipaddress
import secrets
import socket
from contextlib import suppress

from aiohttp import web
from aiohttp.typedefs import Handler

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; media-src blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def own_names() -> list[str]:
    name = socket.gethostname().lower()
    return list(dict.fromkeys(["localhost", name, f"{name.partition('.')[0]}.local"]))


class Guard:
    """With a token, it admits any address and this computer's names; without, only loopback's."""

    def __init__(self, token: str | None) -> None:
        self._token, self._names = token, own_names() if token else ["localhost"]
        # Cookies ignore ports, so each run names its own.
        self._cookie = f"__Host-lipvox-{secrets.token_hex(4)}"

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._is_own_host(request):
            raise web.HTTPForbidden(text="lipvox does not go by that name. Open the link that it printed.")
        if not _is_from_own_page(request):
            raise web.HTTPForbidden(text="Only lipvox's own page may ask this.")
        if self._token and self._is_token(request.query.get("token")):
            onward = web.Response(status=303, headers={"Location": "/"})  # takes it out of the address bar
            onward.set_cookie(self._cookie, self._token, secure=True, httponly=True, samesite="Lax")
            return onward
        if self._token and not self._is_token(request.cookies.get(self._cookie)):
            raise web.HTTPUnauthorized(
                text="Open the link or scan the code that `lipvox serve` printed last."
            )
        return await handler(request)

    def _is_own_host(self, request: web.Request) -> bool:
        """Another site can point a name of its own at this computer, but not an address."""
        with suppress(ValueError):
            host = request.url.host if "Host" in request.headers else None
            return host in self._names or ipaddress.ip_address(host or "").is_loopback or bool(self._token)
        return False

    def _is_token(self, given: str | None) -> bool:
        return bool(self._token and given and given.isascii() and secrets.compare_digest(given, self._token))


def _is_from_own_page(request: web.Request) -> bool:
    """Browsers name the origin of every request that could change something, and of every WebSocket."""
    if "Origin" in request.headers or request.method != "GET" or "Upgrade" in request.headers:
        return request.headers.get("Origin") == f"{request.scheme}://{request.host}"
    return request.path == "/" or request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
