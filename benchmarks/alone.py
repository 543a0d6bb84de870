"""A board that listens by itself: what its twin hears, and that its gateware does the same.

LIPVOX_DATA=FOLDER python benchmarks/alone.py [hearing] [microphones] [gateware] [ten_hours]
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
from scipy import signal
from threadpoolctl import threadpool_limits

from corpora import Row, trained
from doc_tables import write_tables
from lipvox import Model
from lipvox.alone.conversion import flash_model
from lipvox.alone.network import alone_rows
from lipvox.alone.tables import ANALYSIS
from lipvox.media.files import read_sound
from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.flash_model import FlashModel
from lipvox_hw.alone.i2s import half_period
from lipvox_sim.alone.front_end import Analyser, Cepstra, microphone_words
from lipvox_sim.alone.twin import Twin
from listening import FOLDER, OWN, TALK, Events, counted, figures, files_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from alone_rigs import FRAME_CYCLES, assert_gateware_equals_twin

BLOCK = 2000  # frames
Microphone = Callable[[np.ndarray], np.ndarray]


def as_recorded(sound: np.ndarray) -> np.ndarray:
    return sound


def quieter(sound: np.ndarray) -> np.ndarray:
    return sound * 10 ** (-30 / 20)


def inmp441(sound: np.ndarray) -> np.ndarray:
    """Its data sheet's band, from 60 Hz to 0.423 of the rate, at the rate that the board's clock gives."""
    low_pass = signal.firwin(47, 0.4615, window=("kaiser", 5.65), fs=1)  # 60 dB down at half the rate
    sound = signal.lfilter(
        *signal.butter(1, 60, "high", fs=n.SAMPLE_RATE), signal.oaconvolve(sound, low_pass, "same")
    )
    clock_a_sample = 2 * half_period(n.CLOCK_HZ) * n.I2S_CLOCKS
    return signal.resample_poly(sound, n.CLOCK_HZ, clock_a_sample * n.SAMPLE_RATE)


def taught(name: str) -> Model:
    return trained(FOLDER / f"teach/{name}.csv", pretrained=False)


@cache
def model_of(name: str) -> FlashModel:
    return flash_model(taught(name))


@cache
def analysed(path: Path, microphone: Microphone) -> list[Cepstra]:
    analyser, words = (
        Analyser(ANALYSIS),
        microphone_words(np.pad(microphone(read_sound(path)), (0, n.SAMPLE_RATE))),
    )
    return [
        analyser.push(words[start : start + BLOCK * n.HOP]) for start in range(0, len(words), BLOCK * n.HOP)
    ]


def heard(name: str, paths: Iterable[Path], microphone: Microphone = as_recorded) -> Events:
    found = {}
    for path in paths:
        twin, blocks, events = Twin(model_of(name)), analysed(path, microphone), []
        for each in (each for block in blocks for each in twin.push_cepstra(block) if each.given):
            start, end = ((each.frame + 1) / 100 - ms / 1000 for ms in each.line[-2:])
            events.append((each.line.label, start, end, each.line.percent / 100))
        found[path] = sum(len(block.levels) for block in blocks) / 100, events
    return found


def hearing() -> Iterator[Row]:
    yield "Percent heard, unless the row says otherwise", "A board alone"
    table = figures({name: heard(name, files_of(name)) for name in OWN})
    yield from ((row, f"{value:.1f}") for row, value in table.items() if value is not None)


def microphones() -> Iterator[Row]:
    yield "Percent", "Heard in quiet", "Untaught words accepted", "Heard in another room"
    quiet, room = (
        [(own, FOLDER / f"streams/{own}-{scene}.opus") for own in OWN] for scene in ("quiet", "room")
    )
    for title, microphone in (
        ("As recorded", as_recorded),
        ("30 dB quieter", quieter),
        ("Through an INMP441", inmp441),
    ):
        found = {
            own: heard(own, [near, far], microphone)
            for (own, near), (_, far) in zip(quiet, room, strict=True)
        }
        near, far = (counted(found, pairs, 0.5) for pairs in (quiet, room))
        yield title, *(f"{100 * share:.1f}" for share in (near.hit_rate, near.far, far.hit_rate))


def gateware() -> Iterator[Row]:
    """A minute of commands and other words, with an offset, silence, faint sound and clipping in it."""
    rows = {name: alone_rows(taught(name)) for name in OWN}
    name = max(rows, key=rows.get)
    seconds = read_sound(FOLDER / f"streams/{name}-quiet.opus", 0, 61)[: 60 * n.SAMPLE_RATE].reshape(60, -1)
    seconds[10:12], seconds[20:30], seconds[40:48] = 0, seconds[20:30] / 30, seconds[40:48] * 40
    seconds[30:] += 0.2
    judged, cycles = assert_gateware_equals_twin(model_of(name), microphone_words(seconds.ravel()))
    yield "The gateware against its twin", "Count"
    yield "Frames with equal symbols and replies", f"{len(cycles) + 1:,}"
    yield "Equal judgements", str(len(judged))
    yield "Equal commands, on the line and on the pins", str(sum(each.given for each in judged))
    yield "Rows of the model", f"{rows[name]:,}"
    yield "Busy cycles in the worst frame", f"{cycles.max():,} ({cycles.max() / FRAME_CYCLES:.1%} of 10 ms)"


def ten_hours() -> Iterator[Row]:
    """The twin raises an error if a number would wrap on the board."""
    twin, commands = (
        Twin(model_of(OWN[0])),
        microphone_words(read_sound(FOLDER / f"streams/{OWN[0]}-quiet.opus")),
    )
    hiss = microphone_words(0.3 + 3e-4 * np.random.default_rng(0).standard_normal(600 * n.SAMPLE_RATE))

    def given(words: np.ndarray) -> int:
        blocks = np.array_split(words, len(words) // (BLOCK * n.HOP))
        return sum(each.given for block in blocks for each in twin.push(block))

    yield "Ten hours on the twin, in one run", "Commands"
    yield "A stream of commands", str(given(commands))
    yield "Then 94 minutes of talk", str(sum(given(microphone_words(read_sound(path))) for path in TALK))
    yield "Then 8.5 hours of a quiet room, with an offset", str(sum(given(hiss) for _ in range(51)))
    yield "Then the same stream again", str(given(commands))


if __name__ == "__main__":
    threadpool_limits(1)
    write_tables("alone", hearing, microphones, gateware, ten_hours)
