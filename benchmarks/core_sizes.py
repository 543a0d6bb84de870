"""What the Verilog of `lipvox export core` takes on an ECP5 85F, for 1, 2, 4 and 8 lanes of 512 rows.

python benchmarks/core_sizes.py

It goes through Yosys and nextpnr with no floorplan or tuning, as it would in someone else's design.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from doc_tables import write_table
from lipvox_hw.axis import write_axis_core
from lipvox_hw.boards.ecp5 import Ecp5Board
from lipvox_hw.contract.sizes import wide_core
from lipvox_hw.toolchain import run_tool

LANES, DEPTH, STATES = (1, 2, 4, 8), 512, 10
CELLS = Ecp5Board.resource_names
ROUTING = (
    "--85k --package CABGA381 --speed 6 --router router2 --freq 150 --timing-allow-fail "
    "--json core.json --report route.json"
)


def routed(lanes: int) -> list[str]:
    sizes = wide_core(lanes, lanes * DEPTH)
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_axis_core(sizes, folder / "core.v")
        run_tool("yosys", ["-q", "-p", "synth_ecp5 -top lipvox_core -json core.json", "core.v"], folder)
        run_tool("nextpnr-ecp5", ROUTING.split(), folder)
        report = json.loads((folder / "route.json").read_bytes())
    [clock] = report["fmax"].values()
    used = [report["utilization"][cell]["used"] for cell in CELLS]
    return [f"{figure:,}" for figure in (lanes, sizes.words(STATES), *used, int(clock["achieved"]))]


if __name__ == "__main__":
    header = "Lanes", f"Words of {STATES} states", *CELLS.values(), "Highest clock, MHz"
    write_table(
        "own-design", "core_sizes", [name[0].upper() + name[1:] for name in header], map(routed, LANES)
    )
