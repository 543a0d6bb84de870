"""The noise that training adds, as mel power: generated, or the user's own."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from lipvox.frontend.sliding import FRAME_RATE, Floats, dct_matrix
from lipvox.frontend.spectrum import HOP, MelBands, Spectrometer
from lipvox.media.chunks import Samples
from lipvox.training.examples import Example

_FRAMES = 30 * FRAME_RATE
_COLOUR_DB, _SLOPE_DB, _SWELL_DB = 6.0, (15, 24), 4.0
_SWELL_FRAMES = 12
_HISS_SHARE, _ROOM_SHARE = 0.6, 0.5


class Noises:
    """Noise of any colour, steady or swelling, babble made of the takes reversed, and the user's room."""

    def __init__(self, bands: MelBands, examples: Sequence[Example], room: Floats | None, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._bands, self._hiss, self._room = bands, _hiss(bands), room
        chosen = [examples[take] for take in rng.integers(len(examples), size=_FRAMES // 30)]
        self._talk = np.concatenate([_unit(example.power[example.speech][::-1]) for example in chosen])

    def power(self, frames: int, rng: np.random.Generator) -> Floats:
        """[frames, bands], of unit mean power."""
        if self._room is not None and rng.random() < _ROOM_SHARE:
            return _unit(_stretch(self._room, frames, rng))
        bands = self._hiss.shape[1]
        if rng.random() < _HISS_SHARE:
            slope = rng.normal(*_SLOPE_DB) * np.linspace(0, -1, bands, dtype=np.float32)
            noise = _stretch(self._hiss, frames, rng) * 10 ** (slope / 10)
            noise *= _swell(frames, bands, rng) if rng.random() < 0.5 else 1
        else:
            voices = sum(_stretch(self._talk, frames, rng) for _ in range(rng.integers(3, 9)))
            noise = warped(np.asarray(voices), rng.normal(0, 1))
        return _unit(noise * colour(bands, _COLOUR_DB, rng))

    def added(self, example: Example, snr_db: float, rng: np.random.Generator) -> Samples:
        noise = vocoded(
            self._bands, example.level * 10 ** (-snr_db / 10) * self.power(len(example), rng), rng
        )
        return example.clip.samples[: len(noise)] + noise


def vocoded(
    bands: MelBands, power: Floats, rng: np.random.Generator, voice: Samples | None = None
) -> Samples:
    """Sound of this mel power: `voice` filtered, as far as it reaches that power, and noise for the rest."""
    frames, spectra = len(power), np.complex64(0)
    for carrier, most in (voice, 2.0), (rng.standard_normal(frames * HOP, np.float32), np.inf):
        if carrier is not None:
            own = Spectrometer(bands).spectra(carrier, last=True)
            available = bands.power(own) + np.float32(1e-20)
            gains = np.minimum(power / available, most)
            spectra, power = (
                spectra + own * np.sqrt(gains @ bands.triangles.T),
                np.maximum(power - gains * available, 0),
            )
    pieces, samples = (
        np.fft.irfft(spectra)[:, : 3 * HOP].reshape(frames, 3, HOP),
        np.zeros((frames + 2, HOP), np.float32),
    )
    for hop in range(3):
        samples[hop : hop + frames] += pieces[:, hop]
    return samples.ravel()[(bands.window - HOP) // 2 :][: frames * HOP] * np.float32(HOP / bands.taper.sum())


def colour(bands: int, decibels: float, rng: np.random.Generator) -> Floats:
    """A smooth random gain for each band."""
    return 10 ** (rng.standard_normal(5, np.float32) @ _ripples(bands)[1:] * (decibels / 10))


def warped(power: Floats, shift: float) -> Floats:
    """Moved up or down by part of a band, as by a voice pitched differently."""
    level = np.log(power + np.float32(1e-30))
    beside = level.take(np.arange(power.shape[1]) + (1 if shift > 0 else -1), axis=1, mode="clip")
    return np.exp(level + min(abs(shift), 1) * (beside - level))


def _swell(frames: int, bands: int, rng: np.random.Generator) -> Floats:
    """Gains that wander over time and frequency, as traffic or a machine under load does."""
    knots = rng.standard_normal((frames // _SWELL_FRAMES + 2, 6), np.float32) @ _ripples(bands)
    gains = 10 ** (knots * (rng.random() * _SWELL_DB / 10))
    onward = np.arange(_SWELL_FRAMES, dtype=np.float32)[:, None] / _SWELL_FRAMES
    return (gains[:-1, None] * (1 - onward) + gains[1:, None] * onward).reshape(-1, bands)[:frames]


@cache
def _hiss(bands: MelBands) -> Floats:
    return bands.of(np.random.default_rng(0).standard_normal(_FRAMES * HOP, np.float32))


@cache
def _ripples(bands: int) -> Floats:
    return (
        dct_matrix(bands)[:6]
        * np.sqrt(bands / 3, dtype=np.float32)
        / np.array([1, 1, 2, 3, 4, 5], np.float32)[:, None]
    )


def _stretch(power: Floats, frames: int, rng: np.random.Generator) -> Floats:
    return power.take((np.arange(frames) + rng.integers(len(power))) % len(power), axis=0)


def _unit(power: Floats) -> Floats:
    return power * np.float32(len(power) / (float(power.sum()) + 1e-30))
