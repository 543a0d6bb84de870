"""The compiled gateware of a board alone: against its twin, and as the host's commands meet it."""

import json
from itertools import islice

import numpy as np
import pytest

import lipvox
from alone_rigs import FRAME_CYCLES, assert_gateware_equals_twin, spoken
from alone_rigs import two_word_model as two_word_model
from lipvox.alone import microphone
from lipvox.alone.console import Console
from lipvox.alone.conversion import flash_model
from lipvox.alone.listening import listen_alone
from lipvox.alone.selftest import selftest
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.media.files import read_sound
from lipvox.media.writer import write_media
from lipvox.scorer.ports import open_port
from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.console import Boot, Request
from lipvox_hw.alone.instructions import Port, Switch
from lipvox_hw.errors import LipvoxError
from lipvox_sim.alone.front_end import Conditioner, microphone_words
from lipvox_sim.alone.virtual_board import VirtualBoard, VirtualPort
from test_command_line import run as run


def test_gateware_equals_twin_on_real_speech_with_silence_clipping_and_a_wake_word(data):
    """`benchmarks/alone.py` does the same for a minute."""
    folder = data / "arabic/speaker03"
    model = lipvox.train(folder / "train-half.csv", lipvox.Options(pretrained=False))
    wake, command = model.labels[:2]
    first, second, third = (read_sound(folder / f"{word}/08.flac") for word in (wake, command, command))
    sound = np.concatenate([np.zeros(1600), first / 4 + 0.1, second / 30, third * 6, np.zeros(7200)])
    words = microphone_words(sound[: len(sound) // n.HOP * n.HOP])
    assert np.abs(Conditioner().push(words)).max() >= n.HALF_MAX

    judged, cycles = assert_gateware_equals_twin(flash_model(model, Sensitivity(0.9), wake), words)
    assert [each.line.label for each in judged if each.line.percent >= 10] == [wake, command, command]
    assert [each.line.label for each in judged if each.given] == [command]
    assert cycles.max() <= 0.95 * FRAME_CYCLES


def flipped(flash, place):
    return flash[:place] + bytes([flash[place] ^ 4]) + flash[place + 1 :]


@pytest.mark.parametrize(
    ("spoil", "boot"),
    [
        (lambda flash: b"", Boot.NO_MODEL),
        (lambda flash: flipped(flash, 4), Boot.OTHER_VERSION),
        (lambda flash: flipped(flash, 11), Boot.DAMAGED),
        (lambda flash: flipped(flash, len(flash) - 100), Boot.DAMAGED),
        (lambda flash: flash[:9000], Boot.DAMAGED),
    ],
    ids=["erased", "version", "length", "one bit", "cut short"],
)
def test_a_bad_model_lights_the_red_led_and_never_reaches_the_core(two_word_model, spoil, boot):
    flash = spoil(flash_model(two_word_model).packed())
    board = VirtualBoard(flash)
    board.hear(microphone_words(spoken("stop")[4000:][: 3 * n.HOP]))
    events = board.run()
    assert events[events["kind"] == Port.SWITCHES]["value"][-1] & (Switch.RED | Switch.GREEN) == Switch.RED
    assert not np.isin(events["kind"], [Port.IMAGE, Port.FRAME, Port.LINE, Port.INDEX]).any()
    assert Console(VirtualPort(flash)).identify().boot == boot


def test_an_unplugged_microphone_lights_both_leds(two_word_model):
    board = VirtualBoard(flash_model(two_word_model).packed())
    board.hear(np.full(42 * n.HOP, -1))  # its pin is pulled up
    events = board.run()
    assert (
        events[events["kind"] == Port.SWITCHES]["value"][-1] == Switch.RED | Switch.GREEN | Switch.MICROPHONE
    )


def test_the_virtual_board_and_the_twin_print_the_same(run, two_word_model):
    two_word_model.save("m.lipvox")
    write_media("stop.wav", spoken("stop", margin=0.1), ())

    def heard(board):
        status, results, _ = run(
            "listen", "m.lipvox", "--alone", "--board", board, "--input", "stop.wav", "--json"
        )
        assert not status
        return [json.loads(line) | {"time": None} for line in results]

    [command] = heard("sim")
    assert command["label"] == "stop" and 0 <= command["start"] < 0.2 and command["confidence"] > 0.5
    assert heard("cpu") == [command]


def test_listening_to_a_board_on_a_port(two_word_model, monkeypatch):
    held = flash_model(two_word_model)
    sound = microphone_words(np.concatenate([np.zeros(3200), spoken("up", margin=0.1)]))
    monkeypatch.setattr(microphone, "open_port", lambda _: VirtualPort(held.packed(), [sound]))
    assert next(listen_alone(held, "/dev/board")).label == "up"
    with pytest.raises(LipvoxError, match="holds another model: run `lipvox flash"):
        next(listen_alone(flash_model(lipvox.remove(two_word_model, ["up"])), "/dev/board"))


def test_a_host_gets_the_samples_that_the_front_end_does(caplog):
    words = microphone_words(np.random.default_rng(0).uniform(-1.1, 1.3, 40 * n.HOP))
    received = np.concatenate(list(islice(Console(VirtualPort(b"", [words])).samples(), 3)))
    expected = (Conditioner().push(words) / 2**15).astype(np.float32)
    assert len(received) > 2000 and received.tobytes() in expected.tobytes()
    assert not caplog.records


def test_recording_through_the_boards_microphone(run):
    sound = np.pad(spoken("up"), (4000, 4000))
    write_media("up.wav", sound + np.random.default_rng(0).normal(0, 3e-4, len(sound)), ())
    status, [path], _ = run(
        "record", "words", "up", "--takes", 1, "--microphone", "board", "--board", "sim", "--input", "up.wav"
    )
    assert not status
    assert np.abs(read_sound(path)).max() == pytest.approx(np.abs(sound).max(), rel=0.02)


def test_selftest_names_what_is_wrong_and_its_remedy(run):
    status, results, _ = run("selftest", "--board", "sim")
    checks = {part: rest for part, *rest in (line.split("\t") for line in results)}
    assert status == 1
    assert {part: verdict for part, (verdict, _) in checks.items()} == {
        "link": "ok",
        "flash": "ok",
        "model": "FAILED",
        "microphone": "FAILED",
        "core": "ok",
    }
    assert "--alone --model MODEL" in checks["model"][1] and "tie L/R to ground" in checks["microphone"][1]


def test_selftest_passes_a_sound_board_with_either_gateware(two_word_model):
    held, hiss = flash_model(two_word_model), np.random.default_rng(0).normal(0, 1e-3, 3 * n.SAMPLE_RATE)
    checks = list(selftest(VirtualPort(held.packed(), [microphone_words(hiss)]), held))
    assert [check.passed for check in checks] == [True] * 5 and "-60 dB" in checks[3].finding
    assert [(check.part, check.passed) for check in selftest(open_port("sim"))] == [
        ("link", True),
        ("core", True),
    ]
    assert [(check.part, check.passed) for check in selftest(open_port("loop://"))] == [("link", False)]


def test_a_board_that_is_stuck_restarts():
    port = VirtualPort(b"")
    Console(port).identify()
    port.write(bytes([Request.REPLY + 1]))  # which the core will never give
    assert Console(port).identify().boot == Boot.NO_MODEL
