"""Other people's talk, and music, generated as mel power. No recording ships with lipvox."""

import numpy as np

from lipvox.frontend.sliding import Floats
from lipvox.frontend.spectrum import MelBands
from lipvox.media.chunks import SAMPLE_RATE
from lipvox.training.learnt import statistics

_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])  # semitones
_VOICES, _HARMONICS = 4, 12


def talk(bands: MelBands, frames: int, rng: np.random.Generator) -> Floats:
    """A walk among typical patches of speech, each of which fades into one that often follows it."""
    learnt = statistics("talk")
    successors, length = learnt["successors"], learnt["patches"].shape[1]
    walk, hop = [int(rng.integers(len(successors)))], length // 2
    for choice in rng.integers(successors.shape[1], size=frames // hop + 1).tolist():
        walk.append(successors[walk[-1], choice])
    patches, fade = (
        learnt["patches"][walk] / np.float32(-2),
        np.linspace(0, 1, hop + 2, dtype=np.float32)[1:-1, None],
    )
    levels = (patches[:-1, hop:] * (1 - fade) + patches[1:, :hop] * fade).reshape(-1, patches.shape[2])[
        :frames
    ]
    middles = MelBands().edges_hz[1:-1]
    to_bands = np.array(
        [np.interp(bands.edges_hz[1:-1], middles, band) for band in np.eye(len(middles))], np.float32
    )
    return 10 ** (levels @ to_bands / 10)


def music(bands: MelBands, frames: int, rng: np.random.Generator) -> Floats:
    """Voices that play notes of one scale, struck or held, and a drum."""
    power, hz = (
        np.zeros((frames, bands.count), np.float32),
        np.linspace(0, SAMPLE_RATE / 2, len(bands.triangles)),
    )
    harmonics, start = np.arange(1, _HARMONICS + 1), 0
    while start < frames:  # a new piece every few seconds
        piece, beat, key = power[start : start + 300], rng.integers(12, 40), rng.uniform(45, 90)
        times, start = np.arange(len(piece)), start + len(piece)
        for voice in range(_VOICES + 1):
            note, age = np.divmod(times, beat * rng.choice([1, 1, 2, 4]))
            pitches = key * 2 ** (voice * rng.uniform(0.6, 1.1) + rng.choice(_SCALE, note[-1] + 1) / 12)
            lines = np.exp(-(((hz - pitches[:, None, None] * harmonics[:, None]) / 40) ** 2))
            spectra = harmonics ** -rng.uniform(1, 4) @ lines @ bands.triangles
            if voice == _VOICES:
                spectra, age = np.ones_like(spectra) * 0.1 * rng.random() ** 2, age * 8
            piece += spectra[note] * np.exp(-age / rng.uniform(8, 80))[:, None] * rng.lognormal(-voice / 2, 1)
        piece /= piece.sum(axis=1).mean()
    return power
