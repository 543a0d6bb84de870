"""The noise tracker, by minimum statistics: speech has gaps, so the quietest recent stretch is the noise."""

import numpy as np

from lipvox.frontend.sliding import FRAME_RATE, Floats, moving_mean, running
from lipvox.frontend.spectrum import decibels

#: Frames. A floor must last a quarter of a second, or the gaps in other people's talk would pass for quiet.
BRIEF, LASTING = 5, 25


def noise_floor(power: Floats, within: int, lasting: int = LASTING) -> Floats:
    """For every `within` consecutive frames, the least mean power of `lasting` of them."""
    return running(np.minimum, moving_mean(power, lasting), within + 1 - lasting)


def floor_db(power: Floats) -> Floats:
    """The floor of all these frames, which may be unbroken speech: its briefest gaps count."""
    return decibels(noise_floor(power, len(power), min(BRIEF, len(power)))[0])


class Levels:
    """How loud a stream and its noise are now, in dB of full scale."""

    def __init__(self) -> None:
        self._recent = np.zeros(0, np.float32)

    def add(self, power: Floats) -> None:
        self._recent = np.concatenate([self._recent[-3 * FRAME_RATE :], power.sum(axis=1)])

    @property
    def level_db(self) -> float:
        return float(decibels(self._recent[-BRIEF:].max(initial=0)))

    @property
    def noise_db(self) -> float:
        return float(floor_db(self._recent)) if len(self._recent) else self.level_db
