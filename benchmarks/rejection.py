"""What is accepted and what is ignored at the default sensitivity: in single takes, and in long streams.

LIPVOX_DATA=FOLDER python benchmarks/rejection.py [takes] [joined] [false_commands] [boards]

Each part writes its table in docs/results.md.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

import lipvox
from corpora import ARABIC, FSDD, SPEAKERS, Row, share
from doc_tables import write_tables
from lipvox.apps.evaluate.figures import Trial
from lipvox.apps.evaluate.joined import QUIET_DB, Piece, Stream
from lipvox.apps.evaluate.noise import Noise
from lipvox.apps.evaluate.streams import Event, ListeningEvaluation, candidates_in
from lipvox.media.chunks import SAMPLE_RATE, Chunk, Samples
from lipvox.media.writer import write_media
from runs import COMMANDS, COMMANDS_TEST, NOISES, Recipe, evaluated, model_of, takes_in

WAKE_WORD = "enable"


def _rates(trials: Sequence[Trial]) -> Row:
    known = [trial.is_right and trial.result.accepted for trial in trials if trial.is_known]
    unknown = [trial.result.accepted for trial in trials if not trial.is_known]
    return share(sum(known), len(known)), share(sum(unknown), len(unknown)) if unknown else ""


def takes() -> Iterator[Row]:
    yield "Percent", "Taught, right and accepted", "Untaught, accepted"
    runs = [evaluated(Recipe(speaker / "train-half.csv"), speaker / "test.csv") for speaker in SPEAKERS]
    yield "Arabic, half of the words taught", *_rates([trial for run in runs for trial in run.trials])
    most = Recipe(COMMANDS.recordings, without=tuple(model_of(COMMANDS).labels[2::3]))
    for name, recipe in ("all", COMMANDS), ("two thirds", most):
        for place, level in ("clean", ()), ("restaurant noise at 0 dB", ("restaurant", 0)):
            run = evaluated(recipe, COMMANDS_TEST, "both", *level)
            yield f"GRID, {name} of the commands taught, {place}", *_rates(run.trials)


def _pieces(recordings: Path) -> Iterator[Piece]:
    chosen = takes_in(recordings)
    return (Piece.of(chosen[take]) for take in np.random.default_rng(0).permutation(len(chosen)))


def _listened(model: lipvox.Model, chunks: Iterable[Chunk], board: str = "cpu") -> list[Event]:
    with lipvox.open_board(board) as opened:
        events, _ = candidates_in(lipvox.Session(model, opened), chunks)
    return [event for event in events if event.candidate.accepted]


def _heard(runs: Iterable[tuple[Recipe, Stream]]) -> Row:
    """`evaluate_listening` feeds larger blocks than a microphone does, which would add to the delay."""
    run, events = ListeningEvaluation(), 0
    for recipe, stream in runs:
        heard = _listened(model_of(recipe), stream.chunks())
        run.count_in(model_of(recipe), stream.spoken, heard, stream.seconds)
        events += len(heard)
    return share(sum(run.known), len(run.known)), str(events - sum(run.known)), f"{1000 * run.delay:.0f}"


def joined() -> Iterator[Row]:
    yield "Stream", "Heard once and correctly, percent", "Wrong or extra commands", "Median delay, ms"
    arabic = ((Recipe(speaker / "train.csv"), Stream(_pieces(speaker / "test.csv"))) for speaker in SPEAKERS)
    yield "Arabic, quiet", *_heard(arabic)
    yield "GRID, quiet", *_heard([(COMMANDS, Stream(_pieces(COMMANDS_TEST), QUIET_DB))])
    for name, noise in NOISES.items():
        stream = Stream(_pieces(COMMANDS_TEST), 0, Noise(noise))
        yield f"GRID, {name} noise at 0 dB", *_heard([(COMMANDS, stream)])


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
    yield "Input", "Minutes", "False commands", "Per hour", "False commands with a wake word"
    models = [model_of(Recipe(speaker / "train.csv")) for speaker in SPEAKERS]
    digits = Stream(
        [*_pieces(FSDD / "test.csv"), *islice(_pieces(FSDD / "train.csv"), 900)], pauses=(0.1, 0.6)
    )
    sounds = {
        "Generated knocks": _knocks(),
        "English digits, one by one (FSDD)": np.concatenate([chunk.samples for chunk in digits.chunks()]),
    }
    for name, sound in sounds.items():
        with TemporaryDirectory() as folder:
            write_media(path := Path(folder, "sound.wav"), sound)
            commands, woken = (
                sum(
                    1
                    for model in models
                    for _ in lipvox.listen(model, path, lipvox.ListenSettings(wake=wake))
                )
                for wake in (None, WAKE_WORD)
            )
        minutes = len(models) * len(sound) / SAMPLE_RATE / 60
        yield name, f"{minutes:.0f}", str(commands), f"{commands * 60 / minutes:.1f}", str(woken)


def boards() -> Iterator[Row]:
    yield "Model", "Commands from 40 takes on `sim`", "The same as on `cpu`", "Seconds of input per second"
    model = model_of(Recipe(ARABIC / "train.csv", lipvox.Options(per_speaker=True)))
    stream = Stream(islice(_pieces(ARABIC / "test.csv"), 40))
    chunks = list(stream.chunks())
    on_cpu, _ = _listened(model, chunks), _listened(model, [], "sim")  # which compiles it
    start = time.perf_counter()
    on_sim = _listened(model, chunks, "sim")
    pace = stream.seconds / (time.perf_counter() - start)
    yield (
        "Arabic, five speakers in one model",
        str(len(on_sim)),
        "yes" if on_sim == on_cpu else "no",
        f"{pace:.1f}",
    )


if __name__ == "__main__":
    threadpool_limits(1)
    write_tables("results", takes, joined, false_commands, boards)
