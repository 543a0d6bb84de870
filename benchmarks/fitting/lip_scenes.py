"""Development takes with faces, and the noises, pictures and streams in which the lips' rule is fitted."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import lipvox
from lipvox.apps.evaluate.joined import Piece
from lipvox.apps.evaluate.noise import Noise
from lipvox.media.chunks import SAMPLE_RATE, Samples
from lipvox.media.files import read_sound
from lipvox.media.writer import write_media
from lipvox.talker.phones import WORDS
from lipvox.talker.takes import say

sys.path.append(str(Path(__file__).parents[1]))
import altered_pictures as altered
from corpora import DATA, GRID
from tracked import FOLDER, tracked

ALTERED_TAKES, CUT_CLIPS = 200, 100
#: Other numbers than `benchmarks/real_faces.py` tests with.
ALTERATIONS = {
    "side": altered.lit(0.3, 1.2, 160),
    "turn": altered.turned(-30),
    "webcam": altered.webcam(14, gain=0.75, blur=0.9, noise=6, quality=65),
}


def commands(name: str) -> list[Piece]:
    """Of the list "train" or "dev"."""
    return tracked(name, lambda: map(Piece.of, lipvox.read_takes(GRID / f"commands-{name}.csv")))


def altered_commands(name: str) -> list[Piece]:
    def pieces() -> Iterator[Piece]:
        for piece in map(Piece.of, lipvox.read_takes(GRID / "commands-dev.csv")[:ALTERED_TAKES]):
            yield piece._replace(pictures=ALTERATIONS[name](piece.pictures))

    return tracked(f"dev-{name}", pieces)


def cut(listed: str, spans: Sequence[tuple[int, int]], speaker: str | None = None) -> list[Piece]:
    """From the first to the last word of each span, in each of a list's first sentences."""

    def pieces() -> Iterator[Piece]:
        sentences = defaultdict(list)
        for word in lipvox.read_takes(GRID / listed):
            if word.speaker == speaker:
                sentences[word.path].append(word)
        for words in list(sentences.values())[:CUT_CLIPS]:
            for first, last in spans:
                label = " ".join(word.label for word in words[first : last + 1])
                yield Piece.of(replace(words[first], words=(label,), end=words[last].end))

    return tracked(f"{speaker or 's1'}-{'-'.join(f'{first}{last}' for first, last in spans)}", pieces)


def words() -> list[Piece]:
    """Colours, digits and adverbs."""
    return cut("words-train.csv", [(1, 1), (4, 4), (5, 5)])


def talk() -> list[Piece]:
    """Parts of the taught person's sentences that are no command."""
    return cut("words-train.csv", [(1, 2), (2, 3), (3, 4)])


def stranger(speaker: str) -> list[Piece]:
    return cut("other-speakers-words.csv", [(0, 1), (2, 3), (4, 5)], speaker)


def generated(voice: str) -> list[Piece]:
    def pieces() -> Iterator[Piece]:
        for seed, word in ((seed, word) for seed in range(8) for word in WORDS[:12]):
            take = say(word, seed, voice=voice, margin=0.15)
            yield Piece(word, take.samples, list(take.pictures()))

    return tracked(f"generated-{voice}", pieces)


@cache
def readers() -> Samples:
    paths = sorted(DATA.glob("listening/talk/train-*.opus"))
    return np.concatenate([read_sound(path, 0, 600 / len(paths)) for path in paths])


@cache
def noises() -> list[Noise]:
    """White, music, and the babble of a few, several and many readers."""
    rng, length, made = np.random.default_rng(0), 60 * SAMPLE_RATE, []
    for voices in 3, 6, 20:
        path, starts = FOLDER / f"babble-{voices}.wav", rng.integers(len(readers()) - length, size=voices)
        babble = sum(voice / voice.std() for voice in (readers()[start:][:length] for start in starts))
        write_media(path, babble / np.abs(babble).max(), ())
        made.append(Noise(path))
    return [Noise(), Noise(DATA / "listening/music/train.opus"), *made]
