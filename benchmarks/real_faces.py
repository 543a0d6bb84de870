"""GRID's commands with the pictures altered: what the lips still give, and that they never cost a command.

LIPVOX_DATA=FOLDER python benchmarks/real_faces.py [lips] [refusing] [never_worse] [listening] [cost]

It writes the tables of docs/faces.md, and one of the README. The tracked mouths are kept in `build/tracked`.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import altered_pictures as altered
import lipvox
from corpora import GRID, RESTAURANT, Row
from doc_tables import write_table, write_tables
from lipvox.apps.evaluate.joined import Piece, Stream
from lipvox.apps.evaluate.noise import Noise
from lipvox.apps.evaluate.streams import evaluate_listening
from lipvox.media.writer import write_media
from lipvox.pretrained import fetch_face_models
from tracked import takes_of, tracked, trained_on, with_finder

TEST, SNRS_DB = GRID / "commands-test.csv", (None, 10, 0)
STREAM_TAKES, TIMED_TAKES = 100, 8
LATE = 0.15  #: seconds
#: What a camera does to the speaker's own face.
CHANGES = {
    "Plain": list,
    "Lit from one side": altered.lit(0.25, 1.25),
    "Turned 30 degrees": altered.turned(30),
    "Noisy webcam, 15 a second": altered.webcam(15, gain=0.7, blur=0.8, noise=6, quality=60),
}
#: What a second face does, which is 1.3 times as large.
BYSTANDERS = {"Beside a larger still face": altered.still, "Beside a larger talking face": list}
SPOILT = "A still face", "Another's face", "Lit from one side", "Turned 30 degrees", "Camera 150 ms late"
#: The rows that the README repeats, with their names there.
HEADLINE = {
    "None: sound alone": "By sound alone",
    "Lit from one side": "With his lips, lit from one side",
    "Turned 30 degrees": "With his lips, turned 30 degrees",
    "Another's face": "With somebody else's face in view",
}


def _read(recordings: Path | Sequence[lipvox.Take]) -> Iterator[Piece]:
    return map(Piece.of, lipvox.read_takes(recordings))


@cache
def _model(*, two_thirds: bool = False) -> lipvox.Model:
    pieces = tracked("train", lambda: _read(GRID / "commands-train.csv"))
    untaught = _model().labels[2::3] if two_thirds else ()
    return trained_on(piece for piece in pieces if piece.label not in untaught)


def _stranger() -> Iterator[Piece]:
    """Speaker 2, in the middle of each of his sentences."""
    return _read([lipvox.Take(path, ("talk",), 0.9, 2.9) for path in sorted(GRID.glob("s2/*.mp4"))])


def _altered(name: str) -> Iterator[Piece]:
    if name in CHANGES:
        return (piece._replace(pictures=CHANGES[name](piece.pictures)) for piece in _read(TEST))
    return (
        own._replace(pictures=altered.beside(own.pictures, BYSTANDERS[name](other.pictures), 1.3))
        for own, other in zip(_read(TEST), cycle(_stranger()))
    )


def _pieces(name: str) -> list[Piece]:
    """The test takes. Pictures that are only held, swapped or delayed need no tracking of their own."""
    if name in CHANGES or name in BYSTANDERS:
        return tracked(f"test-{name}", lambda: _altered(name))
    others = cycle(tracked("stranger", _stranger))
    spoilt = {
        "A still face": altered.still,
        "Another's face": lambda pictures: [
            replace(other, time=own.time) for own, other in zip(pictures, next(others).pictures, strict=False)
        ],
        "Camera 150 ms late": lambda pictures: [replace(one, time=one.time + LATE) for one in pictures],
    }[name]
    return [piece._replace(pictures=spoilt(piece.pictures)) for piece in _pieces("Plain")]


def _other_talk() -> Iterator[Piece]:
    """The two words between each test clip's commands."""
    takes = lipvox.read_takes(TEST)
    pairs = zip(takes[::2], takes[1::2], strict=True)
    return _read([replace(first, words=("talk",), start=first.end, end=last.start) for first, last in pairs])


def _percent(shares: Iterable[float]) -> list[str]:
    return [f"{100 * share:.1f}" for share in shares]


def lips() -> Iterator[Row]:
    yield "Picture", "Lips alone, accuracy", "Lips alone, `hit_rate`", "Sound and lips at 0 dB, `hit_rate`"
    for name in *CHANGES, *BYSTANDERS:
        takes = takes_of(_pieces(name))
        alone, both = lipvox.evaluate(_model(), takes, streams=["video", "both"], noise=RESTAURANT, snrs=[0])
        yield name, *_percent([alone.accuracy, alone.hit_rate, both.hit_rate])


def refusing() -> Iterator[Row]:
    yield "Restaurant noise", "Taught commands, `hit_rate`", "Near misses accepted", "Other talk accepted"
    model, snrs = _model(two_thirds=True), (0, -5)
    commands, talk = (
        lipvox.evaluate(model, takes_of(pieces), noise=RESTAURANT, snrs=snrs)
        for pieces in (_pieces("Plain"), tracked("test-talk", _other_talk))
    )
    for snr, run, talked in zip(snrs, commands, talk, strict=True):
        yield f"{snr} dB", *_percent([run.hit_rate, run.far, talked.far])


def _against_sound(evaluate, count: int | None = None) -> Iterator[Row]:
    yield "Picture", "Clean", "10 dB", "0 dB"
    for row, name, streams in [("None: sound alone", "Plain", "audio"), *((n, n, "both") for n in SPOILT)]:
        takes = takes_of(_pieces(name)[:count])
        runs = evaluate(_model(), takes, streams=streams, noise=RESTAURANT, snrs=SNRS_DB)
        yield row, *_percent(run.hit_rate for run in runs)


def never_worse() -> Iterator[Row]:
    return _against_sound(lipvox.evaluate)


def listening() -> Iterator[Row]:
    header, *rows = _against_sound(evaluate_listening, STREAM_TAKES)
    headline = ([HEADLINE[name], *figures] for name, *figures in rows if name in HEADLINE)
    write_table("README", "lips", ["Percent heard", "Quiet", "Noise at 10 dB", "Noise at 0 dB"], headline)
    yield from (header, *rows)


def _film(path: Path, *, has_face: bool) -> float:
    """A command every few seconds in noise, at 640x480 and 30 pictures a second. Gives its seconds."""
    stream = Stream(_read(lipvox.read_takes(TEST)[:TIMED_TAKES]), 0, Noise(RESTAURANT), pauses=(2, 4))
    chunks = list(stream.chunks())
    pictures = [chunk for chunk in chunks if isinstance(chunk, lipvox.Picture)]
    times = np.arange(0, stream.seconds, 1 / 30)
    shown = (pictures[place - 1].bgr() for place in np.searchsorted([one.time for one in pictures], times))
    # Upside down, a face is only clutter, which has to be searched again and again.
    frames = (cv2.resize(bgr if has_face else bgr[::-1], (640, 512))[16:-16] for bgr in shown)
    sound = np.concatenate([chunk.samples for chunk in chunks if isinstance(chunk, lipvox.Sound)])
    write_media(path, sound, zip(times.tolist(), frames, strict=True))
    return stream.seconds


def cost() -> Iterator[Row]:
    yield "In view", "Commands heard", "Share of a core, percent"
    model = with_finder(_model(), "mesh")
    with TemporaryDirectory() as folder:
        for name, has_face in ("The speaker", True), ("Nobody", False):
            seconds = _film(path := Path(folder, "film.mp4"), has_face=has_face)
            next(lipvox.listen(model, path), None)  # loads the networks
            start = time.process_time()
            heard = len(list(lipvox.listen(model, path)))
            yield name, f"{heard} of {TIMED_TAKES}", *_percent([(time.process_time() - start) / seconds])


if __name__ == "__main__":
    cv2.setNumThreads(1)  # as the command line does
    threadpool_limits(1)
    fetch_face_models()
    write_tables("faces", lips, refusing, never_worse, listening, cost)
