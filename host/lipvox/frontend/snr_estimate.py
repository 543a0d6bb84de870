"""How far sound stands above its noise, and the stream weight that follows. No SNR is ever given."""

from dataclasses import dataclass

import numpy as np

from lipvox.frontend.sliding import Context, Floats, running, stacked
from lipvox.frontend.spectrum import decibels, grouped
from lipvox_hw.contract.network import Bytes
from lipvox_hw.contract.numbers import FULL_WEIGHT

_GROUPS = 4
_SMOOTHED = 5
_BEFORE, _AFTER = 150, 6
_DEEPEST_DB = 50  # digital silence is no clearer than a quiet room
_AUDIBLE_SHARE = 1e-7  # bands this far below the loudest are empty, as above a telephone's range


def _clarity(power: Floats) -> Floats:
    """The mean over groups of bands of the range from floor to peak, in dB."""
    groups = grouped(power, _GROUPS)
    # A floor must last a quarter of a second, or the gaps in other people's talk would pass for quiet.
    brief = stacked(groups, _SMOOTHED, 1).mean(axis=1)
    lasting = stacked(brief, _SMOOTHED, _SMOOTHED).mean(axis=1)
    width = _BEFORE + _AFTER + 2
    peaks, floors = (
        running(np.maximum, brief, width - _SMOOTHED),
        running(np.minimum, lasting, width - _SMOOTHED**2),
    )
    faint = peaks.max(axis=1, keepdims=True) * np.float32(_AUDIBLE_SHARE)
    return np.minimum(decibels(peaks + faint) - decibels(floors + faint), _DEEPEST_DB).mean(axis=1)


CLARITY = Context(_BEFORE, _AFTER, _clarity)


def with_hindsight(clarity: Floats) -> Floats:
    """For a whole take. Its opening has no past to show the range, and would pass for noise."""
    return np.append(np.maximum.accumulate(clarity[:_BEFORE][::-1])[::-1], clarity[_BEFORE:])


@dataclass(frozen=True)
class WeightCurve:
    """The audio weight, from 0 to 1, at each clarity; straight lines in between."""

    clarity_db: tuple[float, ...] = (1.5, 3, 13, 22, 34)
    weight: tuple[float, ...] = (0, 0.25, 0.26, 0.4, 0.75)

    def __call__(self, clarity: Floats) -> Bytes:
        return np.rint(np.interp(clarity, self.clarity_db, self.weight) * FULL_WEIGHT).astype(np.uint8)
