"""What every cocotb bench shares: building under Icarus, the clock, and stream drivers that stall.

A bench is one file. Its pytest functions call `run_bench`; its `@cocotb.test()` functions, whose names must
not start with `test`, run inside the simulator and begin with `await start(dut, inputs)`.
"""

import json
import os
import random
import subprocess
import sys
from collections import deque
from contextlib import suppress
from pathlib import Path

import cocotb
from amaranth.back import rtlil
from cocotb.clock import Clock
from cocotb.queue import Queue
from cocotb.triggers import ClockCycles, Event, RisingEdge, with_timeout
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from lipvox_hw.toolchain import run_tool, write_verilog

PERIOD_NS = 10
_LAST = 1 << 8


class BenchFailed(AssertionError):
    """The simulation ran and a check in it failed."""


def run_bench(design, module, folder, *, tests=None, settings=None, top="top", defines=None):
    """Run the cocotb tests of `module` (all, or those named) on a Component or on a list of Verilog files.

    `settings` is any JSON value, which the bench reads with `bench_settings`.
    """
    folder = Path(folder)
    if not isinstance(design, list):
        write_verilog(rtlil.convert(design, name=top), folder / "design.v")
        design = [folder / "design.v"]
    runner = get_runner("icarus")
    # Under the runner's own -g2012, `always @*` misses initial values and leaves outputs unknown.
    runner.build(
        sources=design,
        hdl_toplevel=top,
        build_dir=folder,
        build_args=["-g2005"],
        defines=defines or {},
        timescale=("1ns", "1ps"),
        always=True,
    )
    results, log = folder / "results.xml", folder / "bench.log"
    # The runner exits on failures, but only under pytest. The results tell in both cases.
    with suppress(SystemExit):
        runner.test(
            test_module=module,
            hdl_toplevel=top,
            testcase=tests,
            seed=1,
            extra_env={"BENCH_SETTINGS": json.dumps(settings), "COCOTB_ANSI_OUTPUT": "0"},
            results_xml=str(results),
            log_file=log,
        )
    ran, failed = get_results(results)
    assert ran, f"no cocotb test of {module} ran"
    if failed:
        raise BenchFailed(log.read_text(encoding="utf-8")[-6000:])


def run_build(folder, *arguments):
    """`lipvox build` in that folder, with no tool on the PATH. Returns what it printed."""
    command, environment = (
        [sys.executable, "-m", "lipvox", "build", *arguments],
        os.environ | {"PATH": str(folder)},
    )
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def write_netlist(folder, *passes):
    """The netlist that a build in that folder has placed, as the Verilog module `top`."""
    writing = "splitnets; opt_clean -purge; select top; write_verilog -noattr -selected netlist.v"
    run_tool("yosys", ["-q", "-p", "; ".join(["read_json top.json", *passes, writing])], folder)
    return folder / "netlist.v"


def bench_settings():
    return json.loads(os.environ["BENCH_SETTINGS"])


async def start(dut, *inputs, period_ns=PERIOD_NS):
    """Drive `inputs` low, start the clock and reset. Make Sources and Sinks first: they drive their own."""
    for signal in inputs:
        signal.value = 0
    dut.rst.value = 1
    Clock(dut.clk, period_ns, unit="ns").start(start_high=False)
    await reset(dut)


async def reset(dut):
    dut.rst.value = 1
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0


async def within(cycles, awaitable):
    """Fail the test unless `awaitable` finishes in that many clock cycles."""
    return await with_timeout(awaitable, cycles * PERIOD_NS, "ns")


class _End:
    """One end of the stream `name`. It pauses in a share `stall` of the cycles, which may be changed."""

    def __init__(self, dut, name, *, seed=0, stall=0.3):
        self.stall = stall
        self._name, self._random = name, random.Random(f"{name} {seed}")
        self._edge, self._reset = RisingEdge(dut.clk), dut.rst
        self._payload, self._valid, self._ready = (
            getattr(dut, f"{name}__{port}") for port in ("payload", "valid", "ready")
        )

    def _willing(self):
        return self._random.random() >= self.stall


class Source(_End):
    """Offers payloads in order, and garbage between them."""

    def __init__(self, dut, name, **options):
        super().__init__(dut, name, **options)
        self._waiting, self._filled, self._emptied = deque(), Event(), Event()
        self._emptied.set()
        self._rest()
        cocotb.start_soon(self._drive())

    def put(self, payloads):
        self._waiting.extend(payloads)
        self._emptied.clear()
        self._filled.set()

    def put_message(self, message, *, last=True):
        """Queue bytes on a stream of `lipvox_hw.streams.messages`."""
        self.put([*message[:-1], message[-1] | _LAST * last])

    async def drained(self):
        await self._emptied.wait()

    def _rest(self):
        self._valid.value, self._payload.value = 0, self._random.getrandbits(len(self._payload))

    async def _drive(self):
        while True:
            await self._filled.wait()
            await self._edge
            while self._waiting:
                while self._reset.value or not self._willing():
                    self._rest()
                    await self._edge
                self._valid.value, self._payload.value = 1, self._waiting[0]
                await self._edge
                while not self._ready.value:
                    await RisingEdge(self._ready)
                    await self._edge
                self._waiting.popleft()
            self._rest()
            self._filled.clear()
            self._emptied.set()


class Sink(_End):
    """Takes payloads, and fails the test if one changes or is withdrawn before it is taken."""

    def __init__(self, dut, name, **options):
        super().__init__(dut, name, **options)
        self._taken = Queue()
        self._ready.value = 0
        cocotb.start_soon(self._watch())

    def empty(self):
        return self._taken.empty()

    async def get(self):
        return await self._taken.get()

    async def get_message(self):
        """The bytes up to and including the next one marked `last`."""
        message = bytearray()
        while (payload := await self.get()) < _LAST:
            message.append(payload)
        return bytes([*message, payload - _LAST])

    async def _watch(self):
        offered = None
        while True:
            self._ready.value = ready = int(self._willing())
            await self._edge
            if self._reset.value:
                offered = None
            elif self._valid.value:
                payload = int(self._payload.value)
                assert offered in (None, payload), f"{self._name} changed {offered:#x} to {payload:#x}"
                offered = None if ready else payload
                if ready:
                    self._taken.put_nowait(payload)
            else:
                assert offered is None, f"{self._name} withdrew {offered:#x}"
                # Sleeping is much faster than watching. A `valid` that waits for `ready` times out here.
                self._ready.value = int(self._willing())
                await RisingEdge(self._valid)
