"""Models and sound for the tests of a board alone, and the comparison of its gateware with its twin."""

from functools import cache

import numpy as np
import pytest

import lipvox
from lipvox.talker.takes import say, write_takes
from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.instructions import Port
from lipvox_hw.contract.image import frame_bytes, reply_bytes, unpack_replies
from lipvox_sim.alone.twin import Twin
from lipvox_sim.alone.virtual_board import Seen, VirtualBoard

FRAME_CYCLES = n.HOP * n.CLOCK_HZ / n.SAMPLE_RATE


@cache
def _trained(folder):
    write_takes(folder, ("stop", "up"), takes=3, suffix=".wav")
    return lipvox.train(folder, lipvox.Options(centres=2, pretrained=False))


@pytest.fixture(scope="session")
def two_word_model(tmp_path_factory):
    """Small, so that it boots soon."""
    return _trained(tmp_path_factory.getbasetemp() / "two-words")


def spoken(*words, seed=50, margin=0.3):
    return np.concatenate(
        [say(word, seed + place, margin=margin).samples for place, word in enumerate(words)]
    )


def assert_gateware_equals_twin(model, words):
    """On whole hops of a microphone's words. Returns the twin's judgements and the cycles of each frame."""
    twin, board = Twin(model), VirtualBoard(model.packed())
    coded = twin.coder.push(twin.analyser.push(words))
    replies = twin.score(coded)
    judged = Twin(model).push_coded(coded)
    board.hear(np.append(words, np.zeros(n.HOP - 1, np.int32)))
    events = board.run()

    def seen(kind):
        return events[events["kind"] == kind]

    frames = seen(Port.FRAME).reshape(-1, frame_bytes(model.network))
    pairs = frames["value"][:, : coded.symbols.shape[1] // 2]
    np.testing.assert_array_equal(np.dstack([pairs & 15, pairs >> 4]).reshape(len(pairs), -1), coded.symbols)
    answered = seen(Seen.REPLIED)["value"].astype(np.uint8).reshape(len(frames), reply_bytes(model.network))
    for name, values in vars(unpack_replies(answered.tobytes(), model.network)).items():
        np.testing.assert_array_equal(values, getattr(replies, name), name)
    probes = [
        (samples // n.HOP - 1, misfit) for samples, misfit in seen(Port.PROBE)[["samples", "value"]].tolist()
    ]
    assert probes == [(each.frame, each.misfit) for each in judged]
    lines = [each.line for each in judged if each.given]
    assert bytes(seen(Seen.RECEIVED)["value"].tolist()) == b"".join(line.pack() for line in lines)
    assert seen(Seen.STROBED)["value"].tolist() == [line.number for line in lines]
    return judged, np.diff(frames["busy"][:, 0])
