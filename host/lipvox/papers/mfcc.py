"""The sound feature of Kubanek, Bobulski and Adrjanowicz (2012): 20 MFCC less their mean."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipvox.frontend.registry import SoundFeature
from lipvox.frontend.sliding import Context, Floats, dct_matrix
from lipvox.frontend.spectrum import MelBands
from lipvox.papers.word_ends import in_words

#: 30 ms frames of what a sampling rate of 8 kHz can hold.
BANDS = MelBands(count=26, low_hz=80.0, high_hz=4000.0, window=480)
CEPSTRA = 20
#: A stream has no utterance to take the mean of, so it is that of the speech within a word's length.
BEFORE, AFTER = 60, 30

_SILENT_POWER = 1e-11
_ORDERS = np.arange(1, CEPSTRA + 1)
#: Liftered, or spectral tilt would use up the codebook.
_TO_CEPSTRA = dct_matrix(BANDS.count)[_ORDERS].T * np.sqrt(_ORDERS, dtype=np.float32)


def _cepstra(power: Floats) -> Floats:
    """Zero outside the word ends, so that one codebook entry stands for the pauses round any word."""
    width = BEFORE + 1 + AFTER
    energies = sliding_window_view(power.sum(axis=1), width)
    spoken = in_words(energies.T).T
    # Beyond its ends a stream repeats its end frames, which must not count again and again.
    counted = spoken & (np.diff(energies, axis=1, prepend=0) != 0)
    shares = (counted / np.maximum(counted.sum(axis=1, keepdims=True), 1)).astype(np.float32)
    levels = np.log(power + np.float32(_SILENT_POWER))
    means = (sliding_window_view(levels, width, axis=0) @ shares[..., None])[..., 0]
    return (levels[BEFORE:-AFTER] - means) @ _TO_CEPSTRA * spoken[:, BEFORE, None]


MFCC = SoundFeature(context=Context(BEFORE, AFTER, _cepstra), bands=BANDS)
