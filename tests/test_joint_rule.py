"""The rule that rates sound and lips together in noise."""

from dataclasses import replace

import numpy as np
import pytest

import lipvox
from lipvox.decoder.alignment import Aligner, Window
from lipvox.frontend.encoder import STREAMS, Encoded
from lipvox.talker.takes import say
from talker_model import talker_model as talker_model


@pytest.fixture(scope="module")
def model(talker_model):
    return lipvox.Model.load(talker_model)


@pytest.mark.parametrize("seed", range(3))
def test_the_spliced_gain_is_that_of_the_best_word_made_of_two_halves(model, seed):
    rng, (own, *others) = np.random.default_rng(seed), model.words
    symbols = model.states.emissions.symbols[np.sort(rng.choice(len(model.states), 90)), 0]
    frames = Encoded(symbols, np.full(90, 8, np.uint8), np.zeros(90), np.ones(90, bool), np.zeros((90, 160)))
    spliced = [
        replace(own, states=a.states[: round(cut * len(a.states))] + b.states[round(cut * len(b.states)) :])
        for cut in (0.4, 0.6)
        for other in others
        for a, b in ((own, other), (other, own))
    ]
    window, whole = Window(Aligner(model, model.words), frames), Window(Aligner(model, spliced), frames)
    whole.rest = window.rest
    assert window.spliced_gain(own.label, (0.4, 0.6)) == whole.gains().max()


def heard(model, words):
    takes = [
        lipvox.Take.from_samples(take.samples, word, list(take.pictures()))
        for seed, word in enumerate(words, 90)
        for take in [say(word, seed)]
    ]
    return lipvox.evaluate(model, takes, snrs=[0])[0]


def test_in_noise_taught_words_pass_with_their_lips_and_others_do_not(model):
    run = heard(model, ["left", "stop", "computer", "down", "home"])
    assert run.hit_rate == 1 and run.far == 0
    assert all(trial.result.streams == STREAMS for trial in run.known)


def test_a_model_of_one_word_has_no_rival_to_splice_with(model):
    assert heard(model.without(set(model.labels) - {"computer"}), ["computer"]).hit_rate == 1
