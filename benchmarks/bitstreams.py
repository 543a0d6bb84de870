"""What each bitstream uses of its FPGA, and its clock.

python benchmarks/bitstreams.py

It reads the reports that `lipvox build` left in ./build, and first builds whatever is missing there.
"""

import logging
from pathlib import Path

from doc_tables import write_table
from lipvox_hw.boards.build import BuildReport, bitstream_path, build
from lipvox_hw.boards.known import board_named

OUTPUT, STATES = Path("build"), 10
TITLES = {"icebreaker": "iCEBreaker", "ulx3s": "ULX3S"}


def built(name: str, *, alone: bool = False) -> BuildReport:
    try:
        return BuildReport.load(bitstream_path(board_named(name, alone=alone), OUTPUT).parent)
    except FileNotFoundError:
        return build(name, OUTPUT, alone=alone)


def column(name: str, *, alone: bool = False) -> dict[str, str]:
    report, sizes = built(name, alone=alone), board_named(name, alone=alone).sizes
    return {
        "Clock": f"{report.clock_mhz:.5g} MHz",
        "Highest clock that the routing allows": f"{report.reached_mhz:.1f} MHz",
        "Rows": f"{sizes.rows:,}",
        f"Words of {STATES} states": "" if alone else f"{sizes.words(STATES):,}",
        **{
            kind[0].upper() + kind[1:]: f"{used:,} of {available:,}"
            for kind, (used, available) in report.resources.items()
        },
    }


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    columns = {title: column(name) for name, title in TITLES.items()}
    columns["iCEBreaker with `--alone`"] = column("icebreaker", alone=True)
    names = dict.fromkeys(name for each in columns.values() for name in each)
    rows = ([name, *(each.get(name, "") for each in columns.values())] for name in names)
    write_table("boards", "bitstreams", ["", *columns], rows)
