"""What the Verilog of `lipvox export core` takes on an ECP5 85F, for 1, 2, 4 and 8 lanes of 512 rows.

python benchmarks/core_sizes.py [LANES ...]

It goes through Yosys and nextpnr with their default options, as it would in someone else's design.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from lipvox_hw.axis import write_axis_core
from lipvox_hw.boards.ecp5 import Ecp5Board
from lipvox_hw.contract.sizes import wide_core
from lipvox_hw.toolchain import run_tool

DEPTH, STATES = 512, 10
ROUTING = (
    "--85k --package CABGA381 --speed 6 --freq 150 --timing-allow-fail --json core.json --report route.json"
)


def routed(lanes: int, folder: Path) -> dict:
    write_axis_core(wide_core(lanes, lanes * DEPTH), folder / "core.v")
    run_tool("yosys", ["-q", "-p", "synth_ecp5 -top lipvox_core -json core.json", "core.v"], folder)
    run_tool("nextpnr-ecp5", ROUTING.split(), folder)
    return json.loads((folder / "route.json").read_bytes())


def main() -> None:
    names = Ecp5Board.resource_names
    print(f"| Lanes | Words of {STATES} states | {' | '.join(names.values())} | Highest clock, MHz |")
    print("|---:" * (len(names) + 3) + "|")
    for lanes in map(int, sys.argv[1:] or (1, 2, 4, 8)):
        with TemporaryDirectory() as folder:
            report = routed(lanes, Path(folder))
        [clock] = report["fmax"].values()
        used = [report["utilization"][cell]["used"] for cell in names]
        row = lanes, wide_core(lanes, lanes * DEPTH).words(STATES), *used, int(clock["achieved"])
        print("|", " | ".join(f"{figure:,}" for figure in row), "|", flush=True)


if __name__ == "__main__":
    main()
