"""The commands that make gateware and put it on a board."""

from pathlib import Path
from typing import Annotated

import typer

from lipvox.apps.cli.alone import AloneOption, for_flash
from lipvox.apps.cli.options import SensitivityOption, WakeOption, WakeSecondsOption
from lipvox.apps.cli.output import print_table, tell
from lipvox_hw.boards.known import BOARDS
from lipvox_hw.errors import LipvoxError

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


def export(
    board: Annotated[
        str, typer.Argument(metavar="BOARD", help=f"{', '.join(BOARDS)}, or core for any FPGA.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FOLDER",
            help="A board gets a sub-folder. [default: build, or build/core]",
        ),
    ] = None,
    lanes: Annotated[
        int | None, typer.Option(metavar="N", help="For core: rows scored in each cycle.")
    ] = None,
    rows: Annotated[
        int | None, typer.Option(metavar="N", help="For core: rows in all. [default: what the model needs]")
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="For core: also write this model's images."),
    ] = None,
) -> None:
    """Write Verilog: a board's design, or a core for your own."""
    if board == "core":
        print(*_export_core(output or Path("build/core"), lanes, rows, model), sep="\n")
        return
    if (lanes, rows, model) != (None, None, None):
        raise LipvoxError("--lanes, --rows and --model are only for `export core`: a board's sizes are fixed")
    from lipvox_hw.boards.export import export as export_verilog

    print(*export_verilog(board, output or Path("build")), sep="\n")


def _export_core(folder: Path, lanes: int | None, rows: int | None, model_path: Path | None) -> list[Path]:
    from lipvox.apps.core_codec import CoreCodec
    from lipvox.model.model import Model
    from lipvox_sim.kit.export import NamedNetwork, export_core

    if lanes is None:
        raise LipvoxError("say how many lanes the core has: `--lanes 1` is enough for live speech")
    graphs = {}
    if model_path:
        model = Model.load(model_path)
        for name, listening in ("take", False), ("listening", True):
            codec = CoreCodec(model, listening=listening)
            graphs[name] = NamedNetwork(codec.network, codec.arc_words, codec.final_nodes)
    return export_core(folder, lanes, rows, graphs)
