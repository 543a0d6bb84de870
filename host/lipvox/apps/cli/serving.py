"""The commands that serve other programs."""

from typing import Annotated

import typer

from lipvox.apps.cli.live import stop_cleanly_on_signals
from lipvox.apps.cli.options import ModelArgument, SensitivityOption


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
    import asyncio

    from lipvox.apps.listen.watching import ModelFile
    from lipvox.apps.wyoming.server import serve
    from lipvox.apps.wyoming.service import Service
    from lipvox.decoder.sensitivity import Sensitivity

    stop_cleanly_on_signals()
    service = Service(ModelFile(model), wake or (), language or ["en"], Sensitivity.parse(sensitivity))
    asyncio.run(serve(service, uri, discovery=discovery))
