"""Word ends by frame energy, after Kubanek, Bobulski and Adrjanowicz (2012)."""

import numpy as np

from lipvox.frontend.sliding import Floats, running

#: A word starts with LRP frames in a row above the threshold, and ends with LRK in a row below it.
LRP, LRK = 3, 12
#: The threshold, as a share of the loudest frame's energy.
THRESHOLD = 1e-4


def in_words(energy: Floats) -> np.ndarray:
    """Which frames lie between a word's ends. Time runs down the first axis."""
    frames = np.arange(len(energy)).reshape(-1, *[1] * (energy.ndim - 1))
    loud = np.concatenate([energy > THRESHOLD * energy.max(axis=0), np.zeros((LRK, *energy.shape[1:]), bool)])
    starts = running(np.minimum, loud, LRP)[: len(energy)]
    ends = ~running(np.maximum, loud, LRK)[: len(energy)]
    return np.maximum.accumulate(np.where(starts, frames, -1)) > np.maximum.accumulate(
        np.where(ends, frames, -1)
    )


def word_ends(power: Floats) -> slice:
    """From the start of a take's first word to the end of its last; all of it, if no word starts."""
    spoken = np.flatnonzero(in_words(power.sum(axis=1)))
    return slice(int(spoken[0]), int(spoken[-1]) + 1) if len(spoken) else slice(0, len(power))
