"""Power in mel bands, one frame every 10 ms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lipvox.frontend.sliding import FRAME_RATE, Floats
from lipvox.media.chunks import SAMPLE_RATE, Samples

HOP = SAMPLE_RATE // FRAME_RATE
_FFT_SIZE = 512


@dataclass(frozen=True)
class MelBands:
    count: int = 32
    low_hz: float = 80.0
    high_hz: float = 7600.0
    window: int = 400  #: samples

    @cached_property
    def edges_hz(self) -> np.ndarray:
        """Band k rises from edge k to edge k + 1 and falls to edge k + 2."""
        return np.geomspace(700 + self.low_hz, 700 + self.high_hz, self.count + 2) - 700

    @cached_property
    def taper(self) -> Floats:
        taper = np.hanning(self.window + 2)[1:-1]
        return (taper / np.sqrt((taper**2).sum() * _FFT_SIZE / 2)).astype(np.float32)

    @cached_property
    def triangles(self) -> Floats:
        """[bins, bands]. With `taper`, a frame's bands add up to its mean power."""
        hz, edges = np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE), self.edges_hz
        bands = [np.interp(hz, edges[band : band + 3], [0, 1, 0]) for band in range(self.count)]
        return np.stack(bands, axis=1).astype(np.float32)

    def power(self, spectra: np.ndarray) -> Floats:
        return np.matmul(spectra.real**2 + spectra.imag**2, self.triangles, dtype=np.float32)

    def of(self, samples: Samples) -> Floats:
        """[frames, bands] for a whole recording."""
        return Spectrometer(self).push(samples, last=True)


class Spectrometer:
    """Measures a stream as it arrives. Frame k is centred on the k-th 10 ms."""

    def __init__(self, bands: MelBands) -> None:
        self._bands = bands
        self._margin = np.zeros((bands.window - HOP) // 2, np.float32)
        self._held = self._margin

    def push(self, samples: Samples, *, last: bool = False) -> Floats:
        return self._bands.power(self.spectra(samples, last=last))

    def spectra(self, samples: Samples, *, last: bool = False) -> np.ndarray:
        bands = self._bands
        held = np.concatenate([self._held, samples, *[self._margin] * last])
        count = max((len(held) - bands.window) // HOP + 1, 0)
        self._held = held[count * HOP :]
        frames = np.ndarray((count, bands.window), np.float32, held, strides=(HOP * 4, 4))
        # A microphone's constant offset would leak into the lowest bands.
        offsets = frames.sum(axis=1, keepdims=True) / bands.window
        return np.fft.rfft((frames - offsets) * bands.taper, _FFT_SIZE)


def grouped(power: Floats, count: int) -> Floats:
    """The power in so many groups of neighbouring bands."""
    return np.add.reduceat(power, np.arange(count) * power.shape[1] // count, axis=1)


def decibels(power: Floats | np.float32) -> Floats:
    return 10 * np.log10(power + np.float32(1e-14))
