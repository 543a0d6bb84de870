"""Noise added to takes at a chosen signal-to-noise ratio."""

import math
import zlib

import numpy as np

from lipvox.frontend.clips import read_noise
from lipvox.frontend.spectrum import HOP, MelBands
from lipvox.frontend.vad import active_frames
from lipvox.media.chunks import Samples
from lipvox.storage import PathLike
from lipvox_hw.errors import LipvoxError

WHITE = "white"
_WIDEST_SNR_DB = 200


class Noise:
    """White noise, or stretches of a recording. The same take always gets the same stretch."""

    def __init__(self, source: PathLike = WHITE) -> None:
        self._recording = None if source == WHITE else read_noise(source)

    def stretch(self, length: int, seed: int) -> Samples:
        """Of unit power."""
        rng = np.random.default_rng(seed)
        if self._recording is None:
            noise = rng.standard_normal(length, np.float32)
        else:
            noise = self._recording.take(np.arange(length) + rng.integers(len(self._recording)), mode="wrap")
        return noise / np.float32(math.sqrt(_power(noise)) + 1e-12)

    def added(self, samples: Samples, snr_db: float, *, is_sentence: bool = False) -> Samples:
        """The ratio is to the mean power of the take or, for a sentence, of its spoken part."""
        if not abs(snr_db) <= _WIDEST_SNR_DB:
            raise LipvoxError(f"an SNR of {snr_db} dB is out of range; stay within {_WIDEST_SNR_DB} of 0")
        hops = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
        spoken = hops[active_frames(MelBands().of(samples))] if is_sentence and len(hops) else samples
        level = np.float32(math.sqrt(_power(spoken) / 10 ** (snr_db / 10)))
        return samples + level * self.stretch(len(samples), zlib.crc32(samples.tobytes()))


def _power(samples: Samples) -> float:
    return float(np.square(samples, dtype=np.float64).sum()) / max(samples.size, 1)
