"""The lip features that a board's lip unit measures: the lip symbol, and the mouth's shape."""

from collections.abc import Callable
from functools import partial

import numpy as np

from lipvox.frontend.registry import LipFeature, LipMeter
from lipvox.frontend.sliding import Context, Floats, dct_matrix, stacked
from lipvox.media.chunks import Picture
from lipvox.scorer.interface import Scorer
from lipvox.vision.mouth import Mouth
from lipvox_hw.contract.lips import LIP_SYMBOLS, LipReading

STACK, SPACING, AFTER = 9, 2, 6

# A codebook compares plain distances, so these say what counts: movement more than level, which differs
# from take to take, and the gap more than the width.
_OVER_TIME = dct_matrix(STACK)[:6] * np.array([[0.7], [3], [4], [3], [2], [1]], np.float32)
_MEASURES = np.array([0.6, 1, 1.5], np.float32)


def _meter(values: Callable[[LipReading], tuple[float, ...]], board: Scorer) -> LipMeter:
    from lipvox.vision.lip_window import LipWindow  # brings in OpenCV

    window = LipWindow()

    def measure(picture: Picture, mouth: Mouth) -> Floats | None:
        pixels, bounds = window.cut(picture, mouth)
        [reading] = board.read_lips([pixels], [bounds])
        return np.array(values(reading), np.float32) if reading.found else None

    return measure


def _courses(shapes: Floats) -> Floats:
    """Each measure's level, slope, bend and so on, round each frame."""
    terms = _OVER_TIME @ stacked(shapes * _MEASURES, STACK, SPACING)
    return terms.reshape(len(terms), -1)


def _varied(shapes: Floats, rng: np.random.Generator) -> Floats:
    return shapes * rng.lognormal(0, 0.05, 3).astype(np.float32) + rng.normal(0, 0.5, 3).astype(np.float32)


SYMBOL = LipFeature(
    1,
    partial(_meter, lambda reading: (reading.symbol,)),
    continuous=False,
    uses_board=True,
    symbols=LIP_SYMBOLS,
)
SHAPE = LipFeature(
    3,
    partial(_meter, lambda reading: (reading.width, reading.height, reading.gap)),
    Context((STACK - 1) * SPACING - AFTER, AFTER, _courses),
    _varied,
    uses_board=True,
)
