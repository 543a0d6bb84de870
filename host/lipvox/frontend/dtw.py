"""Dynamic time warping: how alike two sequences are, whatever their pace."""

import numpy as np

from lipvox.frontend.sliding import Floats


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
