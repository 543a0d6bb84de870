"""The listener's decisions on long and awkward streams of the generated talker."""

from dataclasses import replace

import numpy as np
import pytest

import lipvox
from lipvox.apps.evaluate.noise import Noise
from lipvox.media.chunks import SAMPLE_RATE, Sound
from lipvox.talker.takes import say, write_takes
from talker_model import talker_model as talker_model


@pytest.fixture(scope="module")
def model(talker_model):
    return lipvox.Model.load(talker_model)


def blocks(*parts, size=SAMPLE_RATE):
    samples = np.concatenate(parts).astype(np.float32)
    return [
        Sound(first / SAMPLE_RATE, samples[first : first + size]) for first in range(0, len(samples), size)
    ]


def events(model, chunks, board="cpu"):
    with lipvox.open_board(board) as opened:
        listener = lipvox.Listener(model, opened)
        return [heard for chunk in chunks for heard in listener.push(chunk)] + listener.finish()


def labels(model, chunks):
    return [heard.label for heard in events(model, chunks)]


def hiss(seconds, level):
    return level * Noise().stretch(seconds * SAMPLE_RATE, 0)


def music(seconds):
    time = np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    notes = (
        220
        * 2 ** (np.random.default_rng(0).integers(0, 15, (3, 3 * seconds)) / 12)[:, (3 * time).astype(int)]
    )
    return 0.1 * sum(np.sin(2 * np.pi * k * notes * time).sum(axis=0) / k for k in range(1, 6))


@pytest.mark.parametrize(
    "before",
    [
        pytest.param(lambda: np.zeros(100 * SAMPLE_RATE), id="digital silence"),
        pytest.param(lambda: hiss(100, 1e-4), id="long quiet"),
        pytest.param(lambda: hiss(100, 0.3), id="long noise"),
        pytest.param(lambda: music(20), id="loud music"),
        pytest.param(
            lambda: say(["home", "two", "four", "move", "three"] * 30, 5).samples, id="unbroken talk"
        ),
    ],
)
def test_only_the_word_after_it_is_heard(model, before):
    sound = before()
    (heard,) = events(model, blocks(sound, say("zoom in", 60).samples))
    assert (heard.label, heard.streams) == ("zoom in", ("audio",))
    assert heard.start == pytest.approx(len(sound) / SAMPLE_RATE + 0.3, abs=0.15)


def test_commands_in_quick_succession_are_each_heard_once(model):
    words = ["computer", "left", "left", "zoom in", "stop", "up", "right"]
    assert labels(model, blocks(say(words, 61, pause=0.12).samples)) == words


def test_events_depend_on_neither_the_board_nor_the_size_of_blocks(model):
    sound = say(["left", "home", "stop"], 62, pause=0.6).samples
    wanted = events(model, blocks(sound))
    assert [heard.label for heard in wanted] == ["left", "stop"]
    assert events(model, blocks(sound, size=123), "sim") == wanted


def test_a_command_is_given_soon_after_its_end(model):
    take, listener = say("left", 63, margin=1.0), lipvox.Listener(model, lipvox.open_board("cpu"))
    (given,) = [chunk.time for chunk in blocks(take.samples, size=160) if listener.push(chunk)]
    assert given - take.words[0].end < 0.25


def test_a_command_that_begins_another_waits_for_it(tmp_path):
    write_takes(tmp_path, ["z uw m", "zoom in", "stop"], 4, suffix=".wav")
    (tmp_path / "z uw m").rename(tmp_path / "zoom")
    sound = say(["zoom in", "z uw m", "zoom in"], 64, pause=0.8).samples
    assert labels(lipvox.train(tmp_path), blocks(sound)) == ["zoom in", "zoom", "zoom in"]


@pytest.mark.parametrize(
    ("level", "wanted"), [(0, ["computer", "stop"]), (1e-3, []), (0.3, ["computer", "stop"])]
)
def test_lips_alone_give_commands_only_where_nothing_could_be_heard(model, level, wanted):
    take = say(["computer", "stop"], 65, pause=0.8, margin=1.0)
    unheard = replace(take, samples=hiss(9, level)[: len(take.samples)])
    assert labels(model, unheard.chunks()) == wanted
