"""Learns the statistics that ship in `lipvox.training.learnt`, from development recordings alone.

LIPVOX_DATA=FOLDER python benchmarks/fitting [talk] [embedding] [confidence] [board] [joint]

Each part builds on those before it. Together they take about half an hour of one core.
"""

import sys
from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

from lipvox.training.learnt import FOLDER, statistics

if __name__ == "__main__":
    threadpool_limits(1)
    for part in sys.argv[1:] or ["talk", "embedding", "confidence", "board", "joint"]:
        np.savez_compressed(FOLDER / f"{part}.npz", **import_module(part).fit())
        statistics.cache_clear()
