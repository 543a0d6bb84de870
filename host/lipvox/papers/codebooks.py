"""Codebooks by Lloyd's algorithm, which is k-means."""

import numpy as np

from lipvox.frontend.coders import Codebook, half_distances
from lipvox.frontend.sliding import Floats
from lipvox.training.emissions import weighted_means
from lipvox.training.lattice import Shares

_ROUNDS = 25
_MOST_POINTS = 30_000


def lloyd(features: Floats, size: int, rng: np.random.Generator) -> Codebook:
    """With fewer different frames than entries, the spare entries repeat others and are never chosen."""
    points = rng.permutation(features)[:_MOST_POINTS]
    entries = np.resize(points, (size, points.shape[1]))
    for _ in range(_ROUNDS):
        nearest = half_distances(points, entries).argmin(axis=1)
        means, frames = weighted_means(points, Shares.whole(nearest), size)
        entries, before = np.where(frames[:, None] > 0, means, entries), entries
        if np.array_equal(entries, before):
            break
    return Codebook(entries)


def numbered(symbols: int) -> Codebook:
    """For a feature that is already a symbol, from 1 to `symbols`."""
    return Codebook(np.arange(1, symbols + 1, dtype=np.float32)[:, None])
