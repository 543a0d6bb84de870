"""The service's connections. Whatever one client sends, only its own connection ends."""

import asyncio
import ipaddress
import logging
import socket
from contextlib import closing, suppress
from typing import cast
from urllib.parse import urlsplit

from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event
from wyoming.info import Describe
from wyoming.ping import Ping, Pong
from wyoming.wake import Detect

from lipvox.apps.wyoming.service import Detector, Service, Transcriber
from lipvox.limits import Limit
from lipvox.media.pcm import Pcm
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

CLIENTS = Limit(64, "clients", "close some")
EVENT_BYTES = Limit(1_000_000, "bytes", "send the sound in smaller chunks")
#: Frees the place of a satellite that vanished without closing.
IDLE_SECONDS = 300
_PARTING_SECONDS = 5
#: How the package's readers meet an event of the wrong shape.
_MALFORMED = LookupError, TypeError, AttributeError, ValueError, RecursionError


async def serve(service: Service, uri: str, *, discovery: bool = False) -> None:
    host, port = _address(uri)
    clients: set[asyncio.StreamWriter] = set()

    async def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        clients.add(writer)
        try:
            with suppress(OSError, EOFError, asyncio.CancelledError), closing(writer):
                await _Client(service, reader, writer).converse(len(clients))
        finally:
            clients.remove(writer)

    is_open = not ipaddress.ip_address(host).is_loopback
    if discovery and (not is_open or ":" in host):
        raise LipvoxError(
            "--discovery needs an IPv4 address that others can reach, as in tcp://0.0.0.0:10300"
        )
    with closing(await asyncio.start_server(attend, host, port)) as server:
        port = server.sockets[0].getsockname()[1]
        if discovery:
            await announce(host, port)
        log.info("serving Wyoming on %s, port %d%s", host, port, ", to anyone who can reach it" * is_open)
        await asyncio.Event().wait()


async def announce(host: str, port: int) -> None:
    from wyoming.zeroconf import HomeAssistantZeroconf
    from zeroconf import Error as ZeroconfError

    name = f"lipvox-{socket.gethostname().partition('.')[0]:.40}-{port}"
    try:
        await HomeAssistantZeroconf(port, name, None if host == "0.0.0.0" else host).register_server()
    except (ZeroconfError, OSError) as error:
        raise LipvoxError(f"cannot announce {name} ({error!r}); leave out --discovery") from None


def _address(uri: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(uri)
        if parts.scheme == "tcp" and parts.hostname and parts.port is not None:
            host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname
            return str(ipaddress.ip_address(host)), parts.port
    raise LipvoxError(f"--uri {uri}: write tcp://ADDRESS:PORT, such as tcp://127.0.0.1:10300")


class _BoundedReader:
    """The package would hold as many bytes as an event's header claims."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self.read, self.readline = reader, reader.read, reader.readline

    async def readexactly(self, count: int) -> bytes:
        EVENT_BYTES.check(min(count, 10**15), "an event")
        return await self._reader.readexactly(count)


class _Client:
    def __init__(self, service: Service, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._service, self._writer = service, writer
        self._reader = cast(asyncio.StreamReader, _BoundedReader(reader))
        self._request: Detect | Transcribe = Detect()  # a satellite may send sound without asking
        self._stream: tuple[Pcm, Detector | Transcriber] | None = None

    async def converse(self, count: int) -> None:
        try:
            CLIENTS.check(count, "the service")
            while await asyncio.wait_for(self._turn(), IDLE_SECONDS):
                pass
        except (LipvoxError, *_MALFORMED) as fault:
            text = str(fault) if isinstance(fault, LipvoxError) else f"a malformed event ({fault!r:.100})"
            log.warning("a client is dropped: %s", text)
            await async_write_event(Error(text).event(), self._writer)
            self._writer.write_eof()
            async with asyncio.timeout(_PARTING_SECONDS):  # closing on unread data would lose the message
                while await self._reader.read(65_536):
                    pass

    async def _turn(self) -> bool:
        event = await async_read_event(self._reader)
        for reply in await self._replies(event) if event else ():
            await async_write_event(reply, self._writer)
        return event is not None

    async def _replies(self, event: Event) -> list[Event]:
        if Describe.is_type(event.type):
            return [self._service.info().event()]
        if Ping.is_type(event.type):
            return [Pong(Ping.from_event(event).text).event()]
        if Detect.is_type(event.type):
            self._request, self._stream = Detect.from_event(event), None
        elif Transcribe.is_type(event.type):
            self._request, self._stream = Transcribe.from_event(event), None
        elif AudioStart.is_type(event.type):
            self._stream = self._begun(AudioStart.from_event(event))
        elif AudioChunk.is_type(event.type):
            chunk = AudioChunk.from_event(event)
            pcm, worker = self._stream = self._stream or self._begun(chunk)
            return await asyncio.to_thread(lambda: worker.push(pcm.push(chunk.audio)))
        elif AudioStop.is_type(event.type):
            worker, self._stream = self._stream[1] if self._stream else self._worker(), None
            return await asyncio.to_thread(worker.finish)
        return []  # the protocol has unknown events ignored

    def _begun(self, form: AudioStart | AudioChunk) -> tuple[Pcm, Detector | Transcriber]:
        return Pcm(form.rate, form.width, form.channels), self._worker()

    def _worker(self) -> Detector | Transcriber:
        if isinstance(self._request, Detect):
            return self._service.detector(self._request.names)
        return self._service.transcriber()
