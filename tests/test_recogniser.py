"""Recognising a take or a file: what is accepted, what is rejected, and why."""

from dataclasses import replace

import numpy as np
import pytest

import lipvox
from lipvox.apps.evaluate.noise import Noise
from lipvox.media.chunks import SAMPLE_RATE
from lipvox.talker.takes import say
from talker_model import WORDS
from talker_model import talker_model as talker_model
from teaching_rig import OTHER_WORDS, heard, in_memory, spoken
from teaching_rig import model as model


def test_taught_words_are_accepted_and_others_are_not(model):
    assert heard(model, WORDS) == list(WORDS)
    assert heard(model, OTHER_WORDS) == [None] * len(OTHER_WORDS)
    assert model.accuracy == 1


def test_sensitivity_is_set_overall_and_by_word(model):
    assert None not in heard(model, OTHER_WORDS, sensitivity=lipvox.Sensitivity(1))
    picky = lipvox.Sensitivity.parse(["0,5", "left=0"])
    assert heard(model, ["left", "right"], sensitivity=picky) == [None, "right"]
    with pytest.raises(lipvox.LipvoxError, match="'lfet', which the model does not know"):
        heard(model, [], sensitivity=lipvox.Sensitivity.parse(["lfet=1"]))


def knocks():
    decay = np.exp(-np.arange(4000) / 300) * np.sin(np.arange(4000) * 0.08)
    return np.tile(np.pad(decay, 1000), 3)


def chords():
    time = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    return sum(np.sin(2 * np.pi * hz * k * time) / k for hz in (220, 277, 330) for k in range(1, 6)) * np.exp(
        -3 * time
    )


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(0),
        np.zeros(100),
        np.zeros(32_000),
        np.full(16_000, 0.5),
        Noise().stretch(20_000, 0),
        knocks(),
        chords(),
    ],
    ids=["empty", "6 ms", "zeros", "offset", "hiss", "knocks", "music"],
)
def test_no_word_comes_from_what_is_no_speech(model, samples):
    with np.errstate(all="raise", under="ignore"):
        assert lipvox.Recogniser(model).recognise_samples(0.1 * samples).label is None


@pytest.mark.parametrize("room_tone", [0, 3e-4])
def test_padding_changes_nothing(model, room_tone):
    padded = np.pad(say("stop", 78).samples, (5 * SAMPLE_RATE, 12 * SAMPLE_RATE))
    result = lipvox.Recogniser(model).recognise_samples(padded + room_tone * Noise().stretch(len(padded), 0))
    assert (result.label, result.streams) == ("stop", ("audio",))
    assert result.best.end == pytest.approx(5 + say("stop", 78).words[0].end, abs=0.15)


def test_a_muted_microphone_leaves_the_lips(model, tmp_path):
    take = say("computer", 78)
    replace(take, samples=0 * take.samples).write(tmp_path / "muted.mp4")
    result = lipvox.Recogniser(model).recognise(tmp_path / "muted.mp4")
    assert (result.label, result.streams) == ("computer", ("video",))


def test_lips_that_say_something_else_do_not_cost_a_clear_word(model, tmp_path):
    replace(say("computer", 78), gestures=say("move", 78, margin=1.0).gestures).write(tmp_path / "dubbed.mp4")
    both, sound = (
        lipvox.Recogniser(model, streams=s).recognise(tmp_path / "dubbed.mp4") for s in ("both", "audio")
    )
    assert both.label == "computer" and both.best.confidence >= sound.best.confidence - 0.01


def test_the_api_takes_what_a_caller_would_pass(model):
    recogniser, samples = lipvox.Recogniser(model, sensitivity=0.7), say("left", 77).samples
    assert recogniser.recognise_samples(samples[:, None]).label == "left"
    assert lipvox.read_takes((lipvox.Take("a.wav", "sto\u0301j"),))[0].words == ("stój",)
    assert "left" not in lipvox.remove(model, "left").labels
    for wrong in np.stack([samples, samples]), samples * np.nan:
        with pytest.raises(lipvox.LipvoxError, match="not one channel of finite numbers"):
            recogniser.recognise_samples(wrong)


@pytest.mark.parametrize("seed", range(3))
def test_a_tie_is_rejected(seed):
    takes = in_memory(["left", "home", "computer"], 4)
    twins = [replace(take, words=("links",)) for take in takes[:4]]
    model = lipvox.train(takes + twins, lipvox.Options(seed=seed))
    assert model.report.alike == [("left", "links")]
    for take in range(10, 15):
        result = lipvox.Recogniser(model).recognise_samples(say("left", take).samples)
        assert (result.reason, result.commands) == (lipvox.Reason.TIE, ())
    assert heard(model, ["home"]) == ["home"]


def test_a_file_gives_all_its_commands_in_order(model):
    words = ["left", "zoom in", "home", "left", "stop"]
    result = lipvox.Recogniser(model).recognise_samples(say(words, 70, pause=0.7).samples)
    assert [command.label for command in result.commands] == ["left", "zoom in", "left", "stop"]
    assert result.best in result.commands


def test_the_search_of_a_long_file_grows_with_its_length(model, monkeypatch):
    recogniser, take, scored = lipvox.Recogniser(model), say("left", 70).samples, []
    best_path = recogniser.best_path
    monkeypatch.setattr(
        recogniser, "best_path", lambda part: scored.append(len(part.weight)) or best_path(part)
    )
    samples = np.tile(take, 80)
    assert [command.label for command in recogniser.recognise_samples(samples).commands] == ["left"] * 80
    assert sum(scored) < 15 * len(samples) / 160


def test_ignored_sounds_hide_no_command_in_a_file(tmp_path):
    options = lipvox.Options(not_commands=spoken(tmp_path / "others", ["home"]))
    model = lipvox.train(spoken(tmp_path / "words", ["left", "stop"]), options)
    said = ["home", "left", "home", "stop", "left", "home"]
    result = lipvox.Recogniser(model).recognise_samples(say(said, 70, pause=0.7).samples)
    assert [command.label for command in result.commands] == ["left", "stop", "left"]
    assert result.best in result.commands


def test_a_rejection_names_what_is_wrong_with_the_sound(model):
    recogniser = lipvox.Recogniser(model)
    assert recogniser.recognise_samples(say("left").samples[6000:6640]).reason == "too short"
    assert recogniser.recognise_samples(np.clip(30 * say("home").samples, -1, 1)).reason == "clipped"
    assert recogniser.recognise_samples(say("home").samples).reason == "poor fit"
