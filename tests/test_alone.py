"""A board alone, by its twin: the front end, the decision, and which models it takes."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import lipvox
from alone_rigs import spoken
from alone_rigs import two_word_model as two_word_model
from lipvox.alone.conversion import flash_model
from lipvox.alone.network import alone_rows
from lipvox.alone.tables import front_end_tables
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.frontend.cepstra import BANDS, STACKED_CEPSTRA
from lipvox.media.files import read_sound
from lipvox.media.writer import write_media
from lipvox.talker.takes import write_takes
from lipvox.training.board_thresholds import with_board_rule
from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.assembler import Program
from lipvox_hw.alone.console import Line
from lipvox_hw.errors import LipvoxError
from lipvox_sim.alone.front_end import Analyser, Coder, Conditioner, microphone_words
from lipvox_sim.alone.twin import Twin
from talker_model import talker_model as talker_model
from test_command_line import run as run

FIXTURES = Path(__file__).parent / "fixtures/format-1"


@pytest.fixture(scope="module")
def model(talker_model):
    """Taught with lips, which a board alone goes without."""
    return lipvox.Model.load(talker_model)


def commands(held, sound):
    return [
        each.line.label for each in Twin(held).push(microphone_words(np.pad(sound, (0, 9600)))) if each.given
    ]


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.1, 0), (0.5, 0.3)])
def test_the_symbols_are_the_hosts_but_for_rounding(model, data, gain, offset):
    sound = np.concatenate(
        [read_sound(data / f"arabic/speaker10/{word}/01.flac") for word in ("yes", "left")]
    )
    sound = np.tile(sound, 3)  # an offset takes some seconds to go
    tables = front_end_tables(model.front_end.audio)
    symbols = Coder(tables).push(Analyser(tables).push(microphone_words(sound * gain + offset))).symbols
    # The board's windows end with a hop, and the host's are centred on one.
    expected = model.front_end.audio(STACKED_CEPSTRA.context(BANDS.of(np.pad(sound, (120, 0)))))
    errors = symbols[400 + n.AFTER :].astype(int) - expected[400 : len(symbols) - n.AFTER]
    assert np.abs(errors).mean() < 0.2 and abs(errors.mean()) < 0.02


@pytest.mark.parametrize("seed", [50, 60, 70])
def test_it_hears_what_it_was_taught_and_nothing_else(model, seed):
    said = "left", "home", "zoom in", "three", "stop"
    assert commands(flash_model(model), spoken(*said, seed=seed)) == ["left", "zoom in", "stop"]


def test_the_judgements_do_not_depend_on_how_the_sound_is_cut_up(model):
    held, words = flash_model(model), microphone_words(np.pad(spoken("left", "home", "up"), (0, 9600)) + 0.01)
    cuts, twin = np.sort(np.random.default_rng(0).integers(len(words), size=150)), Twin(held)
    in_pieces = [each for a, b in pairwise([0, *cuts, None]) for each in twin.push(words[a:b])]
    whole = Twin(held).push(words)
    assert len(whole) >= 2 and [(j.frame, j.misfit, j.line) for j in in_pieces] == [
        (j.frame, j.misfit, j.line) for j in whole
    ]


def test_one_command_counts_after_the_wake_word(model):
    sound = np.concatenate(
        [spoken("left", "computer", "up", "stop", "computer"), np.zeros(32_000), spoken("right")]
    )
    assert commands(flash_model(model, wake="computer", wake_seconds=2), sound) == ["up"]
    assert commands(flash_model(model, wake="computer", wake_seconds=3), sound) == ["up", "right"]


def test_each_word_has_its_own_sensitivity(model):
    assert commands(flash_model(model, Sensitivity(words={"left": 0})), spoken("left", "up")) == ["up"]


@pytest.mark.parametrize("stuck", [0, -1])
def test_an_unplugged_microphone_gives_no_command_even_if_any_word_would_do(model, stuck):
    assert Twin(flash_model(model, Sensitivity(1))).push(np.full(10 * n.SAMPLE_RATE, stuck, np.int32)) == []


def test_no_sound_overflows_the_boards_words(model):
    """The twin raises OverflowError wherever the board would wrap."""
    rng, time, top = np.random.default_rng(0), np.arange(n.SAMPLE_RATE), 2 ** (n.I2S_BITS - 1)
    squares = [np.where(time // half % 2, top - 1, -top) for half in (1, 2, 4, 16, 200)]
    sounds = [
        *squares,
        np.full(8 * n.SAMPLE_RATE, top - 1),
        np.full(8 * n.SAMPLE_RATE, -top),
        rng.integers(-top, top, len(time)),
    ]
    words = np.concatenate(sounds).astype(np.int32)
    assert not any(each.given for each in Twin(flash_model(model)).push(words))
    assert (
        not Conditioner().push(words)[12 * n.SAMPLE_RATE :][: n.SAMPLE_RATE].any()
    )  # even such an offset is removed


def test_a_long_label_is_cut_on_the_line_between_characters(two_word_model):
    word = flash_model(two_word_model).words[0]._replace(label="a" + "ж" * 199)
    line = Line(word.number, word.shown, 50, 900, 220)
    assert Line.unpack(line.pack()) == line and line.label == "a" + "ж" * 49


def test_forty_words_leave_the_rows_that_it_needs(data):
    model = lipvox.train(data / "arabic/speaker26/train-3.csv", lipvox.Options(pretrained=False))
    assert len(model.labels) == 40 and 0.7 * n.SIZES.rows < alone_rows(model) <= n.SIZES.rows


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("grammar", "it hears single commands"),
        ("kubanek", "only the default features"),
        ("makhlouf", "only lips"),
        ("default", "train it again"),
    ],
)
def test_a_model_that_it_cannot_run_is_refused_with_the_reason(run, name, reason):
    write_media("said.wav", spoken("up"), ())
    for command in (
        ("listen", FIXTURES / f"{name}.lipvox", "--alone", "--input", "said.wav"),
        ("flash", "icebreaker", "--model", FIXTURES / f"{name}.lipvox"),
    ):
        status, _, [message] = run(*command)
        assert status == 1 and reason in message


def test_a_model_that_is_too_large_is_refused(model):
    with pytest.raises(LipvoxError, match=r"has \d+ rows and the limit is 2660; train all"):
        flash_model(replace(model, words=model.words * 6))


def test_the_file_keeps_the_rule_and_editing_renews_it(two_word_model, tmp_path):
    two_word_model.save(tmp_path / "m.lipvox")
    loaded = lipvox.Model.load(tmp_path / "m.lipvox")
    assert flash_model(loaded).packed() == flash_model(two_word_model).packed()
    write_takes(tmp_path / "more", ["left"], 3, suffix=".wav")
    edited = flash_model(lipvox.remove(lipvox.add(loaded, tmp_path / "more"), ["stop"]))
    assert [word.number for word in edited.words] == [1, 2]
    assert commands(edited, spoken("left", "up")) == ["left", "up"]


def test_a_word_that_talk_comes_near_to_gets_a_stricter_threshold(model):
    lenient = replace(model.board_rule, border=model.board_rule.border + 20 * 2**n.LEVEL_BITS)
    assert min(with_board_rule(replace(model, board_rule=lenient)).board_rule.thresholds) < lenient.border


def test_the_assembler_refuses_what_would_run_wrongly():
    p = Program(first_address=2**15 - 8)
    v = p.variables("count")
    with pytest.raises(ValueError, match="a constant has 16 bits and cannot be 40000"):
        v.count = 40_000
    with pytest.raises(TypeError, match="only the engine can test this"):
        bool(v.count > 1)
    with pytest.raises(AttributeError, match="no variable is called 'cuont'"):
        v.cuont = 1

    @p.subroutine
    def wait():
        for _ in p.range(9):
            pass

    with pytest.raises(ValueError, match="wait needs a register that is in use"), p.pointer(0):
        wait()
    with pytest.raises(ValueError, match="the memory is 1 halves too small"):
        p.array(7)
