"""The whole scoring core against the golden model, bit for bit."""

from dataclasses import asdict, replace

import cocotb
import numpy as np
import pytest
from amaranth import Mux
from cocotb.triggers import ClockCycles, RisingEdge

from harness import BenchFailed, Sink, Source, bench_settings, reset, run_bench, start, within
from lipvox_hw.contract.image import (
    frame_bytes,
    pack_frames,
    pack_image,
    reply_bytes,
    rows_needed,
    unpack_replies,
)
from lipvox_hw.contract.numbers import DEAD, FILLER, SCORE_BITS
from lipvox_hw.contract.sizes import ICEBREAKER, CoreSizes
from lipvox_hw.core import stores, viterbi, wide_distances
from lipvox_hw.core.core import ScoringCore
from lipvox_hw.core.pipeline import Pipeline
from lipvox_sim.golden import GoldenCore
from random_networks import assert_same_replies, random_frames, random_network

CORES = {
    "one narrow lane": replace(ICEBREAKER, depth=128),
    "two wide lanes": CoreSizes("wide", lanes=2, depth=120, cycles=1),
}


@pytest.mark.parametrize("name", CORES)
def test_core_equals_golden_model(name, tmp_path):
    run_bench(ScoringCore(CORES[name]), __name__, tmp_path, settings=asdict(CORES[name]))


def _later_way_wins_ties(p, name, first, second, inverted=False):
    swap = p.light("swap", lambda a, b: b <= a, first[0], second[0])
    return [p.stage(name, Mux, swap, b, a) for a, b in zip(first, second, strict=True)]


BREAKAGES = {
    "scores wrap": (
        viterbi,
        "_saturated",
        lambda total, *closed: Mux(sum(closed) | total[-1], DEAD, total[:SCORE_BITS]),
        "saturation",
    ),
    "the later way wins ties": (Pipeline, "lesser", _later_way_wins_ties, "ties"),
    "one square is wrong": (
        wide_distances,
        "_SQUARES",
        wide_distances._SQUARES ^ 1 << 8 * 13 + 4,
        "distances",
    ),
    "a restart keeps the paths": (stores, "_unless_restart", lambda restart, cells: cells, "distances"),
}


@pytest.mark.parametrize("name", BREAKAGES)
def test_bench_notices_broken_gateware(name, tmp_path, monkeypatch):
    *patch, bench = BREAKAGES[name]
    monkeypatch.setattr(*patch)
    sizes = CORES["one narrow lane"]
    with pytest.raises(BenchFailed, match="Arrays are not equal"):
        run_bench(ScoringCore(sizes), __name__, tmp_path, settings=asdict(sizes), tests=[bench])


class Bench:
    def __init__(self, dut):
        self.dut, self.sizes = dut, CoreSizes(**bench_settings())
        self.image, self.frames = Source(dut, "image", stall=0.05), Source(dut, "frames")
        self.replies = Sink(dut, "replies")

    @classmethod
    async def started(cls, dut):
        bench = cls(dut)
        await start(dut)
        return bench

    async def send_image(self, image, **options):
        self.image.put_message(image, **options)
        await within(4 * len(image) + 100, self.image.drained())
        await ClockCycles(self.dut.clk, 3)

    async def load(self, network):
        self.network, self.golden = network, GoldenCore(network)
        await self.send_image(pack_image(network, self.sizes))
        assert self.dut.loaded.value

    async def check(self, frames):
        self.frames.put_message(pack_frames(frames, self.network))
        cycles = rows_needed(self.network, self.sizes) * self.sizes.cycles + 60 * self.network.nodes + 200
        packed = await within(cycles * len(frames), self.replies.get_message())
        expected = self.golden.score(frames)
        assert_same_replies(unpack_replies(packed, self.network), expected)
        return expected


@cocotb.test()
async def distances(dut):
    bench = await Bench.started(dut)
    for seed, band in enumerate((1, 0)):
        await bench.load(random_network(seed, words=5, centres=(1, 3), nodes=3, band=band, fillers=[0, 2]))
        for count, restart in (7, True), (1, False), (5, True):
            replies = await bench.check(random_frames(seed, bench.network, count, restart=restart))
        assert (replies.score[-1] < DEAD).any() and (replies.arc == FILLER).any()


@cocotb.test()
async def tables(dut):
    bench = await Bench.started(dut)
    for seed, (codebooks, words) in enumerate((((37, 50), 3), ((256, 256), 1), ((1, 2), 3))):
        await bench.load(random_network(seed, words=words, states=(2, 2), codebooks=codebooks, nodes=1))
        replies = await bench.check(random_frames(seed, bench.network, 8))
        assert replies.score[-1] < DEAD


@cocotb.test()
async def ties(dut):
    bench = await Bench.started(dut)
    for seed in range(2):
        await bench.load(random_network(seed, words=6, states=(1, 4), fillers=[seed], style="ties"))
        replies = await bench.check(random_frames(seed, bench.network, 12, style="ties"))
        assert ((replies.score == replies.second_score) & (replies.score < DEAD)).any()


@cocotb.test()
async def saturation(dut):
    bench = await Bench.started(dut)
    # Only the first frame can enter a word, so the far words fall ever further behind the near ones.
    network = random_network(0, words=4, states=(2, 3), centres=(1, 1), fillers=[], style="saturation")
    arcs = tuple(replace(arc, source=0, target=number + 1) for number, arc in enumerate(network.arcs))
    await bench.load(replace(network, arcs=arcs, nodes=5))
    replies = await bench.check(random_frames(0, bench.network, 20, style="saturation"))
    assert (replies.score[3, 1:] < DEAD).all()
    assert (replies.score[-1, 1:] == DEAD).tolist() == [False, True, False, True]


@cocotb.test()
async def slow_and_eager_neighbours(dut):
    bench = await Bench.started(dut)
    await bench.load(random_network(3, words=3, states=(1, 2), nodes=4))
    for bench.frames.stall, bench.replies.stall in (0, 0), (0, 0.8), (0.8, 0):
        await bench.check(random_frames(3, bench.network, 6, restart=False))


@cocotb.test()
async def frames_back_to_back(dut):
    """The first row needs the last node's score, in a frame that starts before the last reply is out."""
    bench = await Bench.started(dut)
    bench.frames.stall = bench.replies.stall = 0
    for nodes in 1, 2, 15, 16:
        network = random_network(nodes, words=3, states=(1, 1), centres=(1, 1), nodes=1, fillers=[])
        last = nodes - 1
        ends = (last, 0), (0, last), (last, last)
        arcs = [replace(arc, source=a, target=b) for arc, (a, b) in zip(network.arcs, ends, strict=True)]
        await bench.load(replace(network, arcs=tuple(arcs), nodes=nodes))
        replies = await bench.check(random_frames(nodes, bench.network, 4))
        assert replies.score[-1, 0] < DEAD


@cocotb.test()
async def broken_messages(dut):
    bench = await Bench.started(dut)
    network = random_network(4, words=2, states=(1, 2), centres=(1, 1), fillers=[])
    image, frames = pack_image(network, bench.sizes), random_frames(4, network, 3)
    for broken in image[:2], image[:-1], image + bytes(1):
        await bench.send_image(broken)
        assert not dut.loaded.value
    if bench.sizes == CORES["two wide lanes"]:
        too_long = random_network(0, words=1, states=(121, 121), centres=(1, 1), nodes=1, fillers=[])
        await bench.send_image(pack_image(too_long, replace(bench.sizes, depth=121)))
        assert not dut.loaded.value
    await bench.send_image(image[:40], last=False)
    await reset(dut)
    await bench.load(network)

    bench.frames.put_message(pack_frames(frames, network)[: frame_bytes(network) + 5])
    assert len(await within(2000, bench.replies.get_message())) == 2 * reply_bytes(network)
    await bench.check(frames)

    await reset(dut)
    bench.frames.put_message(pack_frames(frames, network))
    await ClockCycles(dut.clk, 200)
    assert not dut.loaded.value and bench.replies.empty()
    await bench.load(network)
    packed = await within(2000, bench.replies.get_message())
    assert_same_replies(unpack_replies(packed, network), bench.golden.score(frames))


@cocotb.test()
async def frame_time(dut):
    """A frame takes its rows' cycles and a fixed few more, and the row memories are busy in all of those."""
    bench = await Bench.started(dut)
    sizes, bench.frames.stall, bench.replies.stall = bench.sizes, 0, 0
    await bench.load(random_network(0, words=4, states=(10, 10), centres=(1, 1), nodes=1, fillers=[]))
    rams = [dut.lane_0.centre_ram, dut.lane_0.row_ram] if sizes.cycles > 1 else []
    cycles, busy = [], []
    for count in 2, 3:
        scoring = cocotb.start_soon(bench.check(random_frames(0, bench.network, count)))
        selected = []
        while not scoring.done():
            await RisingEdge(dut.clk)
            selected.append([int(ram.select.value) for ram in rams])
        await scoring
        cycles.append(len(selected))
        busy.append(np.sum(selected, axis=0))
    row_cycles = rows_needed(bench.network, sizes) // sizes.lanes * sizes.cycles
    assert row_cycles < cycles[1] - cycles[0] <= row_cycles + (80 if rams else 31)
    assert (busy[1] - busy[0]).tolist() == [row_cycles] * len(rams)


@cocotb.test()
async def reset_within_a_frame(dut):
    """A reset of one cycle, as the link gives it, leaves no stray reply however near its end the frame is."""
    bench = await Bench.started(dut)
    bench.frames.stall = 0
    network = random_network(0, words=1, states=(1, 1), centres=(1, 1), nodes=1, fillers=[])
    for cycles in range(24, 30) if bench.sizes.cycles == 1 else [30]:
        await bench.load(network)
        assert bench.replies.empty()
        bench.frames.put_message(pack_frames(random_frames(0, network, 1), network))
        await bench.frames.drained()
        await ClockCycles(dut.clk, cycles)
        dut.rst.value = 1
        await RisingEdge(dut.clk)
        dut.rst.value = 0
    await bench.load(network)
    await bench.check(random_frames(0, network, 2))
