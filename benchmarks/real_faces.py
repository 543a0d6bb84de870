"""GRID's commands with the pictures altered: what the lips still give, and that they never cost a command.

LIPVOX_DATA=FOLDER python benchmarks/real_faces.py [lips] [never_worse] [listening]
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

import altered_pictures as altered
import lipvox
from corpora import GRID, RESTAURANT, Row, print_tables, trained
from lipvox.apps.evaluate.joined import Piece
from lipvox.apps.evaluate.streams import evaluate_listening
from lipvox.media.files import read_media

STREAM_TAKES = 100
LATE = 0.15  #: seconds


@cache
def _pieces() -> list[Piece]:
    return list(map(Piece.of, lipvox.read_takes(GRID / "commands-test.csv")))


def _stranger(pictures: altered.Pictures, rng: np.random.Generator) -> altered.Pictures:
    """Speaker 2, in the middle of some sentence."""
    clip = rng.choice(sorted((GRID / "s2").glob("*.mp4")))
    talk = [chunk for chunk in read_media(clip, 0.9, 2.9) if isinstance(chunk, lipvox.Picture)]
    return [replace(other, time=own.time) for own, other in zip(pictures, talk, strict=False)]


def alteration(name: str) -> altered.Alteration:
    rng = np.random.default_rng(0)
    return {
        "plain": list,
        "side light": altered.lit(0.25, 1.25),
        "turned 30 degrees": altered.turned(30),
        "noisy webcam, 15 a second": altered.webcam(15, gain=0.7, blur=0.8, noise=6, quality=60),
        "camera 150 ms late": lambda pictures: [replace(one, time=one.time + LATE) for one in pictures],
        "a still face": altered.still,
        "another's face": lambda pictures: _stranger(pictures, rng),
        "beside a larger still face": lambda pictures: altered.beside(
            pictures, altered.still(_stranger(pictures, rng)), 1.3
        ),
        "beside a larger talking face": lambda pictures: altered.beside(
            pictures, _stranger(pictures, rng), 1.3
        ),
    }[name]


def _takes(name: str, count: int | None = None) -> list[lipvox.Take]:
    alter = alteration(name)
    return [lipvox.Take.from_samples(p.samples, p.label, alter(p.pictures)) for p in _pieces()[:count]]


def _evaluated(name: str, streams: Sequence[str], snrs: Sequence[float | None]) -> list[lipvox.Evaluation]:
    model = trained(GRID / "commands-train.csv")
    return lipvox.evaluate(model, _takes(name), streams=streams, noise=RESTAURANT, snrs=snrs)


def _percent(*shares: float) -> list[str]:
    return [f"{100 * share:.1f}" for share in shares]


def lips() -> Iterator[Row]:
    yield "Picture", "Lips alone, accuracy", "Lips alone, `hit_rate`", "Both at 0 dB, `hit_rate`"
    for name in (
        *("plain", "side light", "turned 30 degrees", "noisy webcam, 15 a second"),
        *("beside a larger still face", "beside a larger talking face"),
    ):
        alone, both = _evaluated(name, ["video", "both"], [0])
        yield name, *_percent(alone.accuracy, alone.hit_rate, both.hit_rate)


_SPOILT = "a still face", "another's face", "side light", "turned 30 degrees", "camera 150 ms late"


def never_worse() -> Iterator[Row]:
    yield "`hit_rate`", "Clean", "10 dB", "0 dB"
    yield "sound alone", *_percent(*(run.hit_rate for run in _evaluated("plain", ["audio"], [None, 10, 0])))
    for name in _SPOILT:
        yield name, *_percent(*(run.hit_rate for run in _evaluated(name, ["both"], [None, 10, 0])))


def listening() -> Iterator[Row]:
    yield "Heard by `listen`", "Quiet", "10 dB", "0 dB"
    model = trained(GRID / "commands-train.csv")
    for row, name, streams in [
        ("sound alone", "plain", "audio"),
        *((name, name, "both") for name in _SPOILT),
    ]:
        takes = _takes(name, STREAM_TAKES)
        runs = evaluate_listening(model, takes, streams=streams, noise=RESTAURANT, snrs=[None, 10, 0])
        yield row, *_percent(*(run.hit_rate for run in runs))


if __name__ == "__main__":
    print_tables(lips, never_worse, listening)
