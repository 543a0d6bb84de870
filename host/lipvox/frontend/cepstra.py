"""The default sound feature: stacked cepstra, relative to the recent peak so that gain does not matter."""

import numpy as np

from lipvox.frontend.registry import SoundFeature
from lipvox.frontend.sliding import Context, Floats, dct_matrix, running
from lipvox.frontend.spectrum import MelBands

BANDS = MelBands()
OFFSETS = np.array([-13, -8, -5, -3, -1, 1, 3, 6])
PEAK_BEFORE, PEAK_AFTER = 30, 6

#: A root in place of the logarithm, which makes much of the faint bands that noise fills first.
ROOT = 0.15
#: Bands with less of their frame's power all look alike, whichever resampler or codec emptied them.
_EMPTY_SHARE = 1e-6
#: Quieter than the last bit of 16-bit sound: never amplified into something like speech.
_SILENT_POWER = 1e-11
_TO_CEPSTRA = dct_matrix(BANDS.count)[:20].T.copy()


def _stacked_cepstra(power: Floats) -> Floats:
    totals = power.sum(axis=1)
    peaks = running(np.maximum, totals, PEAK_BEFORE + 1 + PEAK_AFTER)
    cepstra = _root(power + _EMPTY_SHARE * totals[:, None]) @ _TO_CEPSTRA
    stacks = cepstra.take(np.arange(len(peaks))[:, None] + (PEAK_BEFORE + OFFSETS), axis=0)
    stacks /= _root(peaks + _SILENT_POWER)[:, None, None]
    return stacks.reshape(len(peaks), -1)


def _root(power: Floats) -> Floats:
    return np.exp(np.log(power + 1e-37) * ROOT)  # several times quicker than NumPy's own power


STACKED_CEPSTRA = SoundFeature(context=Context(PEAK_BEFORE, PEAK_AFTER, _stacked_cepstra), bands=BANDS)
