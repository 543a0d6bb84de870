"""Statistics of general speech, which `benchmarks/fitting` learns. docs/method.md credits the recordings."""

from functools import cache
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent


@cache
def statistics(name: str) -> dict[str, np.ndarray]:
    with np.load(FOLDER / f"{name}.npz") as file:
        return dict(file)
