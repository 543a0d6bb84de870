"""Every reader of input from outside, as a function of a file, with good inputs to mutate."""

import asyncio
import io
import json
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import AsyncMock, Mock
from zipfile import ZipFile

import cv2
import numpy as np
from aiohttp.test_utils import TestClient, TestServer
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import write_event
from wyoming.info import Describe
from wyoming.wake import Detect

import lipvox
from lipvox.alone.console import Console
from lipvox.apps.actions.table import read_actions
from lipvox.apps.listen.vocabulary import Commands
from lipvox.apps.listen.watching import ModelFile
from lipvox.apps.mqtt.broker import Broker
from lipvox.apps.web.feeds import BrowserFeed
from lipvox.apps.web.routes import application
from lipvox.apps.web.teacher import Teacher
from lipvox.apps.web.workspace import Workspace
from lipvox.apps.wyoming.server import _Client
from lipvox.apps.wyoming.service import Service
from lipvox.frontend.clips import Clip
from lipvox.language.grammar import read_grammar
from lipvox.language.lexicon import read_lexicon
from lipvox.media.chunks import Picture
from lipvox.media.files import read_media, read_sound
from lipvox.media.pcm import Pipe
from lipvox.media.writer import write_media
from lipvox.talker.takes import say, write_takes
from lipvox_hw.alone.console import GREETING, Line
from lipvox_hw.alone.flash_model import VERSION
from lipvox_hw.contract.image import pack_replies

PROGRAM = json.dumps(sys.executable)
LISTS = [
    'path,label,start,end,speaker\na.wav,"zoom, in",0.5,1.25,ann\n\na.wav,stój,,,\n',
    "Takes\r\nPath ; Transcript;Start (s)\r\n.\\a.wav;go left now;1,5e0\r\n",
]
GRAMMARS = [
    '#JSGF V1.0 UTF-8;\ngrammar g;\npublic <a> = /2/ go [<b>]+ {tag} | /.5/ "zoom in" <NULL>; // c\n'
    "<b> = (left | يمين)* <c>; /* d */ <c> = one [<c>] | <VOID>;",
    "move (left | right) <d> <d>;\n<d> = a | b c;",
]
LEXICONS = [';;; c\nZERO  Z IY1 R OW0\nZERO(1) Z IH1 R OW0 # c\n"zoom in" Z UW M\nturn on\tT ER N\n']
COMMANDS = Commands(SimpleNamespace(labels=("go", "stop", "stój"), speakers=(), grammar=None))
ACTIONS = [
    f'timeout = 2.5\n[actions]\n"stój" = [{PROGRAM}, "{{label}}"]\n"*" = ["./a.wav"]\n',
    f"[actions]\nstop = {{ run = [{PROGRAM}] }}\n[actions.go]\nrun = [{PROGRAM}, 'C:\\a']\ncooldown = 0",
]
TAGGED = [
    "#JSGF V1.0; grammar g; import <other.*>; import <other.b>;\n"
    "public <a> = fan {fan} <b>+ {speed=} | (light | lamp) {light} [on {state=1}] <other.b> <g.c>; <c> = x*;"
]
IMPORTED = "#JSGF V1.0; grammar other; public <b> = one {n=1} | two {n=2};"
URLS = ["mqtt://ann@127.0.0.1:1883/home/k%C3%BCche", "mqtts://[::1]/a", "mqtt://ann:secret@bücher.invalid"]
REQUESTS = [
    'add-words {"words": ["zoom in", "stój"]}',
    'delete-word {"word": "stop"}',
    'delete-take {"take": "stop/01.wav"}',
    'take-sound {"take": "left/01.wav"}',
    'keep {"on": true}',
    'event-sound {"id": 1}',
    'mark {"id": 1, "word": null}',
    'live {"task": "record", "words": ["a"], "redo": "left/01.wav", '
    '"host": false, "camera": false, "rate": 8000}',
    'live {"task": "listen", "sensitivity": 0.5, "host": false, "camera": true, "rate": 48000}',
]


class Reader(NamedTuple):
    read: Callable[[Path], object]
    seeds: list[str] | list[bytes]


def play(path: Path) -> None:
    for chunk in read_media(path, end=10):
        assert chunk.bgr().size if isinstance(chunk, Picture) else np.isfinite(chunk.samples).all()


def media_files(folder: Path) -> list[bytes]:
    rng = np.random.default_rng(0)
    samples = rng.normal(0, 0.01, 4000).astype(np.float32)
    pictures = [(number / 25, rng.integers(0, 255, (16, 16, 3), np.uint8)) for number in range(6)]
    for name in ("a.wav", "a.flac", "a.mkv", "a.mp4"):
        write_media(folder / name, samples, pictures if name.startswith("a.m") else ())
    return [path.read_bytes() for path in sorted(folder.glob("a.*"))]


def meanings(path: Path) -> None:
    tags = read_grammar(path).tags
    for sentence in "fan one two", "light on one", "lamp two x x":
        tags.meaning(sentence.split())


def piped(path: Path) -> None:
    with path.open("rb") as pipe:
        assert all(np.isfinite(sound.samples).all() for sound in Pipe(pipe).chunks())


def pictured(path: Path) -> None:
    feed = BrowserFeed(16_000, True, lambda: None)
    feed.feed(path.read_bytes(), is_picture=True)
    picture = next(feed.chunks())
    assert picture.bgr().shape == (*picture.grey.shape, 3)


def from_a_board(path: Path) -> None:
    """As lines, and as an identity and samples. The board is unplugged after its last byte."""

    def read(_: int) -> bytes:
        if not (piece := received.read(len(GREETING) + 16)):
            raise OSError
        return piece

    for follow in Console.lines, Console.samples:
        received = io.BytesIO(path.read_bytes())
        with suppress(lipvox.LipvoxError):
            list(islice(follow(Console(Mock(read=read))), 1000))


def stored_model(model: Path) -> Reader:
    """Its JSON is mutated, since the archive's checksums stop any other damage."""
    with ZipFile(model) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    samples = say("left").samples

    def read(path: Path) -> None:
        with ZipFile(path.with_suffix(".lipvox"), "w") as archive:
            for name, content in (members | {"model.json": path.read_bytes()}).items():
                archive.writestr(name, content)
        lipvox.Recogniser(lipvox.Model.load(archive.filename)).recognise_samples(samples)

    return Reader(read, [members["model.json"].decode()])


def replies(model: Path, take: Path) -> Reader:
    loaded = lipvox.Model.load(model)
    codec, recogniser = lipvox.CoreCodec(loaded), lipvox.Recogniser(loaded)
    frames = Clip(read_sound(take), []).encoded(loaded.front_end, loaded.streams)
    return Reader(
        lambda path: codec.words(path.read_bytes()), [pack_replies(recogniser.best_path(frames).replies)]
    )


def wyoming(model: Path) -> Reader:
    service, sent = Service(ModelFile(model), (), ["en"], lipvox.Sensitivity()), io.BytesIO()
    sound = AudioStart(16_000, 2, 1), AudioChunk(16_000, 2, 1, b"ab" * 200), AudioStop()
    for each in Describe(), Detect(["left"]), *sound, Transcribe(), *sound:
        write_event(each.event(), sent)

    async def converse(content: bytes) -> None:
        reader = asyncio.StreamReader()
        reader.feed_data(content)
        reader.feed_eof()
        with suppress(EOFError):
            await _Client(service, reader, Mock(drain=AsyncMock())).converse(1)

    return Reader(lambda path: asyncio.run(converse(path.read_bytes())), [sent.getvalue().decode()])


def page(model: Path, takes: Path) -> Reader:
    """A request's name, a space and its body. Each goes to a new copy of the folder."""

    async def ask(folder: Path, name: str, body: bytes) -> None:
        workspace = Workspace(shutil.copytree(takes, folder))
        app = application(
            workspace, Teacher(workspace, model, lipvox.Options(pretrained=False)), Mock(), None
        )
        async with TestClient(TestServer(app, host="127.0.0.1")) as client:
            client.session.headers["Origin"] = str(client.make_url("")).rstrip("/")
            if name == "live":
                async with client.ws_connect("/api/live") as socket:
                    await socket.send_str(body.decode(errors="replace"))
                    is_taken = (await socket.receive_json())["kind"] == "ready"
            else:
                status = (await client.post(f"/api/{name}", data=body)).status
                is_taken = status == 200
                assert status < 500, status
            assert (await client.post("/api/state", json={})).ok
        if not is_taken:
            raise lipvox.LipvoxError("refused")

    def read(path: Path) -> None:
        name, _, body = path.read_bytes().partition(b" ")
        names = [request.split()[0] for request in REQUESTS]
        shutil.rmtree(folder := path.with_name("served"), ignore_errors=True)
        asyncio.run(ask(folder, name.decode() if name in map(str.encode, names) else names[0], body))

    return Reader(read, REQUESTS)


def readers(folder: Path) -> dict[str, Reader]:
    media, model = media_files(folder), folder / "model.lipvox"
    (folder / "a.wav").chmod(0o700)  # to count as a program; nothing is run
    (folder / "other.jsgf").write_text(IMPORTED)
    take, *_ = write_takes(folder / "words", ["left", "stop"], 2, suffix=".wav")
    lipvox.train(folder / "words", lipvox.Options(pretrained=False)).save(model)
    jpeg = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 255, (24, 24, 3), np.uint8))[1].tobytes()
    board = (
        GREETING
        + bytes([VERSION, *[0] * 15, *[0x80, 1, 2, 0x84, 3, 4] * 9])
        + Line(1, "go", 90, 5, 1).pack() * 4
    )
    return {
        "lists": Reader(lipvox.read_takes, LISTS),
        "grammars": Reader(read_grammar, GRAMMARS),
        "tags and imports": Reader(meanings, TAGGED),
        "lexicons": Reader(read_lexicon, LEXICONS),
        "actions": Reader(lambda path: read_actions(path, COMMANDS), ACTIONS),
        "media": Reader(play, media),
        "pipes": Reader(piped, [(folder / "a.wav").read_bytes()]),
        "models": stored_model(model),
        "MQTT URLs": Reader(lambda path: Broker.of(path.read_bytes().decode(errors="surrogateescape")), URLS),
        "Wyoming events": wyoming(model),
        "the page's requests": page(model, folder / "words"),
        "the page's pictures": Reader(pictured, [jpeg]),
        "a board alone": Reader(from_a_board, [board]),
        "a core's replies": replies(model, take),
    }
