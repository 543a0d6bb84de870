"""Typical patches of speech, and which follows which: what `lipvox.training.generated.talk` walks among."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

import recordings
from lipvox.frontend.coders import half_distances
from lipvox.frontend.spectrum import MelBands
from lipvox.training.kmeans import cluster_means

PATCHES, FRAMES, SUCCESSORS = 1024, 10, 24
ROOT = 0.15


def fit() -> dict[str, np.ndarray]:
    """Each patch is the mean of about a hundred pieces by many readers, so none can be replayed."""
    rng, sound = np.random.default_rng(0), recordings.talk()
    power = np.concatenate([MelBands().of(part) for part in np.array_split(sound, 100)])
    power /= ndimage.uniform_filter1d(power.sum(axis=1), 1000)[:, None]
    pieces = sliding_window_view(power**ROOT, FRAMES, axis=0)[:: FRAMES // 2].swapaxes(1, 2)
    pieces = pieces.reshape(len(pieces), -1)
    centres = cluster_means(pieces, PATCHES, rng, rounds=12, most=60_000)
    walk = np.concatenate(
        [half_distances(part, centres).argmin(axis=1) for part in np.array_split(pieces, 20)]
    )
    following = [walk[1:][walk[:-1] == patch] for patch in range(PATCHES)]
    successors = [np.sort(rng.choice(seen if len(seen) else walk, SUCCESSORS)) for seen in following]
    half_decibels = np.rint(-20 / ROOT * np.log10(centres / centres.max())).clip(0, 255)
    return {
        "patches": half_decibels.astype(np.uint8).reshape(PATCHES, FRAMES, -1),
        "successors": np.int16(successors),
    }
