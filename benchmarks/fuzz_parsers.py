"""Feeds mutated input to every reader in `fuzz_readers.py`.

A reader passes if it returns, or refuses with one line, within the time allowed. Anything else is printed
with its input, and the exit status is 1.
"""

import argparse
import logging
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from doc_tables import write_table
from fuzz_readers import Reader, readers
from lipvox_hw.errors import LipvoxError

SLOWEST_SECONDS = 5.0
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


def fuzz(reader: Reader, path: Path, seconds: float, seed: int) -> tuple[object, ...]:
    """Its cells of the table."""
    rng, counts, slowest = random.Random(seed), Counter[str](), 0.0
    deadline = time.process_time() + seconds
    while (began := time.process_time()) < deadline:
        is_text = isinstance(good := rng.choice(reader.seeds), str)
        content = mutated(good.encode() if is_text else good, rng, text=is_text)
        path.write_bytes(content)
        fault: Exception | None = None
        try:
            reader.read(path)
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
    return (
        f"{seconds:g}",
        f"{counts['read']:,}",
        f"{counts['refused']:,}",
        f"{slowest:.2f} s",
        counts["faults"],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=25, help="of processor time for each reader")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            (name, *fuzz(reader, Path(folder, "input"), options.seconds, options.seed))
            for name, reader in readers(Path(folder)).items()
        ]
    write_table("recordings", "fuzzing", ("Reader", "Seconds", "Read", "Refused", "Slowest", "Faults"), rows)
    sys.exit(any(row[-1] for row in rows))


if __name__ == "__main__":
    main()
