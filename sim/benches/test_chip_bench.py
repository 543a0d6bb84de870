# amaranth: UnusedElaboratable=no
"""The real host against the whole chip, through its UART pins: as written, and as synthesised."""

import logging
import math
import re

import cocotb
import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import Timer
from cocotbext.uart import UartSink, UartSource

from drawn_mouths import BOUNDS, LIP, plain
from harness import BenchFailed, bench_settings, run_bench, run_build, start, write_netlist
from lipvox.scorer import connection
from lipvox.scorer.cpu import CpuScorer
from lipvox.scorer.serial import SerialScorer
from lipvox_hw import chip
from lipvox_hw.boards.build import BuildReport
from lipvox_hw.contract.lips import MIN_WIDTH
from lipvox_hw.contract.numbers import DEAD
from lipvox_hw.contract.protocol import BAUD, END, RESET, Kind, Request
from lipvox_hw.contract.sizes import ICEBREAKER
from lipvox_hw.toolchain import yosys_file
from random_networks import assert_same_replies, random_frames, random_network

CLOCK_HZ = 48e6
SILENCE_US = 100


def run_as_written(folder, **settings):
    design = chip.Chip(ICEBREAKER, clock_hz=CLOCK_HZ)
    run_bench(design, __name__, folder, tests=["as_written"], settings=settings)


@pytest.mark.parametrize(
    ("seed", "codebooks", "far_clock"), [(1, None, 0.98), (2, (9, 5), 1.02)], ids=["centres", "tables"]
)
def test_chip_through_its_pins(seed, codebooks, far_clock, tmp_path):
    run_as_written(tmp_path, seed=seed, codebooks=codebooks, far_clock=far_clock)


def test_the_bench_notices_units_that_miss_their_reset(tmp_path, monkeypatch):
    monkeypatch.setattr(chip, "ResetInserter", lambda _: lambda unit: unit)
    with pytest.raises(BenchFailed, match="the chip is silent"):
        run_as_written(tmp_path, seed=1)


@pytest.mark.slow
def test_the_icebreaker_builds_and_its_netlist_serves_the_host(tmp_path):
    folder = tmp_path / "my büild folder"
    folder.mkdir()
    printed = run_build(folder, "icebreaker")
    report = BuildReport.load(folder / "build" / "icebreaker")
    assert report.reached_mhz >= report.clock_mhz >= 48
    assert report.resources["SPRAMs"] == [4, 4]
    assert bytes.fromhex("7eaa997e") in report.bitstream.read_bytes()[:64]  # the iCE40's preamble
    assert f"{report.clock_mhz:.2f} MHz" in printed
    assert int(re.search(r"words of 10 states +(\d+)", printed)[1]) >= 200
    run_bench(
        [write_netlist(report.bitstream.parent).rename(tmp_path / "top.v"), yosys_file("ice40/cells_sim.v")],
        __name__,
        tmp_path,
        tests=["as_synthesised"],
        settings=1e6 * report.clock_mhz,
        defines={"NO_ICE40_DEFAULT_ASSIGNMENTS": 1},
    )


class PinPort:
    """As much of a pyserial port as the host uses."""

    name, in_waiting = "the pins", 0

    def __init__(self, rx, tx, baud):
        logging.getLogger("cocotb").setLevel(logging.WARNING)
        self._rx, self._source, self._sink = rx, UartSource(rx, baud=baud), UartSink(tx, baud=baud)

    async def abandon(self):
        """Be a host that dies within an image and a picture, and leaves a break on the line."""
        parts = Request(Kind.IMAGE_PART, bytes(5)).pack(0) + Request(Kind.PICTURE_PART, bytes(5)).pack(1)
        await self._source.write(RESET + parts + bytes([Kind.FRAMES]))
        await self._source.wait()
        for level, microseconds in (0, 8), (1, 1):
            self._rx.value = level
            await Timer(microseconds, "us")

    @resume
    async def write(self, data):
        await self._source.write(data)

    @resume
    async def read(self, _):
        await self._source.wait()
        received = b""
        while not received.endswith(bytes([END])):
            await self._sink.wait(SILENCE_US, "us")
            assert not self._sink.empty(), "the chip is silent"
            received += self._sink.read_nowait(1)
        return received

    def close(self):
        pass


async def session(rx, tx, *, seed, codebooks=None, far_clock=1):
    port = PinPort(rx, tx, far_clock * BAUD)
    await port.abandon()
    network = random_network(seed, words=3, states=(1, 2), centres=(1, 1), codebooks=codebooks, fillers=[0])
    await bridge(check_answers)(port, network, random_frames(seed, network, 4))


def check_answers(port, network, frames):
    connection._BABBLE_SECONDS = math.inf  # real seconds, of which a simulated packet takes many
    board, cpu = SerialScorer(port), CpuScorer()
    assert board.sizes == ICEBREAKER
    board.load(network)
    cpu.load(network)
    expected = cpu.score(frames)
    assert np.all(expected.score[-1] < DEAD)
    assert_same_replies(board.score(frames), expected)

    mouth = plain(LIP, columns=MIN_WIDTH, rows=2)
    (reading,) = board.read_lips([mouth], [BOUNDS])
    assert reading.found
    assert [reading] == cpu.read_lips([mouth], [BOUNDS])


def period_ns(clock_hz):
    return 2 * round(0.5e9 / clock_hz, 3)


@cocotb.test()
async def as_written(dut):
    dut.rx.value = 1
    await start(dut, period_ns=period_ns(CLOCK_HZ))
    await session(dut.rx, dut.tx, **bench_settings())


@cocotb.test()
async def as_synthesised(dut):
    # Yosys has no model of the PLL, so the bench stands in for it.
    rx, tx = dut.uart_0__rx__io, dut.uart_0__tx__io
    rx.value, dut.pll.LOCK.value = 1, 1
    Clock(dut.pll.PLLOUTGLOBAL, period_ns(bench_settings()), unit="ns", impl="gpi").start()
    await Timer(40, "us")
    await session(rx, tx, seed=5, far_clock=1.02)
