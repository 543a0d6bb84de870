"""The twin of the microcode's front end: from a microphone's words to the core's frames."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.flash_model import ARITHMETIC, Halves
from lipvox_hw.contract.network import Bytes, Integers
from lipvox_hw.contract.numbers import SYMBOL_MAX
from lipvox_sim.alone.arithmetic import bit_length, exp2, held, log2, rounded, saturated

_BLOCK = 128  # frames, whose spectra stay in cache
_SIN = ARITHMETIC["sine"][: n.BINS, None].astype(np.int32)
_COS = ARITHMETIC["sine"][n.FFT_SIZE // 4 :, None].astype(np.int32)


def microphone_words(samples: np.ndarray) -> Integers:
    """What a microphone sends for these samples to reach the front end as they are, with full scale 1."""
    words = np.rint(np.asarray(samples, float) * 2 ** (15 + n.I2S_BITS - n.SAMPLE_BITS))
    return words.clip(-(2 ** (n.I2S_BITS - 1)), 2 ** (n.I2S_BITS - 1) - 1).astype(np.int32)


class Conditioner:
    """Gain and offset removal, a hop at a time."""

    def __init__(self) -> None:
        self._drift, self._waiting = 0, np.zeros(0, np.int32)

    def push(self, words: Integers) -> Integers:
        raw = np.concatenate([self._waiting, words >> n.I2S_BITS - n.SAMPLE_BITS])
        raw, self._waiting = np.split(raw, [len(raw) - len(raw) % n.HOP])
        hops, drifts = raw.reshape(-1, n.HOP), [self._drift]
        for total in hops.sum(axis=1).tolist():
            drifts.append(drifts[-1] + total - n.HOP * (drifts[-1] >> n.OFFSET_BITS))
        self._drift = drifts[-1]
        offsets = held(np.array(drifts), 32)[:-1, None].astype(np.int32) >> n.OFFSET_BITS
        return saturated(hops - offsets).ravel()


class Cepstra(NamedTuple):
    """All that the front end computes before it needs a model. A row is a frame."""

    cepstra: Integers
    levels: Integers


class Analyser:
    """From a microphone's words to cepstra. Before the first word there was silence."""

    def __init__(self, tables: Mapping[str, Halves]) -> None:
        self._conditioner, self._kept = Conditioner(), np.zeros(n.WINDOW - n.HOP, np.int32)
        self._window = tables["window"][:, None].astype(np.int32)
        places = tables["places"][1:].astype(np.int32)
        self._shares = places[:, None] & 2**n.PLACE_BITS - 1
        # Sums of integers as products of matrices, in which doubles are exact.
        bands, below = np.arange(1, n.BANDS + 1)[:, None], places >> n.PLACE_BITS
        self._falling, self._rising = (bands == below).astype(float), (bands == below + 1).astype(float)
        self._dct = tables["dct"].astype(float)

    def push(self, words: Integers) -> Cepstra:
        samples = np.concatenate([self._kept, self._conditioner.push(words)])
        self._kept = samples[n.HOP - n.WINDOW :]
        count = (len(samples) - len(self._kept)) // n.HOP
        bands, bits = np.zeros((n.BANDS, count), np.int64), np.zeros(count, np.int32)
        for start in range(0, count, _BLOCK):
            windows = sliding_window_view(samples, n.WINDOW)[:: n.HOP][start:][:_BLOCK]
            tapered, bits[start:][:_BLOCK] = self._tapered(windows.T.copy())
            bands[:, start : start + _BLOCK] = self._band_powers(*_transformed(tapered))
        total, scale = bands.sum(axis=0), bits << n.LEVEL_BITS + 1
        roots = held(exp2(_root(log2(bands + (total >> n.EMPTY_BITS) + 1) + scale)))
        cepstra = held(rounded((self._dct @ roots).astype(np.int64), 15))
        return Cepstra(cepstra.T.astype(np.int32), held(log2(total + 1) + scale))

    def _tapered(self, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        windows -= rounded(windows.sum(axis=0, dtype=np.int32) * n.MEAN, 15)
        bits = bit_length(np.abs(windows).max(axis=0))
        tapered = rounded((windows << n.SCALED_BITS >> bits) * self._window, 15)
        return np.pad(tapered, ((0, n.FFT_SIZE - n.WINDOW), (0, 0))), bits

    def _band_powers(self, z_re: np.ndarray, z_im: np.ndarray) -> np.ndarray:
        (up_re, down_re), (up_im, down_im) = ((part[1:], part[:0:-1]) for part in (z_re, z_im))
        diff_re, sum_im, cos, sin = held(up_re - down_re), held(up_im + down_im), _COS[1:], _SIN[1:]
        re = held(rounded((up_re + down_re << n.SINE_BITS) + sum_im * cos - diff_re * sin, n.SINE_BITS))
        im = held(rounded((up_im - down_im << n.SINE_BITS) - sum_im * sin - diff_re * cos, n.SINE_BITS))
        rising = rounded(re * self._shares, n.PLACE_BITS) * re + rounded(im * self._shares, n.PLACE_BITS) * im
        return self._rising @ rising + self._falling @ (re * re + im * im - rising)


def _transformed(tapered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[bins, frames] twice: Stockham's FFT of the samples taken in pairs, halved in every stage."""
    re, im, frames = tapered[0::2], tapered[1::2], tapered.shape[1]
    for stage in range(n.BINS.bit_length() - 1):
        (a_re, b_re), (a_im, b_im) = (part.reshape(2**stage, 2, -1).swapaxes(0, 1) for part in (re, im))
        cos, sin = _COS[:: n.BINS >> stage], _SIN[:: n.BINS >> stage]
        re = rounded((a_re << n.SINE_BITS) + b_re * cos + b_im * sin, 15)
        im = rounded((a_im << n.SINE_BITS) + b_im * cos - b_re * sin, 15)
        re, im = np.concatenate([re, a_re - re]), np.concatenate([im, a_im - im])
    return re.reshape(-1, frames), im.reshape(-1, frames)


def _root(levels: np.ndarray) -> np.ndarray:
    return (levels * n.ROOT >> 15) + (n.ROOT_OCTAVES << n.TABLE_BITS)


class Coded(NamedTuple):
    symbols: Bytes  #: [frames, AUDIO_SYMBOLS]
    silent: np.ndarray  #: whether the frame restarts the core


class Coder:
    """From cepstra to a model's symbols."""

    def __init__(self, tables: Mapping[str, Halves]) -> None:
        self._taps, self._projection = tables["taps"], tables["projection"].T.astype(float)
        self._biases = tables["biases"].astype(np.int64) << n.SYMBOL_SHIFT - n.PROJECTION_BITS
        self._cepstra = np.zeros((n.TAPS_BEFORE + n.AFTER, n.CEPSTRA))
        self._levels = np.zeros(n.PEAK_BEFORE + n.AFTER, np.int32)

    def push(self, frames: Cepstra) -> Coded:
        """There has to be a frame."""
        count = len(frames.levels)
        cepstra, levels = np.vstack([self._cepstra, frames.cepstra]), np.append(self._levels, frames.levels)
        self._cepstra, self._levels = cepstra[count:], levels[count:]
        peaks = sliding_window_view(levels, len(self._levels) + 1).max(axis=1, initial=n.SILENT_LEVEL)
        inverses = held(exp2((n.INVERSE_OCTAVES << n.TABLE_BITS) - 1 - _root(peaks)))
        stacks = cepstra[np.arange(count)[:, None] + self._taps].reshape(count, -1)
        projected = saturated(
            rounded(held(stacks @ self._projection, 31).astype(np.int64), n.PROJECTED_SHIFT)
        )
        symbols = (projected * inverses[:, None] + self._biases >> n.SYMBOL_SHIFT).clip(0, SYMBOL_MAX)
        return Coded(symbols.astype(np.uint8), peaks == n.SILENT_LEVEL)
