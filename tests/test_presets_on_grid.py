"""What the papers' presets must reach on GRID's speaker 1."""

from dataclasses import replace
from statistics import fmean

import pytest

import lipvox
from lipvox.apps.evaluate.noise import Noise
from lipvox.frontend.clips import read_clips
from lipvox.training.examples import Example
from lipvox.training.presets import preset
from lipvox.training.trainer import Trainer

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("lips", "alone", "gain"), [("symbol", 0.1, 0.07), ("shape", 0.55, 0.4)])
def test_it_is_right_when_clean_and_lips_help_in_noise(data, lips, alone, gain):
    model = lipvox.train(data / "grid/commands-train.csv", lipvox.Options(preset="kubanek", lips=lips))
    takes, recogniser = lipvox.read_takes(data / "grid/commands-test.csv"), lipvox.Recogniser(model)
    clips = list(read_clips(takes, model.front_end.config, model.streams, recogniser.board, lambda _, c: c))

    def accuracy(streams, noise=None):
        right = 0
        for take, clip in clips:
            heard = replace(clip, samples=noise.added(clip.samples, 0)) if noise else clip
            best = recogniser.decide(heard.encoded(model.front_end, streams)).best
            right += best is not None and best.label == take.label
        return right / len(takes)

    assert accuracy(model.streams) >= 0.95
    assert accuracy(("video",)) >= alone
    for noise in Noise("white"), Noise(data / "noise/restaurant.flac"):
        assert accuracy(model.streams, noise) - accuracy(("audio",), noise) >= gain

    on_cpu, on_sim = (lipvox.evaluate(model, takes[::50], board=board, snrs=[0]) for board in ("cpu", "sim"))
    assert on_sim == on_cpu


@pytest.mark.parametrize("seed", range(3))
def test_makhlouf_reads_lips_as_well_as_its_table_says(data, makhlouf_takes, seed):
    examples, tested = makhlouf_takes
    options = lipvox.Options(preset="makhlouf", trainer="em", seed=seed)
    model = Trainer(preset("makhlouf"), options).learn(examples)
    recogniser = lipvox.Recogniser(model)
    found = [
        (take, recogniser.decide(clip.encoded(model.front_end, model.streams)).best) for take, clip in tested
    ]
    assert fmean(best is not None and best.label == take.label for take, best in found) >= 0.17


@pytest.fixture(scope="module")
def makhlouf_takes(data):
    config = preset("makhlouf").config
    taught, tested = (
        list(read_clips(takes, config, ("video",), lipvox.open_board("cpu"), lambda _, clip: clip))
        for takes in (
            lipvox.read_takes(data / f"grid/commands-{name}.csv")[:360] for name in ("train", "test")
        )
    )
    return [Example.of(take, clip, config) for take, clip in taught], tested
