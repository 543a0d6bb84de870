"""From the design to a bitstream that meets timing, with pip-installed tools alone."""

import json
import logging
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from lipvox_hw.boards.known import board_named
from lipvox_hw.errors import LipvoxError
from lipvox_hw.toolchain import HIDDEN_ELEMENTS, UNCHECKED_MEMORIES, run_tool

logger = logging.getLogger(__name__)

_REPORT = "report.json"
_HOPELESS = 0.7  # of the clock: no other seed would make up for so much
#: Yosys only warns of these, but the netlist is then wrong.
_MISCOMPILED = re.compile("Driver-driver conflict|Drivers conflicting|multiple conflicting drivers")


@dataclass(frozen=True)
class BuildReport:
    bitstream: Path
    clock_mhz: float  #: what the PLL makes
    reached_mhz: float  #: what the routed design would allow
    seed: int
    resources: dict[str, list[int]]  #: used and available

    def save(self) -> None:
        fields = asdict(self) | {"bitstream": self.bitstream.name}
        self.bitstream.with_name(_REPORT).write_text(json.dumps(fields, indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        fields = json.loads((folder / _REPORT).read_text(encoding="utf-8"))
        return cls(**fields | {"bitstream": folder / fields["bitstream"]})


def bitstream_path(board: Any, output: Path) -> Path:
    return output / f"{board.sizes.name}{board.variant}" / f"lipvox{board.bitstream_suffix}"


def build(name: str, output: Path, *, clock_mhz: float | None = None, alone: bool = False) -> BuildReport:
    """Build in ``output/name``. A build that fails leaves no bitstream there, not even an older one.

    Without `clock_mhz`, a tunable board gets the fastest clock that its routed design allows.
    """
    board = board_named(name, clock_mhz, alone=alone)
    bitstream = bitstream_path(board, output)
    folder = bitstream.parent
    folder.mkdir(parents=True, exist_ok=True)
    for stale in bitstream, folder / _REPORT:
        stale.unlink(missing_ok=True)

    logger.info("synthesising (each tool's first run also compiles it, which can take a minute or two)")
    _synthesise(board, folder)
    _finish_netlist(board, folder / "top.json")
    best = 0.0
    for seed in board.seeds:
        logger.info("placing and routing for %g MHz, seed %d", board.clock_hz / 1e6, seed)
        reached, resources = _route(board, seed, folder)
        if board.tunable and clock_mhz is None and reached >= board.slowest_mhz:
            board.set_clock(reached)
            logger.info("setting the clock to %g MHz", board.clock_hz / 1e6)
            run_tool(board.router, [*board.retune(folder), "--quiet"], folder)
        if reached >= board.clock_hz / 1e6:
            run_tool(board.packer, board.pack_arguments(bitstream.name), folder)
            report = BuildReport(bitstream, board.clock_hz / 1e6, reached, seed, resources)
            report.save()
            return report
        best = max(best, reached)
        if best < _HOPELESS * board.clock_hz / 1e6:
            break
    slower = "" if alone else f"build with `--clock {max(int(best) - 2, board.slowest_mhz):g}`, or "
    raise LipvoxError(
        f"the {name} design reached {best:.1f} MHz and its clock is {board.clock_hz / 1e6:g} MHz: "
        f"{slower}see {folder / 'route.log'}"
    )


def write_sources(board: Any, folder: Path) -> list[str]:
    """Write the board's design and constraints, and return the names of the RTLIL files."""
    files = board.prepare(
        board.top(), "top", emit_src=False, **{board.constraint_option: board.clock_constraints}
    ).files
    sources = [name for name in files if name.endswith(".il")]
    for name in *sources, f"top{board.constraint_suffix}":
        (folder / name).write_text(files[name], encoding="utf-8")
    return sources


def _synthesise(board: Any, folder: Path) -> None:
    reading = [f"read_rtlil {source}" for source in write_sources(board, folder)]
    passes = "proc", UNCHECKED_MEMORIES, HIDDEN_ELEMENTS, board.synthesis
    script = "; ".join([*reading, *passes, "write_json top.json"])
    if _MISCOMPILED.search(run_tool("yosys", ["-q", "-l", "synthesis.log", "-p", script], folder)):
        raise LipvoxError(
            f"yosys miscompiled the design (see {folder / 'synthesis.log'}): try another version"
        )


def _finish_netlist(board: Any, path: Path) -> None:
    netlist = json.loads(path.read_bytes())
    board.finish_netlist(netlist["modules"]["top"]["cells"])
    path.write_text(json.dumps(netlist), encoding="utf-8")


def _route(board: Any, seed: int, folder: Path) -> tuple[float, dict[str, list[int]]]:
    """The highest clock that this placement allows, and what it uses."""
    placing = ["--json", "top.json", "--seed", str(seed), *board.placing.split()]
    options = ["--report", "route.json", "--log", "route.log", "--timing-allow-fail", "--quiet"]
    for arguments in board.router_runs(placing):
        run_tool(board.router, [*arguments, *options], folder)
    report = json.loads((folder / "route.json").read_text(encoding="utf-8"))
    cells = report["utilization"]
    resources = {
        name: [cells[cell]["used"], cells[cell]["available"]] for cell, name in board.resource_names.items()
    }
    return board.highest_mhz(min(clock["achieved"] for clock in report["fmax"].values()), folder), resources
