"""What rooms, noise and microphones do to a take, imitated on its mel power."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from lipvox.frontend.sliding import FRAME_RATE, Floats, dct_matrix
from lipvox.frontend.spectrum import HOP, MelBands, Spectrometer
from lipvox.media.chunks import Samples
from lipvox.training import generated
from lipvox.training.examples import Example

_FRAMES = 30 * FRAME_RATE
_COLOUR_DB, _SLOPE_DB, _SWELL_DB, _SWELL_FRAMES = 6.0, (15, 24), 4.0, 12
_HISS_SHARE, _ROOM_SHARE = 0.6, 0.5
_MICROPHONE_DB, _TELEPHONE_HZ = 3.0, (3500, 4200)
_ECHO_SECONDS, _ECHO_DB = (0.15, 0.9), (-8, 8)


class Scene(NamedTuple):
    share: float  #: of the copies
    snrs_db: tuple[float, float]
    echo_share: float
    warp_bands: float  #: how far the voice is moved


#: Loud noise is hard enough by itself, so its copies keep closer to the taught voice and room.
SCENES = {
    "quiet": Scene(0.17, (25, 55), 0.5, 0.7),
    "telephone": Scene(0.05, (25, 55), 0.1, 0.4),
    "clipped": Scene(0.06, (25, 55), 0.1, 0.4),
    "talker": Scene(0.12, (5, 20), 0.3, 0.6),
    "music": Scene(0.1, (0, 15), 0.3, 0.6),
    "noise": Scene(0.5, (-15, 22), 0.08, 0.25),
}
_GOLDEN = (5**0.5 - 1) / 2  # its multiples cover 0 to 1 more evenly than chance would


def scene_of(turn: int) -> tuple[str, float]:
    """A scene and its SNR."""
    place = turn * _GOLDEN % 1
    for scene, (share, snrs, _, _) in SCENES.items():
        if place < share:
            return scene, float(np.interp(place, [0, share], snrs))
        place -= share
    return scene_of(0)


class Acoustics:
    """Generated noise, talk and music, babble made of the takes reversed, and the user's own room."""

    def __init__(self, bands: MelBands, examples: Sequence[Example], room: Floats | None, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.bands, self._hiss, self._room = bands, _hiss(bands), room
        chosen = [examples[take] for take in rng.integers(len(examples), size=_FRAMES // 30)]
        # A model that tells its speakers apart must not blur their voices.
        self._widest_warp = SCENES["noise"].warp_bands if examples[0].take.speaker else np.inf
        self._own = np.concatenate([_unit(example.power[example.speech][::-1]) for example in chosen])

    def heard(self, power: Floats, scene: str, added: Floats, rng: np.random.Generator) -> Floats:
        """Speech in another voice and room, through another microphone, with noise added."""
        power = warped(power, rng.normal(0, min(SCENES[scene].warp_bands, self._widest_warp))) * colour(
            self.bands.count, _MICROPHONE_DB, rng
        )
        power = (self._echoed(power, rng) if rng.random() < SCENES[scene].echo_share else power) + added
        if scene == "telephone":
            over = np.maximum(self.bands.edges_hz[1:-1] / rng.uniform(*_TELEPHONE_HZ) - 1, 0)
            power *= np.exp(-rng.uniform(20, 80) * np.minimum(over, 0.5), dtype=np.float32)
        return power

    def noise(self, scene: str, frames: int, rng: np.random.Generator) -> Floats:
        """[frames, bands], of unit mean power."""
        bands = self.bands.count
        if scene in ("talker", "music"):
            noise = _stretch(_pool(self.bands, scene), frames, rng) * self._grain(frames, rng) ** 0.5
            return _unit(noise * colour(bands, _MICROPHONE_DB, rng))
        if self._room is not None and rng.random() < _ROOM_SHARE:
            return _unit(_stretch(self._room, frames, rng))
        if rng.random() < _HISS_SHARE:
            slope = rng.normal(*_SLOPE_DB) * np.linspace(0, -1, bands, dtype=np.float32)
            noise = _stretch(self._hiss, frames, rng) * 10 ** (slope / 10)
            noise *= _swell(frames, bands, rng) if rng.random() < 0.5 else 1
        else:
            voices = sum(self.own_voice(frames, rng) for _ in range(rng.integers(3, 9)))
            noise = warped(np.asarray(voices), np.clip(rng.normal(), -1, 1))
        return _unit(noise * colour(bands, _COLOUR_DB, rng))

    def own_voice(self, frames: int, rng: np.random.Generator) -> Floats:
        """Saying no word, without a pause, at unit mean power."""
        return _stretch(self._own, frames, rng)

    def in_noise(self, example: Example, snr_db: float, rng: np.random.Generator) -> Samples:
        power = example.level * 10 ** (-snr_db / 10) * self.noise("noise", len(example), rng)
        noise = vocoded(self.bands, power, rng)
        return example.clip.samples[: len(noise)] + noise

    def _grain(self, frames: int, rng: np.random.Generator) -> Floats:
        """How the power of any noise scatters about its mean."""
        return _stretch(self._hiss, frames, rng) / self._hiss.mean(axis=0)

    def _echoed(self, power: Floats, rng: np.random.Generator) -> Floats:
        seconds = rng.uniform(*_ECHO_SECONDS) * np.linspace(1.2, 0.7, self.bands.count, dtype=np.float32)
        decay, share = 10 ** (-6 / (seconds * FRAME_RATE)), 10 ** (rng.uniform(*_ECHO_DB) / 10)
        tail = power * (share * (1 - decay) * colour(self.bands.count, _MICROPHONE_DB, rng))
        for delay in 1, 2, 4, 8, 16, 32:
            tail[delay:] += decay**delay * tail[:-delay]
        power[1:] += tail[:-1] * self._grain(len(power) - 1, rng)
        return power / np.float32(1 + share)


@cache
def _pool(bands: MelBands, scene: str) -> Floats:
    make = generated.talk if scene == "talker" else generated.music
    return make(bands, 4 * _FRAMES, np.random.default_rng(0))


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
    """Moved up or down by so many bands, as by another vocal tract."""
    level, (whole, part) = np.log(power + np.float32(1e-30)), divmod(float(shift), 1)
    below, above = (
        level.take(np.arange(power.shape[1]) + int(whole) + step, 1, mode="clip") for step in (0, 1)
    )
    return np.exp(below + part * (above - below))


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
