"""What is accepted and what is ignored at the default sensitivity: in single takes, and in long streams.

LIPVOX_DATA=FOLDER python benchmarks/rejection.py [takes] [streams] [false_commands] [boards]
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

import lipvox
from corpora import ARABIC, DATA, FSDD, GRID, RESTAURANT, SPEAKERS, Row, print_tables, share, trained
from lipvox.apps.evaluate.figures import Trial
from lipvox.apps.evaluate.joined import QUIET_DB, Piece, Stream
from lipvox.apps.evaluate.noise import Noise
from lipvox.apps.evaluate.streams import Event, ListeningEvaluation, candidates_in
from lipvox.apps.listen.wake import WakeGate
from lipvox.media.chunks import SAMPLE_RATE, Chunk, Samples, Sound
from lipvox.media.files import read_sound

WAKE_WORD = "enable"


def _rates(trials: Sequence[Trial]) -> Row:
    known = [trial.is_right and trial.result.accepted for trial in trials if trial.is_known]
    unknown = [trial.result.accepted for trial in trials if not trial.is_known]
    return share(sum(known), len(known)), share(sum(unknown), len(unknown)) if unknown else ""


def takes() -> Iterator[Row]:
    yield "Percent", "`hit_rate`", "`far`"
    runs = [
        lipvox.evaluate(trained(speaker / "train-half.csv"), speaker / "test.csv")[0] for speaker in SPEAKERS
    ]
    yield "Arabic, half of the words taught", *_rates([trial for run in runs for trial in run.trials])
    whole = trained(GRID / "commands-train.csv")
    taught = [
        take
        for take in lipvox.read_takes(GRID / "commands-train.csv")
        if take.label not in whole.labels[2::3]
    ]
    for name, model in ("all", whole), ("two thirds", lipvox.train(taught)):
        clean, noisy = lipvox.evaluate(model, GRID / "commands-test.csv", noise=RESTAURANT, snrs=[None, 0])
        yield f"GRID, {name} of the commands taught, clean", *_rates(clean.trials)
        yield f"GRID, {name} of the commands taught, restaurant 0 dB", *_rates(noisy.trials)


def _pieces(recordings: object) -> Iterator[Piece]:
    chosen = lipvox.read_takes(recordings)
    return (Piece.of(chosen[take]) for take in np.random.default_rng(0).permutation(len(chosen)))


def listened(model: lipvox.Model, chunks: Iterable[Chunk], board: str = "cpu") -> list[Event]:
    with lipvox.open_board(board) as opened:
        return [
            event
            for event in candidates_in(lipvox.Session(model, opened), chunks)[0]
            if event.candidate.accepted
        ]


def _heard(runs: Iterable[tuple[lipvox.Model, Stream]]) -> Row:
    run, events = ListeningEvaluation(), 0
    for model, stream in runs:
        heard = listened(model, stream.chunks())
        run.count_in(model, stream.spoken, heard, stream.seconds)
        events += len(heard)
    return share(sum(run.known), len(run.known)), str(events - sum(run.known)), f"{1000 * run.delay:.0f}"


def streams() -> Iterator[Row]:
    yield "Stream", "Heard once and correctly, percent", "Other events", "Median delay, ms"
    yield (
        "Arabic, quiet",
        *_heard((trained(s / "train.csv"), Stream(_pieces(s / "test.csv"))) for s in SPEAKERS),
    )
    model = trained(GRID / "commands-train.csv")
    for name, snr, noise in (
        ("quiet", QUIET_DB, Noise()),
        ("restaurant 0 dB", 0, Noise(RESTAURANT)),
        ("white 0 dB", 0, Noise()),
    ):
        yield f"GRID, {name}", *_heard([(model, Stream(_pieces(GRID / "commands-test.csv"), snr, noise))])


def _knocks() -> Samples:
    rng, moments = np.random.default_rng(0), np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    sound = 1e-4 * rng.standard_normal(60 * SAMPLE_RATE)
    for start in rng.integers(59 * SAMPLE_RATE, size=90):
        ring = np.sin(2 * np.pi * rng.uniform(80, 1500) * moments) + rng.random() * rng.standard_normal(
            len(moments)
        )
        sound[start : start + len(ring)] += (
            rng.uniform(0.02, 0.3) * ring * np.exp(-moments / rng.uniform(0.005, 0.08))
        )
    return sound.astype(np.float32)


def false_commands() -> Iterator[Row]:
    yield "Input", "Minutes", "Commands", "An hour", "With a wake word"
    arabic = [trained(speaker / "train.csv") for speaker in SPEAKERS]
    sounds = {path.stem: read_sound(path) for path in sorted(DATA.glob("noise/*.flac"))}
    sounds |= {"knocks": _knocks(), "silence": np.zeros(60 * SAMPLE_RATE, np.float32)}
    talk = Stream([*_pieces(FSDD / "test.csv"), *islice(_pieces(FSDD / "train.csv"), 900)], pauses=(0.1, 0.6))
    sounds["unrelated speech (FSDD)"] = np.concatenate([chunk.samples for chunk in talk.chunks()])
    for name, sound in sounds.items():
        models = arabic + [trained(GRID / "commands-train.csv")] * ("FSDD" not in name)
        seconds = [
            Sound(first / SAMPLE_RATE, sound[first : first + SAMPLE_RATE])
            for first in range(0, len(sound), SAMPLE_RATE)
        ]
        commands = woken = 0
        for model in models:
            gate, events = WakeGate(WAKE_WORD, 3.0, model.indices, ()), listened(model, seconds)
            commands, woken = (
                commands + len(events),
                woken + sum(bool(gate.admit(event.heard)) for event in events),
            )
        minutes = len(models) * len(sound) / SAMPLE_RATE / 60
        yield name, f"{minutes:.0f}", str(commands), f"{commands * 60 / minutes:.1f}", str(woken)


def boards() -> Iterator[Row]:
    yield "200 words on `sim`", "Events from 40 takes", "Equal to `cpu`'s", "Seconds of input a second"
    model = trained(ARABIC / "train.csv", per_speaker=True)
    stream = Stream(islice(_pieces(ARABIC / "test.csv"), 40))
    chunks = list(stream.chunks())
    on_cpu, _ = listened(model, chunks), listened(model, [], "sim")
    start = time.perf_counter()
    on_sim = listened(model, chunks, "sim")
    yield (
        "Arabic, five speakers",
        str(len(on_sim)),
        str(on_sim == on_cpu),
        f"{stream.seconds / (time.perf_counter() - start):.1f}",
    )


if __name__ == "__main__":
    print_tables(takes, streams, false_commands, boards)
