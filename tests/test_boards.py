"""Building, flashing and exporting, with the real tools wherever no board is needed."""

import json
import re
from dataclasses import asdict

import pytest
from amaranth import Cat, ClockDomain, Fragment, Instance, Module, Signal
from amaranth.lib import io

from harness import run_bench
from lipvox_hw import toolchain
from lipvox_hw.boards import build
from lipvox_hw.boards.export import export
from lipvox_hw.boards.known import BOARDS, board_named
from lipvox_hw.boards.sdf import longest_path_ns
from lipvox_hw.boards.top import Top
from lipvox_hw.contract.protocol import BAUD
from lipvox_hw.contract.sizes import ICEBREAKER, SIZES
from lipvox_hw.errors import LipvoxError
from lipvox_hw.extras import EXTRAS
from lipvox_hw.link.uart import UartSender
from lipvox_hw.primitives import Multiplier

CONFLICT = r"""
module \conflict
  wire input 1 \i
  wire output 2 \o
  cell $_NOT_ $inverter
    connect \A \i
    connect \Y \o
  end
  connect \o 1'0
end
"""


def with_clock_and_led(board):
    m, core_clock = Module(), Signal()
    m.domains.sync = domain = ClockDomain(reset_less=True)
    board.add_pll(m, board.request(board.default_clk, dir="-"), core_clock)
    m.submodules.led = led = io.Buffer("o", board.request("led", dir="-"))
    m.d.comb += domain.clk.eq(core_clock)
    return m, led.o


class SmallTop(Top):
    """Something that builds in seconds, and cannot run at 200 MHz."""

    conflicting = False

    def elaborate(self, board):
        (m, led), count = with_clock_and_led(board), Signal(32)
        m.d.sync += count.eq(count + 1)
        if self.conflicting:
            board.add_file("conflict.il", CONFLICT)
            m.submodules.conflict = Instance("conflict", i_i=count[-1], o_o=led)
        else:
            m.d.comb += led.eq(count[-1])
        return m


class UartTop(Top):
    """The one part of a board's design that depends on its clock, beside the PLL."""

    def elaborate(self, board):
        m, led = with_clock_and_led(board)
        m.submodules.sender = sender = UartSender(board.clock_hz, BAUD)
        m.d.comb += [sender.i.valid.eq(1), led.eq(sender.line)]
        return m


@pytest.fixture
def old_bitstream(tmp_path):
    path = tmp_path / "icebreaker" / "lipvox.bin"
    path.parent.mkdir()
    path.write_bytes(b"old")
    return path


def statements(constraints):
    return [line for line in constraints.splitlines() if line.strip() and not line.startswith("#")]


def test_missed_timing_fails_and_leaves_no_bitstream(tmp_path, old_bitstream, monkeypatch):
    monkeypatch.setattr("lipvox_hw.boards.board.Top", SmallTop)
    with pytest.raises(
        LipvoxError, match=r"reached \d+\.\d MHz and its clock is 198 MHz: build with `--clock"
    ):
        build.build("icebreaker", tmp_path, clock_mhz=200)
    assert not old_bitstream.exists()


def test_an_ecp5_gets_the_fastest_clock_that_its_routing_allows(tmp_path, monkeypatch):
    monkeypatch.setattr("lipvox_hw.boards.board.Top", UartTop)
    tuned = build.build("ulx3s", tmp_path / "tuned")
    assert (
        tuned.reached_mhz >= tuned.clock_mhz > 0.9 * tuned.reached_mhz > board_named("ulx3s").clock_hz / 1e6
    )
    assert bytes.fromhex("ffffbdb3") in tuned.bitstream.read_bytes()[:128]  # the ECP5's preamble

    asked = build.build("ulx3s", tmp_path, clock_mhz=tuned.clock_mhz)
    [clock] = json.loads((tmp_path / "ulx3s/route.json").read_bytes())["fmax"].values()
    assert clock["constraint"] == pytest.approx(tuned.clock_mhz, rel=0.001)
    assert asked.bitstream.read_bytes() == tuned.bitstream.read_bytes()


def test_a_driver_conflict_fails_the_build(tmp_path, monkeypatch):
    monkeypatch.setattr("lipvox_hw.boards.board.Top", SmallTop)
    monkeypatch.setattr(SmallTop, "conflicting", True)
    with pytest.raises(LipvoxError, match="yosys miscompiled the design"):
        build.build("icebreaker", tmp_path)


@pytest.mark.parametrize(
    ("name", "clock_mhz", "message"),
    [
        ("arty", None, "no board called 'arty': choose icebreaker or ulx3s"),
        ("icebreaker", 5, "5 MHz is too slow for the link"),
        ("ulx3s", float("nan"), "too slow for the link"),
    ],
)
def test_a_wrong_choice_is_refused_before_any_work(name, clock_mhz, message, tmp_path):
    with pytest.raises(LipvoxError, match=message):
        build.build(name, tmp_path, clock_mhz=clock_mhz)
    assert not any(tmp_path.iterdir())


def test_a_missing_tool_says_what_to_install(tmp_path, old_bitstream, monkeypatch):
    monkeypatch.setitem(EXTRAS, "build", ("absent_package",))
    with pytest.raises(LipvoxError, match=r"needs the extra 'build': run `pip install '\.\[build\]'`"):
        build.build("icebreaker", tmp_path)
    assert old_bitstream.exists()


def test_the_ice40_pll_is_set_as_icepll_sets_it():
    assert board_named("icebreaker").pll_settings()[48e6] == {
        "DIVR": 0,
        "DIVF": 63,
        "DIVQ": 4,
        "FILTER_RANGE": 1,
    }


def test_every_board_is_known_to_the_host():
    assert {name: board_named(name).sizes for name in BOARDS} == SIZES


@pytest.mark.parametrize("name", BOARDS)
def test_pin_files_equal_amaranth_boards(name, tmp_path):
    board = board_named(name)
    build.write_sources(board, tmp_path)
    used = (tmp_path / f"top{board.constraint_suffix}").read_text(encoding="utf-8")
    assert statements(board.constraints("pins") + board.clock_constraints) == statements(used)


def test_the_exported_core_equals_the_golden_model(tmp_path):
    core, top, constraints = export("icebreaker", tmp_path)
    ports = re.search(r"module lipvox_top\((.*?)\);", top.read_text(encoding="utf-8"), re.DOTALL)[1]
    pins = re.findall(r"set_io (\w+)", constraints.read_text(encoding="utf-8"))
    assert sorted(re.findall(r"\w+", ports)) == sorted(pins)
    run_bench(
        [core, toolchain.yosys_file("ice40/cells_sim.v")],
        "test_core_bench",
        tmp_path,
        top="lipvox_core",
        tests=["saturation"],
        settings=asdict(ICEBREAKER),
        defines={"NO_ICE40_DEFAULT_ASSIGNMENTS": 1},
    )


def test_paths_are_timed_from_a_multiplier_to_the_next_register():
    sdf = r"""
    (CELL (CELLTYPE "top") (INSTANCE )
      (INTERCONNECT mac\$1/O_0 sum/I1 (1:2:1000) (1:2:1000))
      (INTERCONNECT mac\$1/O_0 kept/I2 (1:2:50) (1:2:50))
      (INTERCONNECT sum/COUT kept/I3 (1:2:600) (1:2:600)) (INTERCONNECT kept/O sum/I1 (1:2:9000) (1:2:9000)))
    (CELL (CELLTYPE "DSP") (INSTANCE mac\$1) (IOPATH CLK O_0 (100:100:100) (100:100:100)))
    (CELL (CELLTYPE "LC") (INSTANCE sum) (IOPATH I1 COUT (1:2:70) (1:2:70)))
    (CELL (CELLTYPE "LC") (INSTANCE kept) (IOPATH CLK O (1:2:500) (1:2:500))
      (SETUPHOLD (posedge I2) (posedge CLK) (1:2:900) (0:0:0))
      (SETUPHOLD (posedge I3) (posedge CLK) (1:2:8) (0:0:0)))
    """
    assert longest_path_ns(sdf, "DSP") == 1.678


class MultiplierTop(Top):
    """Its slowest path starts at a multiplier."""

    def elaborate(self, board):
        (m, led), total = with_clock_and_led(board), Signal(32)
        m.submodules.multiplier = multiplier = Multiplier(16, 16, latency=3)
        m.d.comb += [Cat(multiplier.a, multiplier.b).eq(total), led.eq(total[-1])]
        m.d.sync += total.eq(multiplier.product + multiplier.product.rotate_left(1) + 1)
        return m


def test_a_multipliers_paths_need_the_slack_that_nextpnr_leaves_out(tmp_path, monkeypatch):
    monkeypatch.setattr("lipvox_hw.boards.board.Top", MultiplierTop)
    report = build.build("icebreaker", tmp_path, clock_mhz=48)
    [clock] = json.loads((tmp_path / "icebreaker/route.json").read_text())["fmax"].values()
    assert 1000 / report.reached_mhz - 1000 / clock["achieved"] == pytest.approx(1.92 - 0.1, abs=0.02)


def test_the_ulx3s_holds_gpio0_high_on_every_revision():
    board = board_named("ulx3s")
    for site in "L2", "F1":
        [pin] = re.findall(rf'LOCATE COMP "(\w+)" SITE "{site}"', board.constraints("pins"))
        assert pin.startswith("esp32")
    m = Module()
    board.add_extras(m)
    assert [drive.rhs.value for drive in Fragment.get(m, board).statements["comb"]] == [1, 1]
