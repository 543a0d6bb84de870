"""A camera must never cost a command that the sound alone would give."""

from dataclasses import replace

import pytest

import lipvox
from altered_pictures import still
from lipvox.apps.evaluate.noise import Noise
from lipvox.talker.takes import say
from talker_model import talker_model as talker_model

SPOILT = {
    "still": still,
    "saying something else": lambda pictures: list(say(["up"] * 6, 9, voice="high").pictures())[
        : len(pictures)
    ],
    "late": lambda pictures: [replace(one, time=one.time + 0.15) for one in pictures],
}


@pytest.fixture(scope="module")
def model(talker_model):
    return lipvox.Model.load(talker_model)


def filmed(words, seed, fault):
    take = say(words, seed, pause=0.8, margin=0.5)
    return replace(take, samples=Noise().added(take.samples, 15)), SPOILT[fault](list(take.pictures()))


@pytest.mark.parametrize("fault", SPOILT)
def test_a_take_is_recognised(model, fault):
    takes = [
        lipvox.Take.from_samples(take.samples, word, pictures)
        for seed, word in enumerate(["left", "stop", "computer"], 70)
        for take, pictures in [filmed(word, seed, fault)]
    ]
    assert lipvox.evaluate(model, takes)[0].hit_rate == 1


@pytest.mark.parametrize("fault", SPOILT)
def test_a_stream_gives_each_command_once(model, fault):
    take, pictures = filmed(["stop", "left"], 80, fault)
    listener = lipvox.Listener(model, lipvox.open_board("cpu"))
    chunks = sorted([*take.sounds(), *pictures], key=lambda chunk: chunk.time)
    events = [heard for chunk in chunks for heard in listener.push(chunk)] + listener.finish()
    assert [heard.label for heard in events] == ["stop", "left"]
    assert fault != "still" or all(heard.streams == ("audio",) for heard in events)
