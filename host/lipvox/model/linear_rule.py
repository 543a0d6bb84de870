"""The numbers of the linear confidence rule, which `lipvox.decoder.linear_confidence` applies."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Threshold(NamedTuple):
    """The greatest misfit that is accepted from these streams at this estimated SNR."""

    streams: tuple[str, ...]
    snr_db: float
    misfit: float  #: for a large vocabulary
    gap: float  #: between the misfits of right and wrong words


@dataclass(frozen=True)
class LinearRule:
    """A weighted sum of four features, against thresholds that cross-validation finds."""

    thresholds: tuple[Threshold, ...] = ()
    weights: tuple[float, ...] = (5.0, 3.3, 0.8, 2.7)  #: of unexplained, cost, overhang and brevity
    steadying: float = 2.0  #: added to costs before they are divided
    least_overhang: float = 0.03
    brevity_frames: tuple[int, int] = (20, 100)  #: lengths count between these
    sentence_frames: int = 30  #: of the whole sentence, blended into each of its words
    longest_state: int = 5  #: frames: a state that soaks up a pause counts no more than this
    scale: float = 2.0  #: misfit for each unit of log odds
    #: A stream offers thousands of sounds an hour that are no command. So one that nobody is seen to make
    #: must fit better than a take: at these SNRs, by this much.
    wary_snr_db: tuple[float, ...] = (5, 12)
    wariness: tuple[float, ...] = (3.5, 1.3)
    vouching_db: float = 22.0  #: from this SNR up, the sound may vouch for a word by itself

    def limit(self, streams: tuple[str, ...], snr_db: float, words: int) -> float:
        """Between two thresholds, a straight line. With no stream to go by, nothing is accepted."""
        # Few words are less like each other than like some word that was never taught: a lower limit.
        points = [(t.snr_db, t.misfit - t.gap / (words + 2)) for t in self.thresholds if t.streams == streams]
        return float(np.interp(snr_db, *np.transpose(sorted(points)))) if points else -np.inf
