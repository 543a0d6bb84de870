"""Long streams joined from takes, pauses and noise."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from lipvox.apps.evaluate.noise import Noise
from lipvox.data.takes import Take
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.frontend.spectrum import MelBands
from lipvox.frontend.vad import active_frames
from lipvox.media.chunks import SAMPLE_RATE, Chunk, Picture, Samples, Sound
from lipvox.media.files import read_media

QUIET_DB = 50.0
_BLOCK = SAMPLE_RATE // 100  # as a microphone delivers it
_PICTURE_SECONDS = 0.04


class Piece(NamedTuple):
    label: str
    samples: Samples
    pictures: Sequence[Picture] = ()

    @staticmethod
    def of(take: Take, *, pictures: bool = True) -> Piece:
        chunks = take.chunks or list(read_media(take.path, take.start, take.end, pictures=pictures))
        samples = np.concatenate([chunk.samples for chunk in chunks if isinstance(chunk, Sound)])
        return Piece(take.label, samples, [chunk for chunk in chunks if isinstance(chunk, Picture)])


class Spoken(NamedTuple):
    label: str
    start: float
    end: float  #: of the speech, without the take's own silence


@dataclass
class Stream:
    """Takes at one level, with pauses in which the face holds still, and noise over it all."""

    pieces: Iterable[Piece]
    snr_db: float = QUIET_DB
    noise: Noise = field(default_factory=Noise)
    pauses: tuple[float, float] = (0.7, 1.5)  #: seconds
    block: int = _BLOCK  #: samples a chunk
    spoken: list[Spoken] = field(default_factory=list)
    seconds: float = 0.0

    def chunks(self) -> Iterator[Chunk]:
        rng, level = np.random.default_rng(0), 0.03
        hiss = self.noise.stretch(60 * SAMPLE_RATE, 0) * np.float32(level * 10 ** (-self.snr_db / 20))
        for label, samples, pictures in self.pieces:
            before, after = (round(rng.uniform(*self.pauses) / 2 * FRAME_RATE) * _BLOCK for _ in range(2))
            sound = np.pad(
                samples * np.float32(level / (samples.std() + 1e-9)), (before, after - len(samples) % _BLOCK)
            )
            sound += hiss.take(np.arange(len(sound)) + round(self.seconds * SAMPLE_RATE), mode="wrap")
            start, speech = self.seconds + before / SAMPLE_RATE, active_frames(MelBands().of(samples), 40)
            self.spoken.append(
                Spoken(label, start + speech.start / FRAME_RATE, start + speech.stop / FRAME_RATE)
            )
            sounds = [
                Sound(self.seconds + first / SAMPLE_RATE, sound[first : first + self.block])
                for first in range(0, len(sound), self.block)
            ]
            end = self.seconds + len(sound) / SAMPLE_RATE
            chunks: list[Chunk] = [*sounds, *_held(pictures, start, self.seconds, end)]
            yield from sorted(chunks, key=lambda chunk: chunk.time)
            self.seconds = end


def _held(pictures: Sequence[Picture], start: float, first: float, last: float) -> Iterator[Picture]:
    if pictures:
        origin = start + pictures[0].time
        for step in np.arange(
            np.ceil((first - origin) / _PICTURE_SECONDS), (last - origin) / _PICTURE_SECONDS
        ):
            picture = pictures[int(np.clip(step, 0, len(pictures) - 1))]
            yield replace(picture, time=float(origin + step * _PICTURE_SECONDS))
