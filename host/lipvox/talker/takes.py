"""Takes of the generated talker, in memory or as files. The same arguments always give the same take."""

import cmath
import heapq
import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from lipvox.media.chunks import SAMPLE_RATE, Chunk, Picture, Pixels, Samples, Sound
from lipvox.media.writer import write_media
from lipvox.storage import PathLike
from lipvox.talker.gestures import STEP, Gestures, SpokenWord, plan_gestures
from lipvox.talker.phones import WORDS, Articulation
from lipvox.talker.portrait import WALL, draw_talker
from lipvox.talker.speech import synthesise
from lipvox.talker.voices import VOICES, Voice
from lipvox.vision.pose import Face

SOUND_CHUNK = SAMPLE_RATE // 25
GRAIN_SHIFTS = 61
TAKES_A_SEED = 1_000_000
SOUND_SUFFIXES = (".wav", ".flac")


@dataclass(frozen=True, eq=False)
class GeneratedTake:
    samples: Samples
    words: list[SpokenWord]
    voice: Voice
    gestures: Gestures
    posture: NDArray[np.float64]  #: the head's x, y, scale and roll at rest, each from -1 to 1
    face: bool
    size: tuple[int, int]
    fps: float

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE

    def head(self, time: float) -> Face:
        """Where the face is drawn: it sways a little about its place of rest."""
        x, y, scale, roll = self.posture + 0.3 * np.sin(
            np.array([1.9, 2.7, 0.8, 1.4]) * time + 9 * self.posture
        )
        width, height = self.size
        size = 0.52 * min(width, height) * (1 + 0.05 * scale)
        centre = complex(width / 2, height * 0.48) + size * complex(0.08 * x, 0.04 * y)
        return Face(centre, cmath.rect(size, 0.04 * roll))

    def pictures(self) -> Iterator[Picture]:
        """Drawn as they are asked for, so a long take needs little memory."""
        width, height = self.size
        for index in range(math.ceil(self.seconds * self.fps - 1e-6)):
            time = index / self.fps
            if self.face:
                mouth = Articulation(*self.gestures[int(time / STEP)])
                scene = draw_talker(self.voice, mouth, self.head(time), width, height)
            else:
                scene = np.full((height, width, 3), WALL, np.uint8)
            shift = index * 7 % GRAIN_SHIFTS
            bgr = cv2.add(scene, _grain(width, height)[shift : shift + height])
            yield Picture(time, np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)), partial(np.asarray, bgr))

    def sounds(self) -> Iterator[Sound]:
        for start in range(0, len(self.samples), SOUND_CHUNK):
            yield Sound(start / SAMPLE_RATE, self.samples[start : start + SOUND_CHUNK])

    def chunks(self) -> Iterator[Chunk]:
        """Sounds and pictures in order of time, as a file or device delivers them."""
        return heapq.merge(self.sounds(), self.pictures(), key=lambda chunk: chunk.time)

    def write(self, path: PathLike) -> None:
        """Save as a media file of the kind that its extension names."""
        pictures = () if Path(path).suffix in SOUND_SUFFIXES else self.pictures()
        write_media(path, self.samples, ((picture.time, picture.bgr()) for picture in pictures))


def say(
    words: str | Sequence[str],
    seed: int = 0,
    *,
    voice: str = "low",
    pause: float = 0.0,
    margin: float = 0.3,
    face: bool = True,
    size: tuple[int, int] = (320, 240),
    fps: float = 25,
) -> GeneratedTake:
    """One take of one word or several, each from `phones.WORDS` or spelt in phones ("s ih k s").

    `pause` is the seconds of quiet between words, and `margin` those before and after them all.
    Without `face`, the pictures show an empty wall.
    """
    words = [words] if isinstance(words, str) else words
    speaker = VOICES[voice]
    random = np.random.default_rng([seed, zlib.crc32("/".join([voice, *words]).encode())])
    gestures, spoken = plan_gestures(words, speaker.tempo * random.uniform(0.9, 1.1), pause, margin, random)
    samples = synthesise(gestures, speaker, random)
    return GeneratedTake(samples, spoken, speaker, gestures, random.uniform(-1, 1, 4), face, size, fps)


def write_takes(
    folder: PathLike,
    words: Sequence[str] = WORDS,
    takes: int = 5,
    seed: int = 0,
    *,
    voice: str = "low",
    face: bool = True,
    suffix: str = ".mp4",
) -> list[Path]:
    """Write `takes` files into one sub-folder a word. A .wav or .flac suffix leaves out the pictures.

    Different seeds give different takes, so one serves for training and another for testing.
    """
    paths = []
    for word, number in product(words, range(takes)):
        take = say(word, seed * TAKES_A_SEED + number, voice=voice, face=face)
        path = Path(folder, word, f"{voice}-{seed}-{number + 1:02}{suffix}")
        path.parent.mkdir(parents=True, exist_ok=True)
        take.write(path)
        paths.append(path)
    return paths


@cache
def _grain(width: int, height: int) -> Pixels:
    """Sensor noise, of which each picture shows a different part."""
    return np.random.default_rng(0).integers(0, 5, (height + GRAIN_SHIFTS, width, 3), np.uint8)
