"""How loud a stream and its noise are now, for whoever is watching."""

from functools import cached_property

import numpy as np

from lipvox.frontend.sliding import FRAME_RATE, Floats
from lipvox.frontend.spectrum import decibels

_REMEMBERED = 3 * FRAME_RATE


class Levels:
    """In dB of full scale."""

    def __init__(self, recent: Floats | None = None) -> None:
        self._recent = np.zeros(0, np.float32) if recent is None else recent

    def after(self, power: Floats) -> "Levels":
        return Levels(np.concatenate([self._recent[-_REMEMBERED:], power.sum(axis=1)]))

    @cached_property
    def level_db(self) -> float:
        return float(decibels(self._recent[-5:].max(initial=0)))

    @cached_property
    def peak_db(self) -> float:
        """Of the last second."""
        return float(decibels(self._recent[-FRAME_RATE:].max(initial=0)))

    @cached_property
    def noise_db(self) -> float:
        """Speech has gaps, and so its quietest fifth is the noise."""
        quietest = np.sort(self._recent)[: len(self._recent) // 5 + 1]
        return float(decibels(quietest.max(initial=0)))
