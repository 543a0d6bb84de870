"""Dynamic time warping: how alike two sequences are, whatever their pace."""

from collections.abc import Sequence

import numpy as np

from lipvox.frontend.cepstra import STACKED_CEPSTRA
from lipvox.frontend.sliding import Floats
from lipvox.media.chunks import Samples

#: Frames are compared from the first to the last that has this share of the peak's power.
_LOUD_SHARE = 10**-2.2
_FRAME_STEP = 3


def dtw_distance(first: Floats, second: Floats) -> float:
    """The mean cosine distance along the best alignment of two [frames, features] arrays, end to end."""
    first, second = (x / (np.linalg.norm(x, axis=1, keepdims=True) + 1e-12) for x in (first, second))
    costs = 1 - first @ second.T
    sums = costs.cumsum(axis=1)
    totals = sums[0] + costs[0, 0]
    for row, along in zip(costs[1:], sums[1:], strict=True):
        entering = totals + row
        # A diagonal step counts twice, so that every path has the same weight.
        np.minimum(entering[1:], totals[:-1] + 2 * row[1:], out=entering[1:])
        totals = along + np.minimum.accumulate(entering - along)  # all steps along the row at once
    return float(totals[-1]) / (len(first) + len(second))


def comparable(takes: Sequence[Samples]) -> list[Floats]:
    """Each take's features, without what the voice and the room add to all."""
    features = list(map(_features, takes))
    frames = np.concatenate(features)
    # The root keeps faint features from counting in full.
    mean, scale = frames.mean(axis=0), np.sqrt(frames.std(axis=0) + 1e-9)
    return [(take - mean) / scale for take in features]


def _features(samples: Samples) -> Floats:
    power = STACKED_CEPSTRA.bands.of(samples)
    loud = np.flatnonzero(power.sum(axis=1) >= _LOUD_SHARE * power.sum(axis=1).max())
    return STACKED_CEPSTRA.context(power)[loud[0] : loud[-1] + 1 : _FRAME_STEP]
