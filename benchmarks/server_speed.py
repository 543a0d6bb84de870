"""The part of `host_speed.py` that times the page and the Wyoming service, each as a process on loopback."""

import asyncio
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import numpy as np
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import Eventable
from wyoming.info import Describe
from wyoming.wake import Detect

from corpora import Row
from lipvox.media.chunks import SAMPLE_RATE, Samples
from timing import LIPVOX, arabic, scratch, spaced, taught

_BLOCK = SAMPLE_RATE // 50


class _Laps(dict[str, float]):
    """Seconds, by what took them."""

    @contextmanager
    def of(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self[name] = time.perf_counter() - start


@contextmanager
def _serving(laps: _Laps, command: str, *arguments: object) -> Iterator[int]:
    """Its port."""
    with laps.of(f"`{command}` starts"):
        typed = [*LIPVOX, command, *map(str, arguments)]
        process = subprocess.Popen(typed, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        found = next(filter(None, map(re.compile(r"127\.0\.0\.1(?::|, port )(\d+)").search, process.stdout)))
    try:
        yield int(found[1])
    finally:
        process.terminate()
        process.communicate()


def _blocks(samples: Samples) -> list[bytes]:
    whole = (np.clip(samples, -1, 1) * 32767).astype("<i2")
    return [whole[first : first + _BLOCK].tobytes() for first in range(0, len(whole), _BLOCK)]


async def _page(laps: _Laps, port: int, word: str, blocks: list[bytes]) -> None:
    async def ask(name: str, **body: object) -> dict:
        async with client.post(f"/api/{name}", json=body) as response:
            return await response.json() if response.content_type == "application/json" else {}

    async def speak(name: str, until: str, **wish: object) -> None:
        async with client.ws_connect("/api/live") as socket:
            with laps.of(f"Page: {name} starts"):
                await socket.send_json({"host": False, "camera": False, "rate": SAMPLE_RATE} | wish)
                await socket.receive_json()
            with laps.of(f"Page: {name} a word, sent at once"):
                for block in blocks:
                    await socket.send_bytes(block)
                while (await socket.receive_json())["kind"] != until:
                    pass

    origin = f"http://127.0.0.1:{port}"
    async with aiohttp.ClientSession(origin, headers={"Origin": origin}, raise_for_status=True) as client:
        with laps.of("Page: opening"):
            await (await client.get("/")).read()
            take = (await ask("state"))["words"][-2]["takes"][0]
        await ask("keep", on=True)
        await speak("recording", "changed", task="record", words=[word], redo=None)
        await speak("listening", "changed", task="listen", sensitivity=0.5)
        event = (await ask("state"))["events"][0]["id"]
        for name, request, body in (
            ("refreshing", "state", {}),
            ("adding a word", "add-words", {"words": ["new"]}),
            ("playing a take", "take-sound", {"take": take}),
            ("playing an event", "event-sound", {"id": event}),
            ("marking an event", "mark", {"id": event, "word": word}),
            ("deleting a take", "delete-take", {"take": take}),
            ("deleting a word", "delete-word", {"word": word}),
            ("going back to the model before", "go-back", {}),
        ):
            with laps.of(f"Page: {name}"):
                await ask(request, **body)


async def _wyoming(laps: _Laps, port: int, blocks: list[bytes]) -> None:
    async def answer(request: Eventable, sound: list[bytes]) -> None:
        chunks = [AudioChunk(SAMPLE_RATE, 2, 1, block) for block in sound]
        async with AsyncTcpClient("127.0.0.1", port) as client:
            for each in [request, *([AudioStart(SAMPLE_RATE, 2, 1), *chunks, AudioStop()] if sound else [])]:
                await client.write_event(each.event())
            if (event := await client.read_event()).type == "error":
                raise RuntimeError(event.data)

    with laps.of("Wyoming: describing"):
        await answer(Describe(), [])
    for name, request in ("a transcript", Transcribe()), ("a wake word", Detect()):
        for clients, whom in (1, "one satellite"), (10, "ten satellites at once"):
            with laps.of(f"Wyoming: {name}, for {whom}"):
                await asyncio.gather(*(answer(request, blocks) for _ in range(clients)))


def _laps(words: int) -> _Laps:
    laps, folder, takes = _Laps(), scratch(), arabic("train", words)
    for take in takes:
        (folder / take.label).mkdir(parents=True, exist_ok=True)
        shutil.copy(take.path, folder / take.label)
    for suffix in ".previous.lipvox", ".lipvox":
        model = shutil.copy(taught(f"{words} words").path, folder.with_suffix(suffix))
    blocks = _blocks(spaced(takes[:1], 3))
    with _serving(laps, "serve", folder, "--port", 0) as port:
        asyncio.run(asyncio.wait_for(_page(laps, port, takes[0].label, blocks), 60))
    with _serving(laps, "wyoming", model, "--uri", "tcp://127.0.0.1:0") as port:
        asyncio.run(asyncio.wait_for(_wyoming(laps, port, blocks), 60))
    return laps


def speed_servers() -> Iterator[Row]:
    yield "Action", "20 words, ms", "200 words, ms"
    small, large = _laps(20), _laps(200)
    for name in small:
        yield name, *(f"{1000 * laps[name]:.0f}" for laps in (small, large))
