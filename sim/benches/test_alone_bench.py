# amaranth: UnusedElaboratable=no
"""A board alone's engine and pins, against a microphone, a flash and UARTs that go by their data sheets.

A whole frame would take Icarus a minute, so most benches run short programs. `tests/test_alone_gateware.py`
runs the real one.
"""

import inspect
import itertools
import logging
import operator
import random
import struct
import zlib

import cocotb
import pytest
from cocotb.simtime import get_sim_time
from cocotb.triggers import FallingEdge, First, ReadOnly, RisingEdge, Timer, with_timeout
from cocotbext.uart import UartSink, UartSource

from harness import BenchFailed, bench_settings, reset, run_bench, start
from lipvox_hw.alone import controller, engine, i2s, spi
from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.assembler import Program
from lipvox_hw.alone.expressions import Read, maximum, minimum
from lipvox_hw.alone.flash_model import FLASH_ADDRESS, MARK, TABLES_AT, VERSION
from lipvox_hw.alone.instructions import Port, Switch
from lipvox_hw.alone.microcode.program import microcode

PERIOD_NS = 2 * round(0.5e9 / n.CLOCK_HZ, 3)
CORE_INPUTS = (
    "rows__address rows__write rows__write_data image__ready frames__ready replies__valid replies__payload"
)
TEXT = b"7\tup\n"


def wrapped(value, bits=32):
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def arithmetic(seed):
    """A program of random expressions, loops, tests and calls, and the numbers that it should probe."""
    rng, p, expected = random.Random(seed), Program(first_address=30_001), []
    halves, words = p.array(4), p.array(4, wide=True)
    values = {halves: [0] * 4, words: [0] * 4}
    doubled = p.subroutine(lambda value: value + value)
    quadrupled = p.subroutine(lambda value: doubled(doubled(value)))

    def expression(depth):
        array, place = rng.choice([halves, words]), rng.randrange(4)
        if not depth:
            return array[place], values[array][place]
        (a, x), (b, y), constant = (
            expression(depth - 1),
            expression(rng.randrange(depth)),
            rng.randrange(-(2**15), 2**15),
        )
        product = wrapped(x, 16) * wrapped(y, 16)
        term, value = rng.choice(
            [
                *((op(a, b), op(x, y)) for op in (operator.add, operator.sub, operator.and_)),
                (a + constant * b, x + constant * wrapped(y, 16)),
                (constant - a * b, constant - product),
                (a * b, product),
                (a << (b & 31), x << (y & 31)),
                (a >> constant % 32, x >> constant % 32),
                (minimum(a, b), min(x, y)),
                (maximum(a, b), max(x, y)),
                (maximum(a, 0).bit_length(), max(x, 0).bit_length()),
                (array[a & 3], values[array][x & 3]),
                (quadrupled(a), 4 * x),
            ]
        )
        return term, wrapped(value)

    for step in range(48):
        array, place, noise = (halves, words)[step % 2], step // 2 % 4, rng.randrange(-(2**15), 2**15)
        term, value = expression(2) if step >= 8 else (0, 0)
        array[place] = term + noise
        values[array][place] = stored = wrapped(value + noise, 16 if array is halves else 32)
        test = rng.choice([operator.lt, operator.ge, operator.eq, operator.ne])
        with p.when(test(array[place] & -2 + step % 2 * 3, 0)):
            p.write(Port.PROBE, array[place])
        expected += [stored] * test(stored & -2 + step % 2 * 3, 0)
    for k in p.range(4):
        p.write(Port.PROBE, words[k] - halves[k])
    expected += [wrapped(word - half) for word, half in zip(values[words], values[halves], strict=True)]
    return p, expected


def sampling():
    p = Program(first_address=30_000)
    p.write(Port.SWITCHES, Switch.MICROPHONE)
    with p.repeat():
        p.write(Port.PROBE, Read(Port.SAMPLE))
    return p


def echoing():
    """Sends a line, and then answers each request with itself."""
    p = Program(first_address=30_000)
    v = p.variables("request")
    for byte in TEXT:
        p.write(Port.LINE, byte)
    with p.repeat():
        v.request = Read(Port.REQUEST)
        with p.when(v.request != 0):
            p.write(Port.SWITCHES, Switch.ATTENDED)
            p.write(Port.ANSWER, v.request)
    return p


def run(bench, setting, folder):
    if bench == "boots":
        program = microcode()
    else:
        p = (
            arithmetic(setting)[0]
            if bench == "calculates"
            else {"samples": sampling, "talks": echoing}[bench]()
        )
        with p.repeat():
            pass
        program = p.assembled()
    run_bench(controller.Controller(n.CLOCK_HZ, program), __name__, folder, tests=[bench], settings=setting)


@pytest.mark.parametrize(
    ("bench", "setting"),
    [("calculates", 0), ("calculates", 1), ("samples", None), ("boots", None), ("talks", 1.02)],
)
def test_controller(bench, setting, tmp_path):
    run(bench, setting, tmp_path)


@pytest.mark.parametrize(
    ("module", "right", "wrong", "bench", "setting"),
    [
        (engine, "& ~(uses_ram & self.ram_busy)", "", "calculates", 0),
        (i2s, "m.If(~self.pins.clock)", "m.If(self.pins.clock)", "samples", None),
        (spi, "crc.value == CRC_RESIDUE", "1", "boots", None),
        (
            controller,
            "UartSender(self._clock_hz, LINE_BAUD)",
            "UartSender(self._clock_hz, 125_000)",
            "talks",
            1,
        ),
    ],
)
def test_the_bench_notices_broken_gateware(module, right, wrong, bench, setting, tmp_path, monkeypatch):
    source, broken = inspect.getsource(module), {}
    assert source.count(right) == 1
    exec(source.replace(right, wrong), broken)
    part = {engine: "Engine", i2s: "I2sReceiver", spi: "SpiFlash", controller: "Controller"}[module]
    monkeypatch.setattr(controller if module is engine else module, part, broken[part])
    with pytest.raises(BenchFailed, match="AssertionError"):
        run(bench, setting, tmp_path)


async def switch_on(dut):
    dut.rx.value = dut.microphone__data.value = dut.flash__cipo.value = 1
    await start(
        dut, dut.rows__select, *(getattr(dut, name) for name in CORE_INPUTS.split()), period_ns=PERIOD_NS
    )


async def probed(dut, count):
    """Up to so many numbers: as many as come within a tenth of a millisecond of each other."""
    numbers = []
    while len(numbers) < count:
        written = RisingEdge(dut.monitor__written)
        if await First(written, Timer(150, "us")) is not written:
            break
        await ReadOnly()
        if dut.monitor__written.value and dut.monitor__port.value == Port.PROBE:
            numbers.append(dut.monitor__value.value.to_signed())
    return numbers


@cocotb.test()
async def calculates(dut):
    async def use_memory_as_the_core_does(rng):
        while True:
            dut.rows__select.value = rng.random() < 0.3
            await RisingEdge(dut.clk)

    await switch_on(dut)
    cocotb.start_soon(use_memory_as_the_core_does(random.Random(1)))
    _, expected = arithmetic(bench_settings())
    assert await probed(dut, len(expected) + 1) == expected


async def microphone(dut, words):
    """An INMP441 changes its pin after the clock falls, and an SPH0645 half a clock sooner, as it rises."""
    clock, word = dut.microphone__clock, dut.microphone__word
    for kind, value in itertools.product(["INMP441", "SPH0645"], words):
        await FallingEdge(word)
        began = get_sim_time("ns")
        for bit in reversed(range(n.I2S_BITS)):
            await RisingEdge(clock)
            if kind == "INMP441":
                await FallingEdge(clock)
            await Timer(75 if kind == "INMP441" else 5, "ns")
            dut.microphone__data.value = value >> bit & 1
        await RisingEdge(word)
        assert 0.5e9 / (get_sim_time("ns") - began) == pytest.approx(n.SAMPLE_RATE, rel=1e-4)
        dut.microphone__data.value = ~value >> 23 & 1  # the other channel


@cocotb.test()
async def samples(dut):
    await switch_on(dut)
    words = [-(2**23), 2**23 - 1, 0x5A3C69, -0x123456]
    cocotb.start_soon(microphone(dut, words))
    assert await probed(dut, 2 * len(words)) == 2 * [word >> n.I2S_BITS - n.SAMPLE_BITS for word in words]


class Flash:
    """A W25Q128 in deep power-down, with `contents` at FLASH_ADDRESS."""

    def __init__(self, dut):
        self.contents, self.reads, self._dut, self._awake_from = b"", [], dut, None
        cocotb.start_soon(self._serve())

    async def _serve(self):
        while True:
            await RisingEdge(self._dut.flash__select)
            assert not self._dut.flash__clock.value, "not mode 0"
            self._command, command = None, cocotb.start_soon(self._obey())
            await FallingEdge(self._dut.flash__select)
            command.cancel()
            self._dut.flash__cipo.value = 1
            if self._command == 0xAB:
                self._awake_from = get_sim_time("ns") + 3000

    async def _obey(self):
        is_awake = self._awake_from is not None and get_sim_time("ns") >= self._awake_from
        self._command = await self._taken(8)
        if self._command != 0xAB:
            assert is_awake, "the flash is asleep"
        if self._command == 0x03:
            self.reads.append(await self._taken(24) - FLASH_ADDRESS)
            for byte in self.contents[self.reads[-1] :]:
                for bit in reversed(range(8)):
                    await FallingEdge(self._dut.flash__clock)
                    await Timer(25, "ns")  # the chip's 6 ns, and the FPGA's pads
                    self._dut.flash__cipo.value = byte >> bit & 1

    async def _taken(self, bits):
        value = 0
        for _ in range(bits):
            await RisingEdge(self._dut.flash__clock)
            value = 2 * value + int(self._dut.flash__copi.value)
        return value


@cocotb.test()
async def boots(dut):
    body = struct.pack("<6I", MARK, VERSION, TABLES_AT + 12, 0, 0, 0) + b"any rest"
    await switch_on(dut)
    flash = Flash(dut)
    for is_damaged in True, False:
        flash.contents, flash.reads = body + struct.pack("<I", zlib.crc32(body) ^ is_damaged << 20), []
        await reset(dut)
        for _ in range(3):  # to wake it, ask who it is, and check the model
            await with_timeout(RisingEdge(dut.flash__select), 1, "ms")
        await Timer(110, "us")
        assert flash.reads == ([0] if is_damaged else [0, TABLES_AT])
        assert bool(int(dut.switches.value) & Switch.RED) == is_damaged


@cocotb.test()
async def talks(dut):
    logging.getLogger("cocotb").setLevel(logging.WARNING)
    await switch_on(dut)
    far = bench_settings()
    lines = [UartSink(pin, baud=far * n.LINE_BAUD) for pin in (dut.line, dut.tx)]
    await Timer(10 * (len(TEXT) + 1) * 10**9 // n.LINE_BAUD, "ns")
    assert [sink.read_nowait() for sink in lines] == [TEXT, TEXT]

    answers, requests = UartSink(dut.tx, baud=far * n.CONSOLE_BAUD), bytes([1, 0x49, 0x80, 0xFF, 0x55])
    await UartSource(dut.rx, baud=far * n.CONSOLE_BAUD).write(requests)
    await Timer(10 * (len(requests) + 3), "us")
    assert answers.read_nowait() == requests
    assert lines[0].empty()
