"""What scripts rely on: intents and slots, the wake word's action, pipes, near misses and a new model."""

import io
import json
import subprocess
import sys
import wave
from dataclasses import replace

import numpy as np
import pytest

import lipvox
from lipvox.apps.actions.table import read_actions
from lipvox.apps.listen import watching
from lipvox.apps.listen.listening import ListenSettings, follow
from lipvox.apps.listen.vocabulary import Commands
from lipvox.language.grammar import parse_grammar
from lipvox.media.pcm import Pcm, Pipe
from lipvox.talker.takes import say
from live_rigs import PATIENCE, Lines, run_lipvox, running
from talker_model import talker_model as talker_model

FAN = "fan {fan} speed (one {speed=1} | two {speed=2} | three {speed=3})"
TURNS = '(left {angle=-90} | right {angle=90}) {turn} ["zoom in"] {then=} | stop | computer'


def wav(samples, rate=16_000, width=2, channels=1):
    """As arecord writes to a pipe: the header cannot know the length."""
    with wave.open(header := io.BytesIO(), "wb") as file:
        file.setparams((channels, width, rate, 0, "NONE", ""))
    whole = np.repeat(samples * 0.999 * 2**31, channels).astype("<i4").view(np.uint8).reshape(-1, 4)
    return header.getvalue() + (whole[:, 4 - width :] ^ (0x80 if width == 1 else 0)).tobytes()


@pytest.fixture(scope="module")
def model(talker_model):
    return lipvox.Model.load(talker_model)


@pytest.mark.parametrize(
    ("grammar", "said", "intent", "slots"),
    [
        (FAN, "fan speed three", "fan", {"speed": "3"}),
        ("a {x} b | a {y} c", "a c", "y", {}),
        ("a {first} | a {second}", "a", "first", {}),
        ("(a {inner} b) {outer}", "a b", "outer", {}),
        ("dial (a {n=1} | b {n=2})+", "dial b a b", None, {"n": "2 1 2"}),
        ("on <r> {room=} [now] {when=}; <r> = hall | big hall;", "on big hall", None, {"room": "big hall"}),
        ("public <r> = a {n=1} [<r> {more}];", "a a", "more", {"n": "1 1"}),
        ("(a*)* {x=} b { światło = 开 }", "a a b", None, {"x": "a a", "światło": "开"}),
    ],
)
def test_tags_give_an_intent_and_slots(grammar, said, intent, slots, caplog):
    assert parse_grammar(grammar).tags.meaning(said.split()) == (intent, slots)
    assert not caplog.messages


@pytest.mark.parametrize("grammar", ['go { out = "go"; }', "{early} go"])
def test_a_tag_that_means_nothing_here_is_named_and_ignored(grammar, caplog):
    graph = parse_grammar(grammar)
    assert graph.accepts(["go"]) and graph.tags.meaning(["go"]) == (None, {})
    assert "line 1: the tag" in caplog.text


def test_intents_and_the_wake_word_run_actions(model, tmp_path):
    replace(model, grammar=parse_grammar(TURNS)).save(tmp_path / "m.lipvox")
    said = ["computer", "left", "right", "computer", "stop"]
    say(said, seed=77, pause=1.2, margin=1.0).write(tmp_path / "in.wav")
    (tmp_path / "a.toml").write_text(
        '[actions]\ncomputer = ["echo", "beep"]\n"*" = ["echo", "other", "{label}"]\n'
        '[intents]\nturn = ["echo", "{intent}", "{slots.angle}", "then:{slots.then}"]'
    )
    options = "--streams", "audio", "--wake", "computer", "--json", "--rejected"
    status, lines, messages = run_lipvox(
        "listen",
        tmp_path / "m.lipvox",
        "--input",
        tmp_path / "in.wav",
        "--actions",
        tmp_path / "a.toml",
        *options,
    )
    assert (status, messages.splitlines()) == (0, ["beep", "turn -90 then:", "beep", "other stop"])
    left, right, stop = map(json.loads, lines)
    assert (left["intent"], left["slots"], stop["intent"]) == ("turn", {"angle": "-90"}, None)
    assert [right[key] for key in ("label", "intent", "best", "reason")] == [
        None,
        None,
        "right",
        "no wake word",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[intents]\nfan = ["echo"]', "no intent 'fan'; it has go"),
        ('[intents]\ngo = ["echo", "{slots.speed}"]', "no tag of the model's grammar fills"),
        ('[intents]\ngo = ["echo", "{slots.how}"]', "would take '-rf' for an option"),
    ],
)
def test_actions_that_the_tags_cannot_serve_are_refused(model, tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(lipvox.LipvoxError, match=message):
        read_actions(
            tmp_path / "a.toml", Commands(replace(model, grammar=parse_grammar("up {go} {how=-rf}")))
        )


@pytest.mark.parametrize(("width", "channels"), [(1, 1), (2, 2), (3, 1), (4, 2)])
def test_samples_of_any_width_may_be_cut_anywhere(width, channels):
    samples, pcm = say("left").samples, Pcm(16_000, width, channels)
    data = wav(samples, 16_000, width, channels)[44:]
    heard = [pcm.push(data[first : first + 1001]).samples for first in range(0, len(data), 1001)]
    assert np.concatenate(heard) == pytest.approx(samples, abs=0.01 if width == 1 else 0.001)


def test_a_pipe_is_heard_while_it_is_still_open(talker_model):
    command = sys.executable, "-m", "lipvox", "listen", talker_model, "--input", "-", "--rejected"
    options = "--streams", "audio", "--sensitivity", "left=0"
    with running(*command, *options, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        samples = say(["left", "stop"], seed=77, pause=1.2, margin=1.0).samples
        process.stdin.buffer.write(wav(np.repeat(samples, 3), 48_000, channels=2))
        process.stdin.flush()
        lines = Lines(process.stdout)
        assert "\t(no match)\tleft: poor fit, " in lines.expect() and lines.expect().endswith("\tstop")
        process.stdin.close()
        assert process.wait(PATIENCE) == 0


@pytest.mark.parametrize("data", [b"", b"\0" * 4000, wav(np.zeros(9))[:30]])
def test_a_pipe_without_wav_is_refused(data):
    with pytest.raises(lipvox.LipvoxError, match=r"not plain WAV.*arecord"):
        list(Pipe(io.BytesIO(data)).chunks())


def test_a_listener_goes_over_to_a_new_model_but_not_to_a_bad_one(model, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(watching, "LOOK_SECONDS", 0)
    path, speech = tmp_path / "m.lipvox", say(["stop"] * 3 + ["left"], seed=77, pause=2.5, margin=1.0)
    lipvox.remove(model, ["left"]).save(path)
    whole = path.read_bytes()
    changes = [
        lambda: path.write_bytes(whole[:999]),
        lambda: lipvox.remove(model, ["stop"]).save(path),
        lambda: model.save(path),
    ]
    settings, commands = (
        ListenSettings(sensitivity=lipvox.Sensitivity(words={"stop": 0.5}), streams="audio"),
        [],
    )
    for moment in follow(watching.ModelFile(path), Pipe(io.BytesIO(wav(speech.samples))), settings):
        commands += moment.commands
        if moment.commands and changes:
            changes.pop(0)()
    assert [heard.label for heard in commands] == [word.word for word in speech.words]
    assert [heard.start for heard in commands] == pytest.approx([w.start for w in speech.words], abs=0.3)
    assert ["damaged" in caplog.messages[0], "does not know" in caplog.messages[1]] == [True, True]
