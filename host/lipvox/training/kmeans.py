"""Weighted k-means (Lloyd's algorithm), for many sets of points at once."""

import numpy as np

from lipvox.frontend.coders import half_distances
from lipvox.frontend.sliding import Floats

_TRIED_CENTRES = 48


def kmeans(
    points: Floats, weights: Floats, centres: Floats, rounds: int, prior: float = 0
) -> tuple[Floats, Floats]:
    """From [sets, points, dimensions], [sets, points] and a first guess, the centres and their weights.

    Each centre also has `prior` weight at the origin. Without that, one that wins no point stays where it is.
    """
    for _ in range(rounds):
        nearness = centres @ points.swapaxes(1, 2) - 0.5 * (centres**2).sum(axis=2, keepdims=True)
        chosen = (nearness == nearness.max(axis=1, keepdims=True)) * weights[:, None]
        totals = chosen.sum(axis=2, keepdims=True) + np.float32(prior)
        centres = np.where(totals > 0, chosen @ points / np.maximum(totals, 1e-9), centres)
    return centres, totals[..., 0]


def cluster_means(
    points: Floats, count: int, rng: np.random.Generator, rounds: int = 25, most: int = 30_000
) -> Floats:
    """Of one set. With fewer different points than centres, the spare centres repeat others."""
    sample = points[rng.permutation(len(points))[:most]]
    # Few centres settle in very different places from different starts, so they get the best of several.
    guesses = np.resize(sample, (max(_TRIED_CENTRES // count, 1), count, sample.shape[1]))
    centres, _ = kmeans(sample[None], np.ones((1, len(sample)), np.float32), guesses, rounds)
    return min(centres, key=lambda tried: half_distances(sample, tried).min(axis=1).sum())
