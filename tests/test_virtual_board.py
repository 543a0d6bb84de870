"""`--board sim`: the real host against the compiled gateware."""

import logging
import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

import numpy as np
import pytest

from faulty_link import FAULTS, RIGHT, FaultyPort, HostKilled, Trials
from lipvox.scorer import connection
from lipvox.scorer import serial as wired
from lipvox.scorer.interface import BoardLost
from lipvox.scorer.opening import open_board
from lipvox.scorer.serial import SerialScorer
from lipvox_hw.contract.image import frame_bytes, rows_needed
from lipvox_hw.contract.lips import MAX_COLUMNS, MAX_ROWS, MIN_WIDTH, LipBounds, Span
from lipvox_hw.contract.protocol import RESET, Kind, Request
from lipvox_hw.contract.sizes import ICEBREAKER
from lipvox_hw.errors import LipvoxError
from lipvox_sim import compiler, protocol_sim
from lipvox_sim.golden import GoldenCore
from lipvox_sim.virtual_chip import VirtualChip
from random_networks import STYLES, assert_same_replies, random_frames, random_network

NETWORK = random_network(1, fillers=[0])


class Twins:
    """A board on a cable that can be spoilt, held to the cpu board."""

    def __init__(self):
        self.port = FaultyPort()
        self.board, self.cpu = SerialScorer(self.port), open_board("cpu")
        self._seed = 0

    def load(self, network):
        self.network = network
        self.board.load(network)
        self.cpu.load(network)

    def score(self, count, *, restart=False, **options):
        self._seed += 1
        frames = random_frames(self._seed, self.network, count, restart=restart, **options)
        assert_same_replies(self.board.score(frames), self.cpu.score(frames))

    def read_lips(self, *shapes):
        rng = np.random.default_rng(1)
        pictures = [rng.integers(256, size=(*shape, 3), dtype=np.uint8) for shape in shapes]
        bounds = [LipBounds(red=Span(20 + number % 20, 255)) for number in range(len(pictures))]
        readings = self.board.read_lips(pictures, bounds)
        assert readings == self.cpu.read_lips(pictures, bounds)
        return readings

    def spoil(self, direction, kind, after=20):
        wire = getattr(self.port, direction)
        wire.faults = [(wire.passed + after, kind)]


@pytest.fixture
def twins():
    twins = Twins()
    twins.load(NETWORK)
    return twins


def test_it_opens_by_name_and_says_what_it_is():
    with open_board("sim") as board:
        assert board.sizes == ICEBREAKER
        assert board.identity.checksum is None
        with pytest.raises(RuntimeError, match="load a network"):
            board.score(random_frames(1, NETWORK, 1))


def test_the_documented_example_is_what_the_gateware_says(pytestconfig):
    page = (pytestconfig.rootpath / "docs/protocol.md").read_text(encoding="utf-8")
    lines = re.findall(r"^([<>]) ((?:[0-9a-f]{2} {0,2})+)", page, re.MULTILINE)
    turns = [bytes.fromhex("".join(line for _, line in turn)) for _, turn in groupby(lines, itemgetter(0))]
    assert (len(turns), turns[0]) == (10, RESET)
    chip = VirtualChip(ICEBREAKER)
    for request, answer in zip(turns[0::2], turns[1::2], strict=True):
        chip.write(request)
        assert chip.settle(10_000) == answer


@pytest.mark.parametrize("style", STYLES)
def test_a_full_memory_gives_the_golden_replies(twins, style):
    words = ICEBREAKER.words(10)
    network = random_network(
        2, words=words, states=(10, 10), centres=(1, 1), nodes=3, fillers=[], style=style
    )
    assert ICEBREAKER.rows - rows_needed(network, ICEBREAKER) < 10
    twins.load(network)
    twins.score(45, style=style)


@pytest.mark.parametrize("seed", range(12))
def test_networks_of_every_kind_follow_each_other(twins, seed):
    rng, style = random.Random(seed), STYLES[seed % len(STYLES)]
    codebooks, nodes = rng.choice([None, (37, 50)]), rng.choice([1, 2, 5, ICEBREAKER.nodes])
    twins.score(3)
    twins.load(random_network(seed, words=nodes + 5, nodes=nodes, codebooks=codebooks, style=style))
    for count, restart in (1, False), (70, False), (0, False), (9, True), (0, True), (10, False):
        twins.score(count, restart=restart, style=style)


def test_pictures_go_between_frames(twins):
    twins.score(5)
    readings = twins.read_lips((MAX_ROWS, MAX_COLUMNS), (12, 20), *[(1, 1)] * 300)
    assert readings[0].found
    assert twins.read_lips() == []
    twins.score(5)


class TestBeyondTheCredit:
    """The host logs each time that it sends again what the board had no room for."""

    @pytest.fixture(autouse=True)
    def logged(self, caplog):
        caplog.set_level(logging.INFO, "lipvox.scorer")

    def test_the_board_keeps_up_with_all_that_the_host_streams(self, twins, caplog):
        networks = (random_network(4, words=n, states=(2, 2), centres=(1, 1)) for n in range(330, 0, -1))
        twins.load(next(network for network in networks if wired.outruns_the_wire(network, ICEBREAKER)))
        assert len(twins.network.arcs) in range(250, 330)
        twins.score(600)
        twins.read_lips(*[(MAX_ROWS, MAX_COLUMNS)] * 3, *[(1, MAX_COLUMNS), (2, MIN_WIDTH), (1, 1)] * 100)
        assert not caplog.messages

    def test_a_small_receive_buffer_does_not_overflow_during_a_long_write(self, caplog):
        class SmallBuffer(protocol_sim.Serial):
            def write(self, data):
                super().write(data)
                self._received = (self._received + self.chip.settle(1_000_000))[:1024]

        board, frames = SerialScorer(SmallBuffer("sim://")), random_frames(1, NETWORK, 600)
        board.load(NETWORK)
        assert_same_replies(board.score(frames), GoldenCore(NETWORK).score(frames))
        assert not caplog.messages

    def test_a_slow_computer_sends_nothing_twice(self, twins, caplog, monkeypatch):
        monkeypatch.setattr(connection, "_BABBLE_SECONDS", 0)
        twins.score(600)
        assert not caplog.messages

    def test_an_overrun_costs_only_time(self, twins, caplog, monkeypatch):
        monkeypatch.setattr(wired, "outruns_the_wire", lambda *_: True)
        twins.load(random_network(4, words=200, states=(10, 10), centres=(1, 1)))
        twins.score(100)
        assert "sending again" in caplog.text


def test_an_unchanged_model_is_not_sent_again_but_restarts(twins):
    twins.score(20)
    before = twins.port.up.passed
    twins.board = SerialScorer(twins.port)
    twins.load(replace(NETWORK))
    assert twins.port.up.passed - before < 40
    twins.score(20)


def test_a_model_too_large_is_refused_and_the_old_one_stays(twins):
    twins.score(5)
    line = rf"^the model needs \d+ rows .* holds {ICEBREAKER.rows}: train with `--fit icebreaker`.*$"
    with pytest.raises(LipvoxError, match=line):
        twins.board.load(random_network(3, words=ICEBREAKER.words(10) + 1, states=(10, 10)))
    twins.score(5)


def test_ctrl_c_in_a_call_undoes_the_call(twins):
    twins.score(20)
    twins.spoil("down", "host killed", after=300)
    with pytest.raises(HostKilled):
        twins.board.score(random_frames(9, NETWORK, 100, restart=False))
    twins.score(20)


def test_paths_are_rebuilt_after_a_fault_among_pictures(twins):
    twins.score(20)
    twins.port.chip.write(RESET + Request(Kind.FRAMES, bytes(frame_bytes(NETWORK))).pack(0))
    twins.read_lips((12, 20))
    twins.score(5)


class TestBeyondTheReplay:
    @pytest.fixture(autouse=True)
    def long_listen(self, twins, monkeypatch):
        monkeypatch.setattr(wired, "REPLAY_FRAMES", 30)
        twins.score(20)
        twins.score(20)

    def test_a_damaged_request_is_sent_again(self, twins):
        twins.spoil("up", "bit flipped")
        twins.score(50)
        assert twins.port.up.struck

    @pytest.mark.parametrize("fault", ["bit flipped", "board reset"])
    def test_lost_paths_are_an_error_until_a_restart(self, twins, fault):
        twins.spoil("down", fault)
        for _ in range(2):
            with pytest.raises(BoardLost, match="too late to replay"):
                twins.board.score(random_frames(9, NETWORK, 50, restart=False))
        twins.score(50, restart=True)


def test_seeded_faults_end_in_the_right_answer_or_a_clear_error(caplog):
    caplog.set_level(logging.ERROR)
    trials, seen = Trials(), set()
    for seed in range(300):
        struck, outcome = trials.run(seed, faults=1 + seed % 3)
        seen.update(struck)
        # Only a long gap or several faults together may wear the host's patience out.
        assert outcome == RIGHT or {"cable cut", "bytes dropped"} & set(struck) or len(struck) > 1
    assert seen == set(FAULTS)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(compiler, "user_cache_path", lambda *_, **__: tmp_path)


def test_no_compiler_gets_one_line(empty_cache, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    with pytest.raises(LipvoxError, match=r"needs a C\+\+ compiler .* install g\+\+"):
        open_board("sim")


def test_a_compiler_that_fails_gets_one_line_and_leaves_no_library(empty_cache, tmp_path, monkeypatch):
    (script := tmp_path / "cxx.py").write_text("raise SystemExit('note: first\\nfatal error: no <map>')")
    monkeypatch.setenv("CXX", f"{sys.executable} {script}")
    monkeypatch.setattr(compiler, "run_tool", lambda *_: "")
    with pytest.raises(LipvoxError, match=r"\(fatal error: no <map>\): name another compiler in CXX$"):
        open_board("sim")
    assert {path.suffix for path in tmp_path.iterdir()} <= {".py", ".lock"}


def test_each_design_is_built_once_however_many_ask(empty_cache, monkeypatch):
    built = []

    def build(sizes, _fifo_bytes, _compiler, folder):
        built.append(sizes)
        (folder / "library").write_bytes(bytes(10_000_000))
        return folder / "library"

    monkeypatch.setattr(compiler, "_build", build)
    with ThreadPoolExecutor(4) as pool:
        libraries = set(pool.map(compiler.chip_library, [ICEBREAKER, replace(ICEBREAKER, depth=64)] * 4))
    assert len(libraries) == len(built) == 2


def test_an_import_library_does_not_replace_the_virtual_board(empty_cache, tmp_path, monkeypatch):
    """On Windows clang writes one beside its output, with the suffix ".lib"."""
    script = tmp_path / "clang.py"
    script.write_text(
        "import pathlib, sys; output = pathlib.Path(sys.argv[-1]); "
        "output.write_text('board'); output.with_suffix('.lib').write_text('imports')"
    )
    monkeypatch.setenv("CXX", f"{sys.executable} {script}")
    monkeypatch.setattr(compiler, "run_tool", lambda *_: "")
    assert compiler.chip_library(ICEBREAKER).read_text() == "board"
