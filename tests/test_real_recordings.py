"""Floors under the figures of docs/results.md, on real speech and faces."""

from dataclasses import replace
from functools import cache
from statistics import fmean

import numpy as np
import pytest

import lipvox
from lipvox.apps.evaluate.joined import Piece, Stream
from lipvox.apps.evaluate.noise import Noise
from lipvox.apps.evaluate.streams import candidates_in
from tracked import followed, with_finder

pytestmark = pytest.mark.slow
trained = cache(lipvox.train)  # a worker may leave this module and come back to it


@pytest.fixture
def commands(data):
    return trained(data / "grid/commands-train.csv")


def test_grid_commands_by_sound_and_lips(commands, data):
    runs = lipvox.evaluate(
        commands,
        data / "grid/commands-test.csv",
        streams=["both", "audio", "video"],
        noise=data / "noise/restaurant.flac",
        snrs=[None, 0, -5],
    )
    (clean, noisy, noisier), by_sound, (by_lips, *_) = runs[:3], runs[3:6], runs[6:]
    assert clean.accuracy >= 0.995 and clean.hit_rate >= 0.96
    assert noisy.accuracy >= 0.98 and noisy.hit_rate >= 0.9
    assert noisier.accuracy >= 0.95 and by_lips.accuracy >= 0.93
    for both, alone in zip(runs, by_sound, strict=False):
        assert both.accuracy >= max(alone.accuracy, by_lips.accuracy) - 0.01


def test_near_misses_are_refused_in_noise(commands, data):
    untaught = set(commands.labels[2::3])
    takes = [take for take in lipvox.read_takes(data / "grid/commands-test.csv") if take.label in untaught]
    [run] = lipvox.evaluate(commands.without(untaught), takes, noise=data / "noise/restaurant.flac", snrs=[0])
    assert run.far <= 0.1


def test_the_gateware_gives_the_cpus_index_and_cost_on_real_takes(commands, data):
    takes = lipvox.read_takes(data / "grid/commands-test.csv")[::10]
    cpu, sim = (lipvox.evaluate(commands, takes, board=board)[0] for board in ("cpu", "sim"))
    assert cpu.count == 40 and cpu.trials == sim.trials


def test_arabic_words_that_were_not_taught_are_rejected(data):
    runs = [
        lipvox.evaluate(lipvox.train(speaker / "train-half.csv"), speaker / "test.csv")[0]
        for speaker in sorted(data.glob("arabic/speaker*"))
    ]
    assert fmean(run.accuracy for run in runs) >= 0.98
    assert fmean(run.hit_rate for run in runs) >= 0.98 and fmean(run.far for run in runs) <= 0.05


def test_digits_from_pooled_speakers(data):
    assert lipvox.evaluate(lipvox.train(data / "fsdd/train.csv"), data / "fsdd/test.csv")[0].accuracy >= 0.98


@pytest.fixture(scope="module")
def spoken_commands(data):
    """90 s of GRID's commands, with pauses, and the mouths of that stream, which are tracked only once."""
    takes = lipvox.read_takes(data / "grid/commands-test.csv")
    pieces = [Piece.of(takes[take]) for take in np.random.default_rng(0).permutation(len(takes))[:54]]
    return pieces, followed(chunk for chunk in Stream(pieces).chunks() if isinstance(chunk, lipvox.Picture))


def listened(model, chunks, mouths):
    mouths = iter(mouths)
    replayed = (next(mouths) if isinstance(chunk, lipvox.Picture) else chunk for chunk in chunks)
    return candidates_in(lipvox.Session(with_finder(model, "replay")), replayed)


@pytest.mark.parametrize(("seed", "dbfs"), list(enumerate([-np.inf, -80, -70, -60, -50])))
def test_a_muted_microphone_gives_no_command(commands, spoken_commands, seed, dbfs):
    rng, (pieces, mouths) = np.random.default_rng(seed), spoken_commands

    def muted(chunk):
        if isinstance(chunk, lipvox.Picture):
            return chunk
        return replace(chunk, samples=10 ** (dbfs / 20) * rng.standard_normal(len(chunk.samples), np.float32))

    events, seconds = listened(commands, map(muted, Stream(pieces).chunks()), mouths)
    assert seconds > 85 and events and not any(event.candidate.accepted for event in events)


def test_lips_still_command_where_noise_drowns_the_voice(commands, spoken_commands, data):
    (pieces, mouths), run = spoken_commands, lipvox.ListeningEvaluation()
    stream = Stream(pieces, -5, Noise(data / "noise/restaurant.flac"))
    events, seconds = listened(commands, stream.chunks(), mouths)
    run.count_in(commands, stream.spoken, [event for event in events if event.candidate.accepted], seconds)
    assert run.hit_rate >= 0.9
