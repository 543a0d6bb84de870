"""Builds the benchmarks' GRID lists and clips from speaker 1 of the published corpus.

python benchmarks/grid_lists.py VIDEOS ALIGNMENTS FOLDER

VIDEOS holds that speaker's 1,000 .mpg files and ALIGNMENTS their .align files. FOLDER becomes `grid` in
LIPVOX_DATA.
"""

import csv
import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import typer

from lipvox import Picture, TimedWord
from lipvox.media.files import read_media, read_sound
from lipvox.media.writer import write_media

CLIPS, TRAINING, TESTING = 1000, 600, 200
_TICKS_A_SECOND = 25_000
_PAUSES = "sil", "sp"

#: Each clip's path in the lists, and its six words.
Clips = Sequence[tuple[str, Sequence[TimedWord]]]


def chosen(names: Iterable[str]) -> list[str]:
    """The training clips and then the test clips, in an order that has nothing to do with their words."""
    return sorted(names, key=lambda name: hashlib.sha256(name.encode()).hexdigest())[: TRAINING + TESTING]


def words_in(alignment: Path) -> list[TimedWord]:
    lines = map(str.split, alignment.read_text(encoding="utf-8").strip().splitlines())
    return [
        TimedWord(word, int(start) / _TICKS_A_SECOND, int(end) / _TICKS_A_SECOND)
        for start, end, word in lines
        if word not in _PAUSES
    ]


def convert(video: Path, clip: Path) -> None:
    pictures = (chunk for chunk in read_media(video) if isinstance(chunk, Picture))
    write_media(clip, read_sound(video), ((picture.time, picture.bgr()) for picture in pictures))


def write_lists(folder: Path, training: Clips, testing: Clips) -> None:
    def write(name: str, header: str, rows: Iterable[Sequence[str]]) -> None:
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])

    for name, clips in ("train", training), ("test", testing):
        rows = ((path, " ".join(word.label for word in words)) for path, words in clips)
        write(f"sentences-{name}", "path transcript", rows)
    counts: Counter[str] = Counter()
    numbered = []
    for row in _commands(training):
        counts[row[1]] += 1
        numbered.append((counts[row[1]], row))
    timed = {
        "words-train": [_row(path, [word]) for path, words in training for word in words],
        "commands-train": [row for take, row in numbered if take <= 10],
        "commands-train-3": [row for take, row in numbered if take <= 3],
        "commands-dev": [row for take, row in numbered if take > 10],
        "commands-test": _commands(testing),
    }
    for name, rows in timed.items():
        write(name, "path label start end", rows)


def _commands(clips: Clips) -> list[Sequence[str]]:
    """Verb and colour; digit and adverb."""
    return [_row(path, pair) for path, words in clips for pair in (words[:2], words[4:])]


def _row(path: str, words: Sequence[TimedWord]) -> Sequence[str]:
    return path, " ".join(word.label for word in words), f"{words[0].start:.2f}", f"{words[-1].end:.2f}"


def main(videos: Path, alignments: Path, folder: Path) -> None:
    names = [path.stem for path in videos.glob("*.mpg") if (alignments / f"{path.stem}.align").exists()]
    if len(names) != CLIPS:  # any other number would give another split
        raise typer.BadParameter(f"{len(names)} videos have an alignment, but speaker 1 has {CLIPS}")
    (folder / "s1").mkdir(parents=True, exist_ok=True)
    clips = []
    for name in chosen(names):
        convert(videos / f"{name}.mpg", folder / f"s1/{name}.mp4")
        clips.append((f"s1/{name}.mp4", words_in(alignments / f"{name}.align")))
    write_lists(folder, clips[:TRAINING], clips[TRAINING:])


if __name__ == "__main__":
    typer.run(main)
