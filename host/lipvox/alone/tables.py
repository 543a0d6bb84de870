"""The default sound feature and a model's projection, in the board's fixed point."""

import numpy as np

from lipvox.frontend.cepstra import BANDS, OFFSETS
from lipvox.frontend.coders import Projection
from lipvox.frontend.sliding import dct_matrix
from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.flash_model import ARITHMETIC, Halves, fixed

_BINS_HZ = np.arange(n.BINS) * n.SAMPLE_RATE / n.FFT_SIZE
#: The tables that need no model.
ANALYSIS = ARITHMETIC | {
    "window": fixed(BANDS.taper / BANDS.taper.max(), 15),
    # A bin at place 2.25 gives three quarters of its power to the second band, and a quarter to the third.
    "places": fixed(np.interp(_BINS_HZ, BANDS.edges_hz, range(n.BANDS + 2)), n.PLACE_BITS),
    "dct": fixed(dct_matrix(n.BANDS)[: n.CEPSTRA], 15),
    "taps": fixed(OFFSETS + n.TAPS_BEFORE, 0),
}


def front_end_tables(projection: Projection) -> dict[str, Halves]:
    return ANALYSIS | {
        "projection": fixed(projection.matrix.T, n.PROJECTION_BITS),
        "biases": fixed(projection.offset + 0.5, n.PROJECTION_BITS),  # the board then rounds down
    }
