"""Everything that a board runs: the link, the scoring core and the lip unit."""

from typing import Any

from amaranth import Module, ResetInserter
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from lipvox_hw.contract.protocol import BAUD, FIFO_BYTES
from lipvox_hw.contract.sizes import CoreSizes
from lipvox_hw.core.core import ScoringCore
from lipvox_hw.link.link import Link, Status
from lipvox_hw.link.uart import UartReceiver, UartSender
from lipvox_hw.lips.unit import LipUnit


def chip_parts(sizes: CoreSizes, fifo_bytes: int = FIFO_BYTES) -> dict[str, Any]:
    return {"link": Link(sizes, fifo_bytes), "core": ScoringCore(sizes), "lips": LipUnit()}


class ByteChip(wiring.Component):
    """The chip behind its UART. The virtual board's driver joins the same parts in the same way."""

    received: In(stream.Signature(8))
    sent: Out(stream.Signature(8))
    status: Out(Status)

    def __init__(self, sizes: CoreSizes, *, fifo_bytes: int = FIFO_BYTES) -> None:
        self._parts = chip_parts(sizes, fifo_bytes)
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.link = link = self._parts["link"]
        m.submodules.core = core = ResetInserter(link.reset_core)(self._parts["core"])
        m.submodules.lips = lips = ResetInserter(link.reset_lips)(self._parts["lips"])
        connect(m, flipped(self.received), link.received)
        connect(m, link.sent, flipped(self.sent))
        connect(m, link.image, core.image)
        connect(m, link.frames, core.frames)
        connect(m, core.replies, link.replies)
        connect(m, link.pictures, lips.pictures)
        connect(m, lips.readings, link.readings)
        m.d.comb += self.status.eq(link.status)
        return m


class Chip(wiring.Component):
    """The chip between its UART pins, in a `sync` domain of `clock_hz`."""

    rx: In(1, init=1)
    tx: Out(1, init=1)
    status: Out(Status)

    def __init__(self, sizes: CoreSizes, *, clock_hz: float, fifo_bytes: int = FIFO_BYTES) -> None:
        self._inner = ByteChip(sizes, fifo_bytes=fifo_bytes)
        self._receiver, self._sender = UartReceiver(clock_hz, BAUD), UartSender(clock_hz, BAUD)
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.inner = inner = self._inner
        m.submodules.uart_receiver = receiver = self._receiver
        m.submodules.uart_sender = sender = self._sender
        connect(m, receiver.o, inner.received)
        connect(m, inner.sent, sender.i)
        m.d.comb += [receiver.line.eq(self.rx), self.tx.eq(sender.line), self.status.eq(inner.status)]
        return m
