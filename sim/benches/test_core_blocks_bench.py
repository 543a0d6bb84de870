"""Each block of the scoring core on its own. test_core_bench.py tests them together."""

import random
from dataclasses import asdict, replace

import cocotb
import numpy as np
import pytest
from amaranth.lib import data
from cocotb.triggers import ClockCycles, RisingEdge

from harness import Sink, Source, bench_settings, run_bench, start, within
from lipvox_hw.contract.image import frame_bytes, pack_frames, pack_image
from lipvox_hw.contract.layouts import ARC_FILLER, CENTRE_BYTES, IMAGE_HEADER, ROW_BYTES, byte_count
from lipvox_hw.contract.numbers import DEAD
from lipvox_hw.contract.sizes import EXIT_CYCLES, CoreSizes
from lipvox_hw.core.intake import FrameIntake, ImageIntake
from lipvox_hw.core.lane import Lane
from lipvox_hw.core.ranking import Ranking
from lipvox_hw.core.records import COST_BITS, Command, Exit, Load, Rank, ReplyPart
from lipvox_hw.core.replies import ReplyWriter
from lipvox_hw.core.wide_distances import PAIRED
from lipvox_sim.golden import GoldenCore
from random_networks import random_frames, random_network

NARROW, WIDE = CoreSizes("narrow", 1, 64, 6), CoreSizes("wide", 1, 64, 1)
THREE_LANES = replace(WIDE, lanes=3)
HEADER_BYTES = byte_count(IMAGE_HEADER)


@pytest.mark.parametrize(
    ("bench", "block", "sizes"),
    [
        ("lane", Lane, NARROW),
        ("lane", Lane, WIDE),
        ("ranking", Ranking, NARROW),
        ("ranking", Ranking, THREE_LANES),
        ("ranking", Ranking, replace(WIDE, lanes=20)),
        ("image_intake", ImageIntake, THREE_LANES),
        ("frame_intake", lambda _: FrameIntake(), WIDE),
        ("reply_writer", lambda _: ReplyWriter(), WIDE),
    ],
)
def test_block(bench, block, sizes, tmp_path):
    run_bench(block(sizes), __name__, tmp_path, tests=[bench], settings=asdict(sizes))


async def hold(dut, signal, value, cycles=1):
    signal.value = value
    await ClockCycles(dut.clk, cycles)


def collect(dut, wanted, read):
    """A list that gains `read()` in each cycle in which `wanted()`."""
    seen = []

    async def watch():
        while True:
            await RisingEdge(dut.clk)
            if wanted():
                seen.append(read())

    cocotb.start_soon(watch())
    return seen


def pair_squares(record, bias=0):
    total = sum((record[symbol // 2] % 16 + record[symbol // 2] // 16) ** 2 for symbol in PAIRED[::2])
    return (total + bias) % 2**COST_BITS


@cocotb.test()
async def lane(dut):
    """Every word has a target of its own, so the golden model's replies show all the exits."""
    sizes = CoreSizes(**bench_settings())
    network = random_network(1, words=4, states=(1, 4), centres=(1, 3), nodes=5, fillers=[])
    frames = random_frames(1, network, 14)
    expected = GoldenCore(network).score(frames)
    assert (expected.score[-1, 1:] < DEAD).all()
    rows = pack_image(network, sizes)[HEADER_BYTES:]
    await start(dut, dut.command, dut.row_byte, dut.filler_cost)
    exits = collect(dut, lambda: dut.exit.value[0], lambda: Exit.from_bits(int(dut.exit.value)))
    steady = {}

    async def command(cycles=1, **fields):
        await hold(dut, dut.command, Command.const(steady | fields).as_bits(), cycles)

    await command(rewind=1)
    for at, byte in enumerate(rows):
        dut.row_byte.value = 1
        row = rows[at - at % ROW_BYTES :]
        steady = {"pair_squares": pair_squares(row, row[CENTRE_BYTES])}
        await command(load={"data": byte, "position": at % ROW_BYTES}, shift=1)
        dut.row_byte.value = 0
        await command()
    for frame, record in enumerate(
        np.frombuffer(pack_frames(frames, network), np.uint8).reshape(len(frames), -1)
    ):
        trailer = {"weight": int(frames.weight[frame]), "restart": frame == 0}
        steady = {"settings": {"trailer": trailer, "band": 1}, "offset": int(expected.offset[frame])}
        steady["pair_squares"] = pair_squares(record.tolist())
        for at, byte in enumerate(record[:CENTRE_BYTES].tolist()):
            await command(load={"data": byte, "position": at, "symbol": 1}, shift=1)
        await command(rewind=1)
        for row in reversed(range(len(rows) // ROW_BYTES)):
            await command(issue=1, final=row == 0)
            for _ in range(sizes.cycles - 1):
                await command()
        await command(40)
        assert [(word.arc, word.target) for word in exits] == [(arc, arc + 1) for arc in range(4)]
        assert [word.score for word in exits] == expected.score[frame, 1:].tolist()
        assert [word.age * (word.score < DEAD) for word in exits] == expected.age[frame, 1:].tolist()
        assert dut.least.value == int(expected.least[frame])
        assert frame + 1 == len(frames) or dut.minimum.value == int(expected.offset[frame + 1])
        exits.clear()
        for node, score in enumerate(expected.score[frame].tolist()):
            await command(node_score={"valid": 1, "node": node, "score": score})


@cocotb.test()
async def ranking(dut):
    lanes, nodes, rng = bench_settings()["lanes"], 3, random.Random(0)
    parts, layout = Sink(dut, "parts"), data.ArrayLayout(Exit, lanes)
    await start(dut, dut.exits, dut.clear, dut.finish, dut.header, dut.last)
    dut.final_node.value = nodes - 1
    await hold(dut, dut.clear, 1, 40)
    await hold(dut, dut.clear, 0, 2)
    for _ in range(60 if lanes < 10 else 15):
        arcs = rng.sample(range(ARC_FILLER + 1), 6 * lanes)
        if lanes == 1:
            arcs.sort(reverse=True)
        arrived = [[] for _ in range(nodes)]
        for _ in range(6):
            target, exits = rng.randrange(nodes), []
            for lane in range(lanes):
                score, age = rng.choice((0, 1, DEAD - 1, DEAD, rng.randrange(DEAD))), rng.randrange(1024)
                valid, arc = lane == 0 or rng.random() < 0.7, arcs.pop()
                exits.append({"valid": valid, "target": target, "arc": arc, "score": score, "age": age})
                arrived[target] += [(score, arc, age)] * (valid and score < DEAD)
            await hold(dut, dut.exits, layout.const(exits).as_bits())
            await hold(dut, dut.exits, 0, EXIT_CYCLES - 1)
        dut.header.value = header = rng.getrandbits(32)
        await hold(dut, dut.finish, 1)
        dut.finish.value = 0
        opening, *ranks = [ReplyPart.from_bits(await within(200, parts.get())) for _ in range(nodes + 1)]
        assert opening.header and opening.bytes >> 32 == header
        for words, part in zip(arrived, ranks, strict=True):
            best, second, *_ = sorted(words) + [(DEAD, 0, 0)] * 2
            rank = Rank.from_bits(part.bytes)
            assert (rank.score, rank.arc, rank.age) == best
            assert (rank.second_score, rank.second_arc) == second[:2]
        await ClockCycles(dut.clk, 3)


@cocotb.test()
async def image_intake(dut):
    sizes, source = CoreSizes(**bench_settings()), Source(dut, "image")
    await start(dut, dut.idle)
    dealt = collect(
        dut, lambda: int(dut.row_byte.value), lambda: (int(dut.row_byte.value), int(dut.load.value))
    )
    image = pack_image(random_network(0), sizes)
    source.put_message(image)
    await ClockCycles(dut.clk, 30)
    assert not dealt
    dut.idle.value = 1
    await within(4 * len(image), source.drained())
    await ClockCycles(dut.clk, 3)
    assert dut.loaded.value and dut.header.value == int.from_bytes(image[:HEADER_BYTES], "little")
    assert dealt == [
        (1 << at // ROW_BYTES % sizes.lanes, Load.const({"data": byte, "position": at % ROW_BYTES}).as_bits())
        for at, byte in enumerate(image[HEADER_BYTES:])
    ]


@cocotb.test()
async def frame_intake(dut):
    source = Source(dut, "frames")
    await start(dut, dut.tables, dut.symbols_free, dut.settings_free, dut.start)
    loads = collect(
        dut, lambda: dut.load.value[len(dut.load) - 1], lambda: Load.from_bits(int(dut.load.value))
    )
    for codebooks in None, (37, 50):
        network = random_network(0, codebooks=codebooks)
        packed, size = pack_frames(random_frames(0, network, 3), network), frame_bytes(network)
        await hold(dut, dut.tables, bool(codebooks))
        source.put_message(packed)
        for end in range(size, len(packed) + 1, size):
            record = packed[end - size : end]
            await ClockCycles(dut.clk, 20)
            assert not loads
            await hold(dut, dut.symbols_free, 1, 80)
            assert not dut.waiting.value
            await hold(dut, dut.settings_free, 1, 40)
            assert dut.waiting.value and dut.last.value == (end == len(packed))
            assert dut.trailer.value == int.from_bytes(record[-2:], "little")
            if codebooks:
                assert dut.places.value == int.from_bytes(record[:-2], "little")
            else:
                assert [(load.position, load.data) for load in loads] == list(enumerate(record[:-2]))
            loads.clear()
            dut.symbols_free.value = dut.settings_free.value = 0
            await hold(dut, dut.start, 1)
            await hold(dut, dut.start, 0)


@cocotb.test()
async def reply_writer(dut):
    parts, replies, rng = Source(dut, "parts"), Sink(dut, "replies"), random.Random(0)
    await start(dut)
    for nodes in 1, 5, 2:
        header, *ranks = (rng.randbytes(8) for _ in range(nodes + 1))
        parts.put(
            ReplyPart.const(
                {"bytes": int.from_bytes(part, "little"), "header": at == 0, "last": at == nodes}
            ).as_bits()
            for at, part in enumerate([header, *ranks])
        )
        assert await within(500, replies.get_message()) == header[4:] + b"".join(ranks)
