"""The design as Verilog, for use in other designs and other tools."""

from pathlib import Path

from amaranth.back import rtlil

from lipvox_hw.boards.known import board_named
from lipvox_hw.boards.top import Top
from lipvox_hw.core.copies import LaneCopies, lane_rtlil
from lipvox_hw.core.core import ScoringCore
from lipvox_hw.toolchain import write_verilog


def export(name: str, output: Path) -> list[Path]:
    """Write the core alone, the board's whole design, and that design's constraints. Each stands alone."""
    board = board_named(name)
    folder = output / name / "verilog"
    folder.mkdir(parents=True, exist_ok=True)
    core, top = folder / "lipvox_core.v", folder / "lipvox_top.v"
    constraints = top.with_suffix(board.constraint_suffix)

    wide = board.sizes.cycles == 1  # such a core needs no vendor's primitive
    platform = LaneCopies() if wide else board
    design = rtlil.convert(ScoringCore(board.sizes), name=core.stem, platform=platform, emit_src=False)
    write_verilog(design + (lane_rtlil(board.sizes) if wide else ""), core)
    files = board_named(name).prepare(Top(), top.stem, emit_src=False).files
    write_verilog("".join(text for name, text in files.items() if name.endswith(".il")), top)
    constraints.write_text(board.constraints("pins") + board.clock_constraints, encoding="utf-8")
    return [core, top, constraints]
