"""The commands that serve a browser or Home Assistant."""

import signal
import sys
from collections.abc import Awaitable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from lipvox.apps.cli.live import CameraOption, MicrophoneOption, stop_cleanly_on_signals
from lipvox.apps.cli.options import ModelArgument, SensitivityOption


def serve(
    folder: Annotated[Path, typer.Argument(help="Where each word gets its sub-folder of takes.")] = Path(
        "words"
    ),
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The model file. [default: FOLDER.lipvox]")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 admits the network, with HTTPS and a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes any that is free.")] = 8470,
    https: Annotated[bool, typer.Option("--https", help="Use HTTPS and a token on loopback too.")] = False,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="PEM with your own certificate and its key.")
    ] = None,
    microphone: MicrophoneOption = None,
    camera: CameraOption = "0",
    noise: Annotated[Path | None, typer.Option(metavar="FILE", help="As for `train`.")] = None,
    finder: Annotated[str | None, typer.Option(metavar="NAME", help="As for `train`.")] = None,
    pretrained: Annotated[bool, typer.Option(help="As for `train`.")] = True,
) -> None:
    """Teach, try and improve your words on a page in a browser."""
    from lipvox.apps.web import routes, server
    from lipvox.apps.web.teacher import Teacher
    from lipvox.apps.web.workspace import Workspace
    from lipvox.media.devices import Devices
    from lipvox.training.options import Options

    stop_cleanly_on_signals()
    workspace = Workspace(folder)
    beside = Path(f"{folder.resolve() if folder.name in ('', '..') else folder}.lipvox")
    teacher = Teacher(workspace, model or beside, Options(noise=noise, finder=finder, pretrained=pretrained))
    application = partial(
        routes.application,
        workspace,
        teacher,
        lambda sees: Devices(microphone, camera if sees else None, insist=True),
    )
    _until_stopped(server.serve(application, host, port, https=https, certificate=certificate))


def wyoming(
    model: ModelArgument,
    uri: Annotated[
        str,
        typer.Option("--uri", metavar="URI", help="Where to listen; tcp://0.0.0.0:10300 admits the network."),
    ] = "tcp://127.0.0.1:10300",
    wake: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="A wake word; may be repeated. [default: any]")
    ] = None,
    language: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE", help="The assistant's language; may be repeated. [default: en]"),
    ] = None,
    sensitivity: SensitivityOption = None,
    discovery: Annotated[bool, typer.Option("--discovery", help="Let Home Assistant find it.")] = False,
) -> None:
    """Be a wake-word and speech-to-text service for Home Assistant."""
    from lipvox.apps.listen.watching import ModelFile
    from lipvox.apps.wyoming import server
    from lipvox.apps.wyoming.service import Service
    from lipvox.decoder.sensitivity import Sensitivity

    stop_cleanly_on_signals()
    service = Service(ModelFile(model), wake or (), language or ["en"], Sensitivity.parse(sensitivity))
    _until_stopped(server.serve(service, uri, discovery=discovery))


def _until_stopped(serving: Awaitable[None]) -> None:
    """The loop takes the stopping signals over: an interrupt that is raised inside a finaliser is lost."""
    import asyncio

    async def run() -> None:
        task = asyncio.ensure_future(serving)
        for number in signal.valid_signals() if sys.platform != "win32" else ():
            if signal.getsignal(number) is signal.default_int_handler:
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        await task

    try:
        asyncio.run(run())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
