"""Where the real recordings lie, and how benchmarks print their rows."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

import lipvox

DATA = Path(os.environ["LIPVOX_DATA"])
GRID, ARABIC, FSDD = DATA / "grid", DATA / "arabic", DATA / "fsdd"
SPEAKERS = sorted(ARABIC.glob("speaker*"))
RESTAURANT = DATA / "noise/restaurant.flac"

Row = Sequence[str]


@cache
def trained(recordings: Path, **options: object) -> lipvox.Model:
    return lipvox.train(recordings, lipvox.Options(**options))


def share(count: int, total: int) -> str:
    """In percent, with its 95% Wilson interval."""
    from scipy.stats import binomtest  # not at the top, where it would count in a measured process's memory

    low, high = binomtest(int(min(count, total)), total).proportion_ci(method="wilson")
    return f"{100 * count / total:.1f} ({100 * low:.1f}-{100 * high:.1f})"


def print_tables(*parts: Callable[[], Iterable[Row]]) -> None:
    """Each part that the command line names, or all. A part's first row is its header."""
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        print()
        for number, row in enumerate(by_name[name]()):
            print("|", " | ".join(row), "|", flush=True)
            if number == 0:
                print("|" + "---|" * len(row))
