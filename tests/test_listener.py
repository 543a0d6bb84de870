"""The listener's decisions on long and awkward streams of the generated talker."""

from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pytest

import lipvox
from lipvox.apps.evaluate.noise import Noise
from lipvox.decoder.decision import Proposal
from lipvox.decoder.one_breath import OneBreath
from lipvox.frontend.clips import Clip
from lipvox.media.chunks import SAMPLE_RATE, Sound
from lipvox.media.writer import write_media
from lipvox.model.graph import WordSpan
from lipvox.scorer.cpu import CpuScorer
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
    sound = np.concatenate([before(), hiss(1, 3e-4)[: SAMPLE_RATE // 2]])  # a command must stand out
    (heard,) = events(model, blocks(sound, say("zoom in", 60).samples))
    assert (heard.label, heard.streams) == ("zoom in", ("audio",))
    assert heard.start == pytest.approx(len(sound) / SAMPLE_RATE + 0.3, abs=0.15)


@pytest.mark.parametrize("pause", [2.0, 2.2, 2.4, 2.6])
def test_silence_is_scored_seldom_but_a_command_after_it_is_not_late(model, pause):
    board, batches = CpuScorer(), []
    board.score = lambda frames, score=board.score: batches.append(len(frames)) or score(frames)
    listener, quiet = lipvox.Listener(model, board), hiss(3, 3e-4)[: int(pause * SAMPLE_RATE)]
    chunks = blocks(quiet, say("up", 60).samples, quiet, size=640)
    ((heard, given),) = [(heard, chunk.time) for chunk in chunks for heard in listener.push(chunk)]
    assert heard.label == "up" and given - heard.end < 0.25
    assert min(batches[:2]) > 60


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


def unheard(level, seed=0):
    take = say(["computer", "stop"], 65 + seed, pause=0.8, margin=1.0)
    return replace(take, samples=level * Noise().stretch(len(take.samples), seed))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("level", "wanted"), [(0, []), (1e-4, []), (3e-3, []), (0.3, ["computer", "stop"])])
def test_lips_alone_give_commands_only_where_noise_drowns_the_voice(model, level, wanted, seed):
    assert labels(model, unheard(level, seed).chunks()) == wanted


def test_lips_alone_give_commands_when_asked_to(model, tmp_path):
    unheard(0).write(tmp_path / "muted.mkv")
    heard = lipvox.listen(model, tmp_path / "muted.mkv", lipvox.ListenSettings(streams="video"))
    assert [command.label for command in heard] == ["computer", "stop"]


def test_zeros_are_reported_once_and_rest_no_camera(model, tmp_path, caplog):
    take = say("stop", 66, margin=4.5)
    replace(take, samples=0 * take.samples).write(tmp_path / "muted.mkv")
    source, rested = lipvox.Playback(tmp_path / "muted.mkv"), []
    source.rest_camera = rested.append
    assert not list(lipvox.listen(model, source, lipvox.ListenSettings(rest_camera=True)))
    assert caplog.text.count("the microphone is muted") == 1 and set(rested) == {False}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("pause", "wanted"), [(1, True), (4, False), (5, False)])
@pytest.mark.parametrize("gain", [0, 1])
def test_a_pause_is_no_part_of_a_word_so_the_wake_window_holds(model, tmp_path, pause, wanted, seed, gain):
    for word in "stop", "up", "left":
        take = say(["computer", word], seed, pause=pause, margin=1.0)
        first, last = (
            round(time * SAMPLE_RATE) for time in (take.words[0].end + 0.1, take.words[1].start - 0.1)
        )
        take.samples[first:last] *= gain
        take.write(tmp_path / "woken.wav")
        heard = list(lipvox.listen(model, tmp_path / "woken.wav", lipvox.ListenSettings(wake="computer")))
        assert [command.label for command in heard] == [word] * wanted
        assert events(model, take.sounds())[-1].words[0][1:] == pytest.approx(take.words[1][1:], abs=0.25)


def test_a_session_gives_rejected_candidates_with_their_reason_and_rivals(model):
    session = lipvox.Session(model)
    found = [c for chunk in say(["left", "home"], 67, pause=0.8).sounds() for c in session.push(chunk)]
    left, *others = found + session.finish()
    assert (left.heard.label, left.reason, left.alternatives[0]) == ("left", None, ("left", 1.0))
    assert len(left.alternatives) == 3 and 1 > left.alternatives[1].score >= left.alternatives[2].score
    assert others and {other.reason for other in others} == {lipvox.Reason.POOR_FIT}


@pytest.mark.parametrize("board", ["cpu", "sim"])
def test_a_reset_forgets_the_stream_and_sessions_share_a_model(model, board):
    first, second = say("zoom in", 68), say(["stop", "up"], 69, pause=0.5)
    with lipvox.open_board(board) as opened:
        listener, beside = lipvox.Listener(model, opened), lipvox.Session(model)
        for chunk in list(first.sounds())[:14]:
            assert not listener.push(chunk)
        listener.reset()
        heard = []
        for chunk, other in zip_longest(second.sounds(), first.sounds()):
            heard += listener.push(chunk)
            beside.push(other or chunk)
        assert heard + listener.finish() == events(model, second.sounds())


@pytest.mark.parametrize(("said", "found"), [("computer up", "computer up"), ("computer", ""), ("up", "")])
def test_two_words_that_the_scorer_took_for_one_are_parted(model, said, found):
    recogniser, samples = lipvox.Recogniser(model), say(said.split(), 7, pause=0).samples
    frames, graph = Clip(samples, []).encoded(model.front_end, ("audio",)), recogniser.graph
    wrong = Proposal([WordSpan(0, len(frames.weight) // 2, len(frames.weight))], frames)
    joined = OneBreath(recogniser.decider.aligner, graph, "computer").joined(wrong)
    assert [graph.words[span.arc].label for span in (joined.spans if joined else ())] == found.split()


@pytest.mark.parametrize("seed", range(3))
def test_a_wake_word_and_its_command_in_one_breath(model, tmp_path, seed):
    words = "stop", "up", "left", "right", "zoom in"
    takes = [say(["computer", word], seed, margin=0.6) for word in words]
    write_media(tmp_path / "breath.wav", np.concatenate([take.samples for take in takes]))
    heard = lipvox.listen(model, tmp_path / "breath.wav", lipvox.ListenSettings(wake="computer"))
    assert tuple(command.label for command in heard) == words
