"""Where the page is served, and the link that leads to it."""

import asyncio
import ipaddress
import logging
import secrets
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ifaddr
import segno
from aiohttp import web
from yarl import URL

from lipvox.apps.web.certificate import tls
from lipvox.apps.web.sockets import PAGES
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)


async def serve(
    application: Callable[[str | None], web.Application],
    host: str,
    port: int,
    *,
    https: bool = False,
    certificate: Path | None = None,
) -> None:
    """`application` is given the token, if there is one."""
    try:
        address = ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise LipvoxError(f"--host {host}: give an address of this computer, or 0.0.0.0 for all") from None
    token = secrets.token_urlsafe(16) if https or certificate or not address.is_loopback else None
    context, fingerprint = tls(certificate) if token else (None, "")
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(PAGES.most + 4))
    runner = web.AppRunner(application(token), access_log=None, shutdown_timeout=3)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, str(address), port, ssl_context=context).start()
        except OSError as error:
            raise LipvoxError(f"{error.strerror}; choose another --port or --host") from None
        hosts = _reachable(address.version) if address.is_unspecified else [str(address)]
        _show(hosts, runner.addresses[0][1], token, fingerprint)
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()


def _reachable(version: int) -> list[str]:
    """This computer's addresses, the likeliest first."""
    found = (
        ip.ip if isinstance(ip.ip, str) else ip.ip[0] for each in ifaddr.get_adapters() for ip in each.ips
    )
    usable = [ip for ip in map(ipaddress.ip_address, found) if ip.version == version and not ip.is_link_local]
    return [str(ip) for ip in sorted(usable, key=lambda ip: ip.is_loopback)] or ["localhost"]


def _show(hosts: list[str], port: int, token: str | None, fingerprint: str) -> None:
    scheme, query = ("https", {"token": token}) if token else ("http", None)
    links = [str(URL.build(scheme=scheme, host=host, port=port, path="/", query=query)) for host in hosts]
    if token:
        segno.make_qr(links[0]).terminal(sys.stderr, compact=True)
        log.info("the certificate's SHA-256 fingerprint is %s", fingerprint)
    log.info("open this in a browser; Ctrl-C stops")
    print(*links, sep="\n", flush=True)
