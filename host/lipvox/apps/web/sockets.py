"""The WebSocket of one recording or one spell of listening. Closing it stops the work and frees the devices.

The page first sends what it wants, as JSON. Then binary messages are sound, and text ones pictures in base64.
"""

import asyncio
import base64
from collections.abc import Callable, Generator
from contextlib import AsyncExitStack, closing, suppress
from functools import partial

from aiohttp import WSMsgType, web

from lipvox.apps.listen.watching import ModelFile
from lipvox.apps.web.activities import Gauges, Message, listening, recording
from lipvox.apps.web.feeds import BrowserFeed, Stopped, Tap
from lipvox.apps.web.fields import field, texts
from lipvox.apps.web.journal import Journal
from lipvox.apps.web.teacher import Teacher
from lipvox.apps.web.workspace import Workspace
from lipvox.limits import Limit
from lipvox.media.sources import Source
from lipvox_hw.errors import LipvoxError

PAGES = Limit(4, "pages that record or listen", "stop one of them")
MESSAGE_BYTES = 1_000_000
_HEARTBEAT_SECONDS = _PATIENCE_SECONDS = 20


class Sockets:
    def __init__(
        self, workspace: Workspace, teacher: Teacher, journal: Journal, devices: Callable[[bool], Source]
    ) -> None:
        self._workspace, self._teacher, self._journal, self._devices = workspace, teacher, journal, devices
        self._open: set[web.WebSocketResponse] = set()
        self._host_devices = asyncio.Lock()

    async def handle(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(
            heartbeat=_HEARTBEAT_SECONDS, max_msg_size=MESSAGE_BYTES, compress=False
        )
        await socket.prepare(request)
        self._open.add(socket)
        try:
            PAGES.check(len(self._open), "lipvox")
            await self._serve(socket, await socket.receive_json(timeout=_PATIENCE_SECONDS))
            last = {"kind": "done"}
        except (LipvoxError, OSError, ValueError, TypeError) as fault:
            last = {"kind": "fault", "text": str(fault) or "the host's devices are in use by another page"}
        finally:
            self._open.remove(socket)
        with suppress(ConnectionError):
            await socket.send_json(last)
        await socket.close()
        return socket

    async def close(self, _: web.Application) -> None:
        await asyncio.gather(*(socket.close() for socket in self._open))

    async def _serve(self, socket: web.WebSocketResponse, wish: object) -> None:
        camera, by_host = field(wish, "camera", bool), field(wish, "host", bool)
        send = partial(_send, socket, asyncio.get_running_loop())
        ready = partial(send, {"kind": "ready"})
        feed = None if by_host else BrowserFeed(field(wish, "rate", int), camera, ready)
        listens = field(wish, "task", str) == "listen"
        tap = Tap(feed or self._devices(camera), lambda: listens and self._journal.is_keeping)
        if listens:
            file = await asyncio.to_thread(ModelFile, self._teacher.path)
            start = partial(listening, file, field(wish, "sensitivity", float | int), self._journal)
        else:
            words, redone = texts(wish, "words"), field(wish, "redo", str | None)
            start = partial(recording, self._workspace, words, redone, self._teacher.finder)
        async with AsyncExitStack() as held:
            if by_host:
                await asyncio.wait_for(self._host_devices.acquire(), _PATIENCE_SECONDS / 2)
                held.callback(self._host_devices.release)
            messages = start(tap, Gauges(sends_pictures=by_host))
            work = asyncio.create_task(asyncio.to_thread(_relay, messages, send))
            reading = asyncio.create_task(_read(socket, feed))
            try:
                await asyncio.wait([work, reading], return_when=asyncio.FIRST_COMPLETED)
            finally:
                tap.stopping.set()
                if feed:
                    feed.stop()
                reading.cancel()
                outcomes = await asyncio.gather(work, reading, return_exceptions=True)
        for outcome in outcomes:
            if isinstance(outcome, Exception):
                raise outcome


async def _read(socket: web.WebSocketResponse, feed: BrowserFeed | None) -> None:
    async for message in socket:
        if feed and message.type is WSMsgType.BINARY:
            feed.feed(message.data, is_picture=False)
        elif feed and message.type is WSMsgType.TEXT:
            feed.feed(base64.b64decode(message.data), is_picture=True)


def _send(socket: web.WebSocketResponse, loop: asyncio.AbstractEventLoop, message: Message) -> None:
    """From a working thread."""
    asyncio.run_coroutine_threadsafe(socket.send_json(message), loop).result(_PATIENCE_SECONDS)


def _relay(messages: Generator[Message], send: Callable[[Message], None]) -> None:
    with suppress(Stopped, ConnectionError, TimeoutError), closing(messages):
        for message in messages:
            send(message)
