"""What the page can ask for."""

import asyncio
import shlex
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from lipvox import limits
from lipvox.apps.web.activities import TAKES
from lipvox.apps.web.fields import field, texts
from lipvox.apps.web.guard import Guard, add_headers
from lipvox.apps.web.journal import MOST_BYTES, MOST_EVENTS, Journal
from lipvox.apps.web.sockets import Sockets
from lipvox.apps.web.teacher import Teacher
from lipvox.apps.web.workspace import Workspace
from lipvox.media.chunks import Samples
from lipvox.media.files import read_sound
from lipvox.media.sources import Source
from lipvox.media.writer import encoded_media
from lipvox_hw.errors import LipvoxError

REQUEST_BYTES = 64_000
_PAGE_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}


def application(
    workspace: Workspace, teacher: Teacher, devices: Callable[[bool], Source], token: str | None
) -> web.Application:
    """`devices` opens the host's microphone, with its camera if asked."""
    journal = Journal()
    sockets = Sockets(workspace, teacher, journal, devices)

    def state(_: object) -> dict[str, object]:
        listing = workspace.listing()
        words = [{"word": word, "takes": list(map(workspace.name_of, listing[word]))} for word in listing]
        places = {"folder": str(workspace.folder), "path": shlex.quote(str(teacher.path))}
        sizes = {"enough_takes": TAKES, "most_events": MOST_EVENTS, "most_bytes": MOST_BYTES}
        return {"words": words} | places | sizes | teacher.state(listing) | journal.state()

    def take_sound(body: object) -> bytes:
        return _wav(read_sound(workspace.take(field(body, "take", str)), 0, limits.TAKE_SECONDS.most))

    requests: dict[str, Callable[[Any], object]] = {
        "state": state,
        "add-words": lambda body: workspace.add_words(texts(body, "words")),
        "delete-word": lambda body: workspace.delete_word(field(body, "word", str)),
        "delete-take": lambda body: workspace.take(field(body, "take", str)).unlink(),
        "take-sound": take_sound,
        "train": lambda _: teacher.start(),
        "go-back": lambda _: teacher.go_back(),
        "keep": lambda body: journal.keep(field(body, "on", bool)),
        "event-sound": lambda body: _wav(journal.cut(field(body, "id", int)).samples),
        "mark": lambda body: journal.mark(field(body, "id", int), field(body, "word", str | None), workspace),
    }
    app = web.Application(middlewares=[Guard(token).check], client_max_size=REQUEST_BYTES)
    app.add_routes(web.post(f"/api/{name}", _answering(work)) for name, work in requests.items())
    app.router.add_get("/api/live", sockets.handle)
    for file in files(__package__).joinpath("page").iterdir():
        if kind := _PAGE_TYPES.get(file.name.rpartition(".")[2]):
            app.router.add_get(f"/{file.name}".removesuffix("index.html"), _showing(file.read_bytes(), kind))
    app.on_response_prepare.append(add_headers)
    app.on_shutdown.append(sockets.close)
    return app


def _wav(samples: Samples) -> bytes:
    return encoded_media("sound.wav", samples, ())


def _answering(work: Callable[[Any], object]) -> Handler:
    async def answer(request: web.Request) -> web.Response:
        try:
            body = await request.json()
        except ValueError, LookupError, RecursionError:
            raise web.HTTPBadRequest(text="the request is not JSON") from None
        try:
            result = await asyncio.to_thread(work, body)
        except (LipvoxError, OSError) as fault:
            raise web.HTTPBadRequest(text=str(fault).encode(errors="backslashreplace").decode()) from None
        if isinstance(result, bytes):
            return web.Response(body=result, content_type="audio/wav")
        return web.json_response(result)

    return answer


def _showing(content: bytes, kind: str) -> Handler:
    async def show(_: web.Request) -> web.Response:
        return web.Response(body=content, content_type=kind, charset="utf-8")

    return show
