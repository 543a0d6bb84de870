"""Feeds mutated files to the readers of lists, grammars, lexicons, actions and media.

A reader passes if it returns, or refuses with one line, within the time allowed. Anything else is printed
with its input, and the exit status is 1.
"""

import argparse
import json
import logging
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from lipvox.apps.actions.table import read_actions
from lipvox.apps.listen.vocabulary import Commands
from lipvox.data.reading import read_takes
from lipvox.language.grammar import read_grammar
from lipvox.language.lexicon import read_lexicon
from lipvox.media.chunks import Picture
from lipvox.media.files import read_media
from lipvox.media.writer import write_media
from lipvox_hw.errors import LipvoxError

SLOWEST_SECONDS = 5.0
PROGRAM = json.dumps(sys.executable)
LISTS = [
    'path,label,start,end,speaker\na.wav,"zoom, in",0.5,1.25,ann\n\na.wav,stój,,,\n',
    "Takes\r\nPath ; Transcript;Start (s)\r\n.\\a.wav;go left now;1,5e0\r\n",
]
GRAMMARS = [
    '#JSGF V1.0 UTF-8;\ngrammar g;\npublic <a> = /2/ go [<b>]+ {tag} | /.5/ "zoom in" <NULL>; // c\n'
    "<b> = (left | يمين)* <c>; /* d */ <c> = one [<c>] | <VOID>;",
    "move (left | right) <d> <d>;\n<d> = a | b c;",
]
LEXICONS = [';;; c\nZERO  Z IY1 R OW0\nZERO(1) Z IH1 R OW0 # c\n"zoom in" Z UW M\nturn on\tT ER N\n']
COMMANDS = Commands(SimpleNamespace(labels=("go", "stop", "stój"), speakers=(), grammar=None))
ACTIONS = [
    f'timeout = 2.5\n[actions]\n"stój" = [{PROGRAM}, "{{label}}"]\n"*" = ["./a.wav"]\n',
    f"[actions]\nstop = {{ run = [{PROGRAM}] }}\n[actions.go]\nrun = [{PROGRAM}, 'C:\\a']\ncooldown = 0",
]
PIECES = [
    *"\"'\\/,;|*+()[]<>{}=#~.-\t\r\n\0 \x1b\x85\xa0\u2028\u200f\ufeff\u0301²٣",
    *[
        "\\u0000",
        "\\n",
        "1e999",
        "nan",
        "true",
        "1979-05-27",
        "9" * 30,
        "<a>",
        "public ",
        "/*",
        "path",
        "../",
    ],
]


def mutated(content: bytes, rng: random.Random, *, text: bool) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start = rng.randrange(min(len(content), rng.choice([len(content), 600])) + 1)
        end = start + rng.choice([0, 1, 1, 2, 4, 20])
        piece, other = rng.choice(PIECES).encode(), rng.randrange(len(content) + 1)
        if text:
            repeats = rng.choice([2, 2, 2, 30, 30, 5000])
            choices = [b"", piece, piece, content[other:][:12], content[start:end] * repeats, piece * repeats]
        else:
            choices = [rng.randbytes(end - start), bytes(end - start), b"\xff" * (end - start)]
        content = content[:start] + rng.choice(choices) + content[end:]
    return content[: rng.randrange(len(content) + 1)] if rng.random() < 0.05 else content


def play(path: Path) -> None:
    for chunk in read_media(path, end=10):
        assert chunk.bgr().size if isinstance(chunk, Picture) else np.isfinite(chunk.samples).all()


def media_files(folder: Path) -> list[bytes]:
    rng = np.random.default_rng(0)
    samples = rng.normal(0, 0.01, 4000).astype(np.float32)
    pictures = [(number / 25, rng.integers(0, 255, (16, 16, 3), np.uint8)) for number in range(6)]
    for name in ("a.wav", "a.flac", "a.mkv", "a.mp4"):
        write_media(folder / name, samples, pictures if name.startswith("a.m") else ())
    return [path.read_bytes() for path in sorted(folder.glob("a.*"))]


def fuzz(read: Callable[[Path], object], seeds: list[bytes], path: Path, seconds: float, seed: int) -> str:
    """A row of the table."""
    rng, counts, slowest = random.Random(seed), Counter[str](), 0.0
    deadline = time.process_time() + seconds
    while (began := time.process_time()) < deadline:
        content = mutated(rng.choice(seeds), rng, text=read is not play)
        path.write_bytes(content)
        fault: Exception | None = None
        try:
            read(path)
            counts["read"] += 1
        except LipvoxError as refusal:
            counts["refused"] += 1
            fault = None if str(refusal).isprintable() and len(str(refusal)) < 1000 else refusal
        except Exception as error:
            fault = error
        slowest = max(slowest, spent := time.process_time() - began)
        if fault or spent > SLOWEST_SECONDS:
            counts["faults"] += 1
            print(f"{fault!r:.200} after {spent:.1f} s from {content!r:.300}", file=sys.stderr)
    return f"{counts['read']:,} | {counts['refused']:,} | {slowest:.2f} s | {counts['faults']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=25, help="of processor time for each reader")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        readers = {
            "lists": (read_takes, LISTS),
            "grammars": (read_grammar, GRAMMARS),
            "lexicons": (read_lexicon, LEXICONS),
            "actions": (lambda path: read_actions(path, COMMANDS), ACTIONS),
        }
        jobs = {name: (read, [text.encode() for text in texts]) for name, (read, texts) in readers.items()}
        jobs["media"] = play, media_files(Path(folder))
        Path(folder, "a.wav").chmod(0o700)  # to count as a program; nothing is run
        for name, (read, seeds) in jobs.items():
            rows.append(
                f"| {name} | {fuzz(read, seeds, Path(folder, 'input'), options.seconds, options.seed)} |"
            )
    print("| Reader | Read | Refused | Slowest | Faults |", "|---|---|---|---|---|", *rows, sep="\n")
    sys.exit(not all(row.endswith("| 0 |") for row in rows))


if __name__ == "__main__":
    main()
