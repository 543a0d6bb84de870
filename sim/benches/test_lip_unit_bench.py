"""Holds the lip unit to its golden twin, bit for bit."""

import pickle
from dataclasses import replace
from pathlib import Path

import cocotb
import numpy as np
import pytest
from cocotb.triggers import ClockCycles
from cocotb.utils import get_sim_time

from conftest import data  # noqa: F401
from drawn_mouths import BOUNDS, LIP, SKIN, oval_mouth, plain, random_case, tongue_mouth
from harness import PERIOD_NS, BenchFailed, Sink, Source, bench_settings, reset, run_bench, start, within
from lipvox_hw.contract.lips import (
    HEADER_BYTES,
    MIN_WIDTH,
    LipBounds,
    LipReading,
    Span,
    pack_picture,
    unpack_reading,
)
from lipvox_hw.lips import columns, contour
from lipvox_hw.lips.unit import LipUnit
from lipvox_sim.golden_lips import colour_ratios, read_lips
from real_mouths import CLIPS, clip_pictures, lip_windows

SMALL = oval_mouth(15, 9, opening=3, x=8, y=5)[:11, :17]


def expect(cases):
    return [(pack_picture(*case), read_lips(*case)) for case in cases]


def check(folder, exchanges, tests=("readings_match",)):
    """Each exchange is a message and the reading that it must get; None accepts any."""
    (folder / "exchanges").write_bytes(pickle.dumps(exchanges))
    run_bench(LipUnit(), __name__, folder, tests=list(tests), settings=str(folder / "exchanges"))


def random_cases(count):
    rng = np.random.default_rng(1)
    return [random_case(rng, *rng.integers((MIN_WIDTH, 8), (20, 20))) for _ in range(count)]


@pytest.mark.slow
def test_real_mouths_of_every_speaker(data, tmp_path):  # noqa: F811
    exchanges = expect(lip_windows(clip_pictures(data, clip, 1.0, 1.3))[-1] for clip in CLIPS)
    assert {clip.split("/")[0] for clip in CLIPS} == {folder.name for folder in data.glob("grid/s*/")}
    assert all(reading.found for _, reading in exchanges)
    check(tmp_path, exchanges)


def test_plain_and_drawn_pictures(tmp_path):
    two_mouths = plain(LIP, 2 * MIN_WIDTH + 1, 3)
    two_mouths[:, MIN_WIDTH] = SKIN
    tongue = tongue_mouth()[:, 18:37]
    cases = [
        (plain(LIP), BOUNDS),
        (plain((0, 0, 0), 14, 8), BOUNDS),
        (plain((0, 0, 0), 14, 32), LipBounds()),  # all lip, since ratios saturate, and all gap
        (plain(SKIN, 14, 8), BOUNDS),
        (plain(LIP, 1, 1), BOUNDS),
        (plain(LIP, 14, 1), BOUNDS),
        (plain(LIP, MIN_WIDTH - 1, 2), BOUNDS),
        (plain(LIP, MIN_WIDTH, 32), replace(BOUNDS, minimum=120)),
        (plain(LIP, MIN_WIDTH, 2), replace(BOUNDS, minimum=255)),
        (two_mouths, BOUNDS),
        (tongue, replace(BOUNDS, tongue_columns=8, minimum=30)),
        (tongue, replace(BOUNDS, tongue_columns=9, minimum=30)),
    ]
    check(tmp_path, expect(cases))


def test_random_pictures(tmp_path):
    rng = np.random.default_rng(2)
    noise = [(rng.integers(256, size=(12, 14, 3), dtype=np.uint8), LipBounds(red=Span(40))) for _ in range(4)]
    exchanges = expect(random_cases(20) + noise)
    assert len({reading.symbol for _, reading in exchanges}) > 8
    assert any(reading.tongue for _, reading in exchanges)
    check(tmp_path, exchanges)


def test_ratios_are_exact(tmp_path):
    """Bounds that admit one value each find the mouth only if every bit of the divisions is right."""
    rng = np.random.default_rng(3)
    corners = [
        (255, 255, 255),
        (255, 64, 0),
        (255, 63, 254),
        (4, 1, 3),
        (9, 0, 0),
        (0, 255, 1),
        (254, 129, 128),
    ]
    cases = []
    for colour in [*corners, *rng.integers(256, size=(20, 3))]:
        picture = plain(colour, MIN_WIDTH, 2)
        red, blue = (int(ratio[0, 0]) for ratio in colour_ratios(picture))
        cases.append((picture, LipBounds(*(Span(ratio, ratio) for ratio in (blue, max(red - blue, 0), red)))))
    exchanges = expect(cases)
    assert all(reading.found for _, reading in exchanges)
    check(tmp_path, exchanges)


def test_bad_messages_leave_no_trace(tmp_path):
    [(message, reading)] = good = expect([(plain(LIP, MIN_WIDTH, 3), BOUNDS)])
    assert reading.found
    lengths = [1, *range(HEADER_BYTES - 2, HEADER_BYTES + 5), *(len(message) - cut for cut in (1, 2, 3, 9))]
    bad = [message[:length] for length in lengths]
    bad += [message + bytes(LIP * 64 * 3)[:extra] for extra in (1, 2, 3, 9, 64 * 9)]
    exchanges = [step for wrong in bad for step in ((wrong, LipReading()), *good)]
    rng = np.random.default_rng(4)
    exchanges += [step for length in range(40, 46) for step in ((rng.bytes(length), None), *good)]
    check(tmp_path, exchanges, ["readings_match", "a_reset_leaves_no_trace", "pace_is_as_stated"])


@pytest.mark.parametrize("breakage", ["no median", "short address"])
def test_the_bench_notices_a_broken_unit(breakage, tmp_path, monkeypatch):
    if breakage == "no median":
        monkeypatch.setattr(contour, "_add_median", lambda m, value: value)
    else:
        monkeypatch.setattr(columns, "MAX_COLUMNS", 8)
    with pytest.raises(BenchFailed, match="exchange 0"):
        check(tmp_path, expect([(SMALL, BOUNDS)]))


async def connect(dut, stall=0.3):
    ends = Source(dut, "pictures", stall=stall), Sink(dut, "readings", stall=stall)
    await start(dut)
    return ends


@cocotb.test()
async def readings_match(dut):
    source, sink = await connect(dut)
    exchanges = pickle.loads(Path(bench_settings()).read_bytes())
    for message, _ in exchanges:
        source.put_message(message)
    for index, (message, expected) in enumerate(exchanges):
        source.stall, sink.stall = [(0.3, 0.3), (0, 0.9), (0.5, 0)][index % 3]
        reading = unpack_reading(await within(10 * len(message) + 3000, sink.get_message()))
        assert expected in (None, reading), f"exchange {index}: {reading} should be {expected}"
    await ClockCycles(dut.clk, 100)
    assert sink.empty()


@cocotb.test()
async def a_reset_leaves_no_trace(dut):
    source, sink = await connect(dut)
    for pixels, wait in (0, 0), (7, 3), (20, 17), (22, 150), (22, 400):
        source.put_message(
            pack_picture(plain(LIP, 11, 2), BOUNDS)[: HEADER_BYTES + 3 * pixels], last=pixels == 22
        )
        await source.drained()
        await ClockCycles(dut.clk, wait)
        await reset(dut)
        while not sink.empty():
            await sink.get()
        source.put_message(pack_picture(SMALL, BOUNDS))
        assert unpack_reading(await within(6000, sink.get_message())) == read_lips(SMALL, BOUNDS)


@cocotb.test()
async def pace_is_as_stated(dut):
    source, sink = await connect(dut, stall=0)
    began = get_sim_time("ns")
    source.put_message(pack_picture(plain(LIP, MIN_WIDTH, 32), replace(BOUNDS, minimum=255)))
    await within(10_000, sink.get_message())
    assert (get_sim_time("ns") - began) / PERIOD_NS < 12 * MIN_WIDTH * 32 + 1000
