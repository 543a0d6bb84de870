"""Words as smooth movements of the voice and mouth, which drive both sound and picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipvox.talker.phones import PHONES, PLOSIVES, PRONUNCIATIONS, SILENCE, Articulation
from lipvox_hw.errors import LipvoxError

STEP = 0.005  #: seconds between rows of gestures
#: How long each quantity takes to reach its target. Lips are slowest, so they move before the sound starts.
GLIDE = Articulation(STEP, 0.03, 0.07, 0.07, 0.07, 0.015, 0.015, 0.11, 0.17, 0.09, 0.09)
#: How much each quantity differs from one saying to the next, as a fraction.
VARIATION = Articulation(0.1, 0.12, 0.035, 0.03, 0.02, 0.15, 0.04, 0.12, 0.15, 0.1, 0.15)

Gestures = NDArray[np.float64]  #: [steps, fields of Phone]


class SpokenWord(NamedTuple):
    word: str
    start: float  #: seconds
    end: float


def plan_gestures(
    words: Sequence[str], tempo: float, pause: float, margin: float, random: np.random.Generator
) -> tuple[Gestures, list[SpokenWord]]:
    rows: list[Articulation] = []
    spoken: list[SpokenWord] = []

    def hold(phone: Articulation, seconds: float) -> None:
        rows.extend([phone] * round(seconds / STEP))

    hold(SILENCE, margin)
    for word in words:
        hold(SILENCE, pause if spoken else 0)
        start = len(rows) * STEP
        for name in _pronounce(word):
            phone = Articulation(*PHONES[name] * random.normal(1, VARIATION))
            seconds = phone.seconds / tempo
            if name in PLOSIVES:
                hold(phone._replace(hiss=0), 0.65 * seconds)
                hold(phone._replace(gap=max(phone.gap, 0.2)), 0.35 * seconds)
            else:
                hold(phone, seconds)
        spoken.append(SpokenWord(word, start, len(rows) * STEP))
    hold(SILENCE, max(margin, STEP))
    tracks = [_glide(targets, seconds) for targets, seconds in zip(np.array(rows).T, GLIDE, strict=True)]
    return np.stack(tracks, axis=1), spoken


def _pronounce(word: str) -> list[str]:
    phones = PRONUNCIATIONS.get(word, word).split()
    if not phones or not PHONES.keys() >= set(phones):
        raise LipvoxError(
            f"the generated talker cannot say {word!r}: choose from {', '.join(PRONUNCIATIONS)}"
        )
    return phones


def _glide(targets: NDArray[np.float64], seconds: float) -> NDArray[np.float64]:
    reach = round(seconds / STEP / 2)
    window = np.hanning(2 * reach + 3)[1:-1]
    return np.convolve(np.pad(targets, reach, mode="edge"), window / window.sum(), mode="valid")
