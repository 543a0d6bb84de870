"""Where the real recordings lie, and how benchmarks write a share."""

import os
from collections.abc import Sequence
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
