"""What the benchmarks of the host's speed share: clocks, inputs, and models whose training is timed."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

import lipvox
from corpora import ARABIC, FSDD, GRID, SPEAKERS
from lipvox.media.chunks import SAMPLE_RATE, Samples
from lipvox.media.files import read_sound
from lipvox.media.writer import write_media

LIPVOX = sys.executable, "-m", "lipvox"
ROOM_LEVEL = 0.001

_folder, _numbers = tempfile.TemporaryDirectory(), count()
#: A small process starts the command and times it, since a child inherits its parent's peak of memory.
_STARTER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_mb: float


class Taught(NamedTuple):
    path: Path
    cost: Cost


def cost_of(*command: object) -> Cost:
    """Of a whole process. It needs a Unix."""
    done = subprocess.run(
        [sys.executable, "-c", _STARTER, *map(str, command)], capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, processor_seconds, peak = map(float, done.stdout.split())
    return Cost(seconds, processor_seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def least_seconds(jobs: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The jobs take turns, so that a busy moment hurts none of them alone."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for number, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[number] = min(best[number], time.perf_counter() - start)
    return best


def scratch(suffix: str = "") -> Path:
    """A new name in a folder that lasts as long as this process."""
    return Path(_folder.name, f"{next(_numbers)}{suffix}")


def listed(takes: Sequence[lipvox.Take]) -> Path:
    header = f"path,{'transcript' if takes[0].is_sentence else 'label'},start,end"
    rows = (f"{take.path},{take.label},{take.start or ''},{take.end or ''}" for take in takes)
    (path := scratch(".csv")).write_text("\n".join([header, *rows]))
    return path


def wav(samples: Samples) -> Path:
    write_media(path := scratch(".wav"), samples)
    return path


def sound_of(take: lipvox.Take) -> Samples:
    return read_sound(take.path, take.start, take.end)


def spaced(takes: Sequence[lipvox.Take], every: float) -> Samples:
    """A quiet room, with one of the takes at each interval."""
    length = round(every * SAMPLE_RATE)
    sounds = np.concatenate([np.pad(sound_of(take), (SAMPLE_RATE // 2, length))[:length] for take in takes])
    return sounds + np.random.default_rng(0).normal(0, ROOM_LEVEL, len(sounds)).astype(np.float32)


def arabic(name: str, words: int) -> list[lipvox.Take]:
    """The takes of so many words in the list "train" or "test". Each speaker's 40 count as other words."""
    takes = lipvox.read_takes(ARABIC / f"{name}.csv")
    return [replace(take, words=(f"{take.label} {take.speaker}",)) for take in takes[: 5 * words]]


@cache
def taught(name: str) -> Taught:
    """A model made by the command `train`, once in a run."""
    commands, digits = GRID / "commands-train.csv", lipvox.read_takes(FSDD / "train.csv")
    sentences = lipvox.read_takes(GRID / "sentences-train.csv")
    filmed = sorted(lipvox.read_takes(commands), key=lambda take: take.label)
    arguments = {
        "20 words": [listed(arabic("train", 20))],
        "200 words": [listed(arabic("train", 40 * len(SPEAKERS)))],
        "135 digits": [listed(digits[::20])],
        "1,350 digits": [listed(digits[::2])],
        "30 sentences": [listed(sentences[:30]), "--streams", "audio"],
        "300 sentences": [listed(sentences[:300]), "--streams", "audio"],
        "a tenth of GRID": [listed(filmed[:36])],
        "GRID": [commands],
        "GRID, 3 takes": [GRID / "commands-train-3.csv"],
        "GRID, not pretrained": [commands, "--no-pretrained"],
    }[name]
    return Taught(path := scratch(".lipvox"), cost_of(*LIPVOX, "train", *arguments, "-o", path))
