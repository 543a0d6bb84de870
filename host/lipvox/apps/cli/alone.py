"""What the commands need for a board that listens by itself, and `selftest`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipvox.apps.cli.options import InputOption

if TYPE_CHECKING:
    from collections.abc import Generator

    from lipvox.apps.listen.listening import ListenSettings, Moment
    from lipvox.decoder.sensitivity import Sensitivity
    from lipvox.media.sources import Source
    from lipvox.model.model import Model
    from lipvox_hw.alone.flash_model import FlashModel

AloneOption = Annotated[
    bool, typer.Option("--alone", help="For a board that listens by itself, with its own microphone.")
]
PortOption = Annotated[
    str, typer.Option("--board", metavar="BOARD", help="auto, a port, a pyserial URL or sim.")
]


def for_flash(
    model: Model,
    sensitivity: Sensitivity | None = None,
    wake: str | None = None,
    wake_seconds: float = 3.0,
) -> FlashModel:
    from lipvox.alone.conversion import flash_model
    from lipvox.apps.listen.vocabulary import Commands

    return flash_model(model, sensitivity, Commands(model, wake).wake, wake_seconds)


def follow_alone(model: Model, source: Source | None, settings: ListenSettings) -> Generator[Moment]:
    """A moment for each command. `source` is None for the board's own microphone."""
    from lipvox.alone.listening import listen_alone
    from lipvox.apps.listen.listening import Moment
    from lipvox.decoder.sensitivity import Sensitivity

    if settings.board not in ("cpu", "sim") and (settings.wake or settings.sensitivity != Sensitivity()):
        raise typer.BadParameter(
            "a board alone has --wake and --sensitivity in its flash: give them to `flash`"
        )
    held = for_flash(model, settings.sensitivity, settings.wake, settings.wake_seconds)
    with closing(listen_alone(held, settings.board, source)) as commands:
        yield from (Moment(heard.end, [heard], None, lambda: None, None) for heard in commands)


def selftest(
    board: PortOption = "auto",
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="The model that the board should hold.")
    ] = None,
    input_file: InputOption = None,
) -> None:
    """Check a board's link, flash, microphone and core."""
    from lipvox.alone.microphone import open_alone
    from lipvox.alone.selftest import selftest as checks
    from lipvox.media.sources import Playback
    from lipvox.model.model import Model

    held = for_flash(Model.load(model)) if model else None
    port = open_alone(board, Playback(input_file) if input_file else None, held.packed() if held else b"")
    passed = True
    for check in checks(port, held):
        print(check.part, "ok" if check.passed else "FAILED", check.finding, sep="\t", flush=True)
        passed &= check.passed
    if not passed:
        raise typer.Exit(1)
