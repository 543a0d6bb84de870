"""How far sound stands above its noise, and the stream weight that follows. No SNR is ever given."""

from dataclasses import dataclass

import numpy as np

from lipvox.frontend.noise_floor import BRIEF, noise_floor
from lipvox.frontend.sliding import Context, Floats, moving_mean, running
from lipvox.frontend.spectrum import decibels, grouped
from lipvox_hw.contract.network import Bytes
from lipvox_hw.contract.numbers import FULL_WEIGHT

_GROUPS = 4
_BEFORE, _AFTER = 150, 6
_DEEPEST_DB = 50  # digital silence is no clearer than a quiet room
_AUDIBLE_SHARE = 1e-7  # bands this far below the loudest are empty, as above a telephone's range


def _range_db(power: Floats) -> Floats:
    """The mean over groups of bands of the range from floor to peak."""
    groups, width = grouped(power, _GROUPS), _BEFORE + 1 + _AFTER
    peaks = running(np.maximum, moving_mean(groups, BRIEF), width + 1 - BRIEF)
    faint = peaks.max(axis=1, keepdims=True) * np.float32(_AUDIBLE_SHARE)
    ranges = decibels(peaks + faint) - decibels(noise_floor(groups, width) + faint)
    return np.minimum(ranges, _DEEPEST_DB).sum(axis=1) / _GROUPS


#: Stored models hold weights and thresholds by this estimate, so its numbers never change.
SNR_ESTIMATE = Context(_BEFORE, _AFTER, _range_db)


def with_hindsight(snr: Floats) -> Floats:
    """For a whole take. Its opening has no past to show the range, and would pass for noise."""
    return np.append(np.maximum.accumulate(snr[:_BEFORE][::-1])[::-1], snr[_BEFORE:])


@dataclass(frozen=True)
class WeightCurve:
    """The audio weight, from 0 to 1, at each estimated SNR; straight lines in between."""

    snr_db: tuple[float, ...] = (1.5, 3, 13, 22, 34)
    weight: tuple[float, ...] = (0, 0.25, 0.26, 0.4, 0.75)

    def __call__(self, snr: Floats) -> Bytes:
        return np.rint(np.interp(snr, self.snr_db, self.weight) * FULL_WEIGHT).astype(np.uint8)
