# amaranth: UnusedElaboratable=no
"""The link between its byte streams, with the bench playing both host and units."""

import inspect
import random
import zlib

import cocotb
import pytest
from cocotb.triggers import ClockCycles, RisingEdge

from harness import BenchFailed, Sink, Source, run_bench, start, within
from lipvox_hw.contract.protocol import (
    END,
    ESCAPE,
    ESCAPED_END,
    ESCAPED_ESCAPE,
    MAX_PAYLOAD,
    RESET,
    Answer,
    AnswerReader,
    Identity,
    Kind,
    Request,
    seal,
)
from lipvox_hw.contract.sizes import ICEBREAKER, ULX3S
from lipvox_hw.link import link
from lipvox_hw.link.link import Link

FIFO_BYTES = 512
AWKWARD = bytes([END, ESCAPE, ESCAPED_END, ESCAPED_ESCAPE, 0x00, 0xFF, Kind.RESET])


def test_link(tmp_path):
    run_bench(Link(ICEBREAKER, FIFO_BYTES), __name__, tmp_path)


def test_the_link_of_a_fast_core(tmp_path):
    """Its FIFOs read through the block RAM's output register."""
    tests = ["carries_messages_both_ways", "holds_its_credit_and_drops_what_exceeds_it"]
    run_bench(Link(ULX3S, FIFO_BYTES), __name__, tmp_path, tests=tests)


@pytest.mark.parametrize(
    ("part", "right", "wrong", "bench"),
    [
        ("PacketReceiver", "crc.value == CRC_RESIDUE", "1", "drops_every_spoilt_packet_and_no_other"),
        ("PacketReceiver", "(byte != expected)", "0", "drops_every_spoilt_packet_and_no_other"),
        ("PacketReceiver", "storing & ~fifo.i.ready", "0", "holds_its_credit_and_drops_what_exceeds_it"),
        ("PacketReceiver", " & self.greeted", "", "accepts_nothing_before_a_reset"),
        ("PacketSender", " | (byte == ESCAPE)", "", "carries_messages_both_ways"),
        ("Dispatcher", " & self.loaded", "", "a_reset_keeps_a_whole_model_and_no_other"),
        ("IdentityKeeper", "m.If(self.forget)", "m.If(0)", "a_reset_frees_a_link_that_is_stuck_and_full"),
    ],
)
def test_the_bench_notices_a_broken_link(part, right, wrong, bench, tmp_path, monkeypatch):
    source, broken = inspect.getsource(inspect.getmodule(getattr(link, part))), {}
    assert source.count(right) == 1
    exec(source.replace(right, wrong), broken)
    monkeypatch.setattr(link, part, broken[part])
    with pytest.raises(BenchFailed):
        run_bench(Link(ICEBREAKER, FIFO_BYTES), __name__, tmp_path, tests=[bench])


def test_a_fifo_too_small_for_a_request_is_refused():
    with pytest.raises(ValueError, match="from 260 to 65536, not 256"):
        Link(ICEBREAKER, 256)


def awkward_bytes(rng, count):
    return bytes(rng.choice(AWKWARD) if rng.random() < 0.4 else rng.randrange(256) for _ in range(count))


class Bench:
    def __init__(self, dut):
        self.dut, self.number, self.core_resets = dut, 0, 0
        self.wire, self.sent = Source(dut, "received", stall=0.1), Sink(dut, "sent")
        self.image, self.frames, self.pictures = (Sink(dut, name) for name in ("image", "frames", "pictures"))
        self.replies, self.readings = Source(dut, "replies"), Source(dut, "readings")
        self._reader = AnswerReader()

    async def start(self, *, greet=True):
        await start(self.dut)
        cocotb.start_soon(self._count_core_resets())
        if greet:
            self.reset()
        return self

    def reset(self):
        self.wire.put(RESET)
        self.number = 0

    def send(self, kind, payload):
        self.wire.put(Request(kind, payload).pack(self.number))
        self.number += 1

    async def answer(self):
        while not (answers := self._reader.feed(bytes([await within(5000, self.sent.get())]))):
            pass
        return answers[0]

    async def identity(self):
        """Also shows that every answer before it has been read."""
        self.send(Kind.IDENTIFY, AWKWARD)
        number, payload = await self.answer()
        assert (number, payload[: len(AWKWARD)]) == ((self.number - 1) % 256, AWKWARD)
        return Identity.unpack(payload[len(AWKWARD) :])

    async def upload(self, image):
        self.send(Kind.IMAGE, image)
        assert await within(5000, self.image.get_message()) == image
        assert await self.answer() == Answer(self.number - 1, b"")

    async def settle(self):
        await within(20_000, self.wire.drained())
        await ClockCycles(self.dut.clk, 60)

    async def _count_core_resets(self):
        while True:
            await RisingEdge(self.dut.reset_core)
            self.core_resets += 1


@cocotb.test()
async def accepts_nothing_before_a_reset(dut):
    bench = await Bench(dut).start(greet=False)
    bench.send(Kind.IMAGE, b"stale")
    await bench.settle()
    assert bench.image.empty()
    bench.reset()
    assert await bench.identity() == Identity(ICEBREAKER, FIFO_BYTES - 1, None)


@cocotb.test()
async def carries_messages_both_ways(dut):
    bench, rng = await Bench(dut).start(), random.Random(1)
    for lengths in (1, MAX_PAYLOAD, 3), (20, 1):
        parts = [awkward_bytes(rng, length) for length in lengths]
        for part in parts[:-1]:
            bench.send(Kind.IMAGE_PART, part)
            assert (await bench.answer()).payload == b""
            assert (await bench.identity()).checksum is None
        bench.send(Kind.IMAGE, parts[-1])
        assert await within(5000, bench.image.get_message()) == b"".join(parts)
        assert (await bench.answer()).payload == b""
        assert (await bench.identity()).checksum == zlib.crc32(b"".join(parts))

    for turn in range(12):
        asked, given = awkward_bytes(rng, rng.randint(2, 20)), awkward_bytes(rng, rng.choice([1, 2, 30]))
        unit, back = (bench.frames, bench.replies) if turn % 2 else (bench.pictures, bench.readings)
        if turn % 2:
            bench.send(Kind.FRAMES, asked)
        else:
            bench.send(Kind.PICTURE_PART, asked[:1])
            bench.send(Kind.PICTURE, asked[1:])
            assert await bench.answer() == Answer(bench.number - 2, b"")
        back.put_message(given)
        assert await within(5000, unit.get_message()) == asked
        assert await bench.answer() == Answer(bench.number - 1, given)


def spoil(rng, request, number):
    """A packet that the link has to drop."""
    packet = bytearray(request.pack(number))
    place, length = rng.randrange(len(packet) - 1), len(request.payload)
    match rng.randrange(7):
        case 0:
            packet[place] ^= 0x40 if packet[place - 1] == ESCAPE else 1 << rng.randrange(8)
        case 1:
            del packet[place]
        case 2:
            packet.insert(place + 1, rng.randrange(END))
        case 3:
            return request.pack(number + rng.choice([1, -1, 128]))
        case 4:
            return seal(bytes([request.kind, length + rng.choice([-1, 1]), number % 256]) + request.payload)
        case 5:
            return seal(bytes([request.kind, length, number % 256][: rng.randrange(4)]))
        case 6:
            return awkward_bytes(rng, rng.randrange(20)) + bytes([END])
    return packet


@cocotb.test()
async def drops_every_spoilt_packet_and_no_other(dut):
    bench, rng = await Bench(dut).start(), random.Random(2)
    for _ in range(100):
        request = Request(Kind.IMAGE, awkward_bytes(rng, rng.randint(2, 6)))
        bench.wire.put(spoil(rng, request._replace(payload=b"\x01" + request.payload), bench.number))
        await bench.upload(request.payload)
    assert (await bench.identity()).checksum == zlib.crc32(request.payload)


@cocotb.test()
async def holds_its_credit_and_drops_what_exceeds_it(dut):
    bench, rng = await Bench(dut).start(), random.Random(3)
    bench.image.stall = 1
    bench.send(Kind.IMAGE_PART, b"\x01")  # leaves the FIFO, and stops the dispatcher
    parts = [rng.randbytes(250), rng.randbytes(FIFO_BYTES - 1 - 253 - 3)]
    for part in parts:
        bench.send(Kind.IMAGE_PART, part)
    bench.wire.put(Request(Kind.IMAGE, b"too much").pack(bench.number))
    await bench.settle()
    bench.image.stall = 0
    assert [await bench.answer() for _ in range(3)] == [Answer(number, b"") for number in range(3)]
    bench.send(Kind.IMAGE, b"\x02")
    assert await within(5000, bench.image.get_message()) == b"".join([b"\x01", *parts, b"\x02"])


@cocotb.test()
async def a_reset_keeps_a_whole_model_and_no_other(dut):
    bench = await Bench(dut).start()
    await bench.upload(b"whole")
    bench.reset()
    assert (await bench.identity()).checksum == zlib.crc32(b"whole")
    assert bench.core_resets == 0

    bench.send(Kind.IMAGE_PART, b"cut short")
    await bench.answer()
    bench.reset()
    assert (await bench.identity()).checksum is None
    assert bench.core_resets == 1
    bench.send(Kind.FRAMES, b"frame")
    assert await bench.answer() == Answer(1, b"")
    assert bench.frames.empty()


@cocotb.test()
async def a_reset_frees_a_link_that_is_stuck_and_full(dut):
    bench = await Bench(dut).start()
    await bench.upload(b"whole")
    for length in 1, 253, 253:
        bench.send(Kind.FRAMES, bytes(length))  # and no reply ever comes
    bench.reset()
    assert await bench.answer() is None
    assert (await bench.identity()).checksum is None
    assert bench.core_resets == 1
