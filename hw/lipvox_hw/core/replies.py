"""Turns the parts of replies into bytes."""

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from lipvox_hw.contract.layouts import REPLY_HEADER, REPLY_NODE, byte_count
from lipvox_hw.core.records import ReplyPart
from lipvox_hw.streams import messages

_PART_BYTES = byte_count(REPLY_NODE)


class ReplyWriter(wiring.Component):
    """Latency: 2 cycles, then a byte every other cycle, so that no path runs from `ready` into the core."""

    parts: In(stream.Signature(ReplyPart))
    replies: Out(messages())

    def elaborate(self, platform: object) -> Module:
        m = Module()
        part, replies = self.parts.payload, self.replies
        index = Signal(range(_PART_BYTES))
        with m.FSM():
            with m.State("waiting"):
                m.d.sync += index.eq(part.header * (_PART_BYTES - byte_count(REPLY_HEADER)))
                with m.If(self.parts.valid):
                    m.next = "writing"
            with m.State("writing"), m.If(~replies.valid):
                m.d.sync += [replies.valid.eq(1), index.eq(index + 1)]
                with m.If(index == _PART_BYTES - 1):
                    m.next = "written"
            with m.State("written"):
                m.d.comb += self.parts.ready.eq(1)
                m.next = "waiting"
        with m.If(~replies.valid):
            m.d.sync += [
                replies.payload.data.eq(part.bytes.word_select(index, 8)),
                replies.payload.last.eq(part.last & (index == _PART_BYTES - 1)),
            ]
        with m.Elif(replies.ready):
            m.d.sync += replies.valid.eq(0)
        return m
