"""Changing a model afterwards: adding words and takes, and removing words."""

from dataclasses import replace

import numpy as np
import pytest

import lipvox
from lipvox.talker.takes import say, write_takes
from talker_model import WORDS
from talker_model import talker_model as talker_model
from teaching_rig import file_of, heard, in_memory, spoken
from teaching_rig import model as model


def states_of(model, label):
    (word,) = (word for word in model.words if word.label == label)
    chains = model.states.picked(word.states).chains()
    return [chains.emissions.symbols.tolist(), chains.emissions.biases.tolist(), chains.transitions.tolist()]


def test_adding_and_removing_leave_the_rest_as_it_was(model, tmp_path):
    write_takes(tmp_path / "more", ["home", "up"], 3, seed=2)
    grown = lipvox.add(model, tmp_path / "more")
    assert grown.labels == (*model.labels, "home")
    assert heard(grown, grown.labels) == list(grown.labels)
    np.testing.assert_array_equal(grown.front_end.audio.matrix, model.front_end.audio.matrix)
    np.testing.assert_array_equal(grown.front_end.video.offset, model.front_end.video.offset)
    assert [word for word in WORDS if states_of(grown, word) != states_of(model, word)] == ["up"]
    shrunk = lipvox.remove(grown, ["left"])
    assert heard(shrunk, ["left", "home"]) == [None, "home"]
    assert states_of(shrunk, "stop") == states_of(model, "stop")


def test_adding_a_known_word_under_another_name_is_named(model, tmp_path, caplog):
    write_takes(tmp_path, ["stop"], 3, seed=2)
    (tmp_path / "stop").rename(tmp_path / "halt")
    lipvox.add(model, tmp_path)
    assert "'halt' and 'stop' are too alike" in caplog.text


def test_impossible_changes_are_refused(model, tmp_path):
    with pytest.raises(lipvox.LipvoxError, match="no take of 'home' shows a face"):
        lipvox.add(model, spoken(tmp_path, ["home"]))
    with pytest.raises(lipvox.LipvoxError, match="does not know 'home'"):
        lipvox.remove(model, ["home"])
    with pytest.raises(lipvox.LipvoxError, match="without a word"):
        lipvox.remove(model, model.labels)


@pytest.mark.parametrize("loose", [False, True])
def test_what_was_ignored_can_be_added_as_a_command(tmp_path, loose):
    others = spoken(tmp_path / "others", ["home", "two"], 2)
    if loose:
        for path in list(others.glob("home/*")):
            path.rename(others / path.name)
        (others / "home").rmdir()
    model = lipvox.train(spoken(tmp_path / "words", ["stop", "left"]), lipvox.Options(not_commands=others))
    assert heard(model, ["home", "two"], sensitivity=1) == [None, None]
    grown = lipvox.add(model, spoken(tmp_path / "more", ["home"], seed=1))
    assert heard(grown, ["home", "two"], sensitivity=1) == ["home", None]
    assert [heard(grown, ["home"], seed) for seed in range(70, 75)] == [["home"]] * 5
    assert "is no longer ignored, since it is like the new word 'home'" in " ".join(grown.report.warnings)
    with pytest.raises(lipvox.LipvoxError, match="'two', which the recordings teach"):
        lipvox.train(others, lipvox.Options(not_commands=others))


@pytest.mark.parametrize("preset", ["default", "kubanek"])
def test_more_takes_of_a_known_word_are_added_to_what_was_learnt(preset, tmp_path):
    file_of(lipvox.train(in_memory(WORDS[:4], 5), lipvox.Options(preset=preset)), tmp_path)
    model, more = lipvox.Model.load(tmp_path / "saved.lipvox"), in_memory(["zoom in"], 2, voice="high")

    def hits(model, voice):
        recogniser = lipvox.Recogniser(model)
        results = (
            recogniser.recognise_samples(say("zoom in", seed, voice=voice).samples) for seed in range(20, 30)
        )
        return sum(result.label == "zoom in" for result in results)

    grown = lipvox.add(model, more)
    assert hits(grown, "low") >= hits(model, "low") - 1 >= 7
    assert [word.takes for word in grown.words] == [5, 5, 5, 7] and len(grown.states) == len(model.states)
    if preset == "default":
        assert hits(grown, "high") >= 9
        assert lipvox.add(model, more, replace_known=True).words[3].takes == 2


def test_a_word_keeps_its_index_for_the_models_life(tmp_path):
    model = lipvox.train(in_memory(["left", "stop", "up"], 3))
    file_of(lipvox.remove(model, ["left", "up"]), tmp_path)
    model = lipvox.add(lipvox.Model.load(tmp_path / "saved.lipvox"), in_memory(["home"], 3))
    model = lipvox.add(model, in_memory(["left"], 3))
    assert model.indices == {"left": 0, "stop": 1, "home": 3}
    recogniser = lipvox.Recogniser(model)
    assert [recogniser.recognise_samples(say(word, 9).samples).index for word in model.labels] == [0, 1, 3]


def test_a_replaced_word_keeps_its_threshold():
    model = lipvox.train(in_memory(["left", "stop"], 3))
    wary = replace(model, words=tuple(replace(word, threshold=1.5) for word in model.words))
    grown = lipvox.add(wary, in_memory(["left", "home"], 3), replace_known=True)
    assert {word.label: word.threshold for word in grown.words} == {"left": 1.5, "stop": 1.5, "home": 0}
