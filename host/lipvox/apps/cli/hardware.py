"""The commands that make gateware and put it on a board."""

from pathlib import Path
from typing import Annotated

import typer

from lipvox.apps.cli.alone import AloneOption, for_flash
from lipvox.apps.cli.options import SensitivityOption, WakeOption, WakeSecondsOption
from lipvox.apps.cli.output import print_table, tell
from lipvox_hw.boards.known import BOARDS

_STATES = 10

BoardArgument = Annotated[str, typer.Argument(metavar="BOARD", help=f"{' or '.join(BOARDS)}.")]
FolderOption = Annotated[
    Path, typer.Option("--output", "-o", metavar="FOLDER", help="Holds a sub-folder for each board.")
]


def build(
    board: BoardArgument,
    output: FolderOption = Path("build"),
    clock: Annotated[
        float | None, typer.Option(metavar="MHZ", help="Run at this clock. [default: the board's usual one]")
    ] = None,
    alone: AloneOption = False,
) -> None:
    """Make a board's bitstream."""
    from lipvox_hw.boards.build import build as build_bitstream
    from lipvox_hw.boards.known import board_named

    report = build_bitstream(board, output, clock_mhz=clock, alone=alone)
    sizes = board_named(board, alone=alone).sizes
    print_table(
        [
            *((name, f"{used:,} of {available:,}") for name, (used, available) in report.resources.items()),
            ("clock", f"{report.clock_mhz:.2f} MHz"),
            ("highest clock allowed", f"{report.reached_mhz:.2f} MHz"),
            ("rows", f"{sizes.rows:,}"),
            (f"words of {_STATES} states", f"{sizes.words(_STATES):,}"),
        ]
    )
    print(report.bitstream)


def flash(
    board: BoardArgument,
    output: FolderOption = Path("build"),
    port: Annotated[
        str | None,
        typer.Option("--port", metavar="PORT", help="Its serial port, if USB does not name the board."),
    ] = None,
    alone: AloneOption = False,
    model: Annotated[
        Path | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="What a board alone listens for. Without --alone, write only this.",
        ),
    ] = None,
    wake: WakeOption = None,
    wake_seconds: WakeSecondsOption = 3.0,
    sensitivity: SensitivityOption = None,
) -> None:
    """Write the bitstream to the board's flash."""
    from lipvox.alone.flashing import flash_alone
    from lipvox.decoder.sensitivity import Sensitivity
    from lipvox.model.model import Model
    from lipvox.scorer.flashing import flash_and_confirm

    if (wake or sensitivity) and not model:
        raise typer.BadParameter("--wake and --sensitivity need --model")
    if model:
        held = for_flash(Model.load(model), Sensitivity.parse(sensitivity), wake, wake_seconds)
        found = flash_alone(board, output, held, port, bitstream=alone)
        tell(f"the {board} now listens by itself: follow it with `listen --alone --board {found}`")
    elif alone:
        found = flash_alone(board, output, None, port)
        tell(f"the {board} now runs lipvox alone: try `lipvox selftest --board {found}`")
    else:
        tell(f"the {board} now runs lipvox: use it with `--board {flash_and_confirm(board, output, port)}`")


def export(board: BoardArgument, output: FolderOption = Path("build")) -> None:
    """Write a board's core and whole design as Verilog."""
    from lipvox_hw.boards.export import export as export_verilog

    print(*export_verilog(board, output), sep="\n")
