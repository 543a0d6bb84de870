"""The whole protocol, between two byte streams and the units."""

from amaranth import Module, ResetInserter
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from lipvox_hw.contract.protocol import FIFO_BYTES, HEADER_BYTES, MAX_PAYLOAD, Identity
from lipvox_hw.contract.sizes import CoreSizes
from lipvox_hw.link.dispatcher import Dispatcher
from lipvox_hw.link.fifo import ByteFifo
from lipvox_hw.link.identity import IdentityKeeper
from lipvox_hw.link.receiver import PacketReceiver
from lipvox_hw.link.sender import PacketSender
from lipvox_hw.streams import messages

#: One iCE40 block RAM, which lets the core go on while its replies are sent.
ANSWER_FIFO_BYTES = 512
_MAX_FIFO_BYTES = 2**16

#: For LEDs: a request is being served; a host has spoken; a whole model is held; a packet was dropped.
Status = data.StructLayout({"busy": 1, "greeted": 1, "loaded": 1, "fault": 1})


class Link(wiring.Component):
    """Receiver, dispatcher and sender. Each moves a byte every third cycle at best.

    Members
    -------
    received, sent: the bytes on the wire.
    reset_core: a RESET came while the core was in the middle of a message. The model is then lost.
    reset_lips: a RESET came.
    """

    received: In(stream.Signature(8))
    sent: Out(stream.Signature(8))
    image: Out(messages())
    frames: Out(messages())
    replies: In(messages())
    pictures: Out(messages())
    readings: In(messages())
    reset_core: Out(1)
    reset_lips: Out(1)
    status: Out(Status)

    def __init__(self, sizes: CoreSizes, fifo_bytes: int = FIFO_BYTES) -> None:
        least = HEADER_BYTES + MAX_PAYLOAD + 1
        if not least <= fifo_bytes <= _MAX_FIFO_BYTES:
            raise ValueError(f"fifo_bytes must be from {least} to {_MAX_FIFO_BYTES}, not {fifo_bytes}")
        self._identity = Identity(sizes, credit=fifo_bytes - 1)
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m, fast_clock = Module(), self._identity.sizes.cycles == 1
        m.submodules.receiver = receiver = PacketReceiver(self._identity.credit + 1, fast_clock=fast_clock)
        m.submodules.dispatcher = dispatcher = ResetInserter(receiver.reset)(Dispatcher())
        m.submodules.keeper = keeper = IdentityKeeper(self._identity)
        m.submodules.sender = sender = ResetInserter(receiver.reset)(PacketSender())
        m.submodules.outgoing = outgoing = ByteFifo(ANSWER_FIFO_BYTES, fast_clock=fast_clock)

        connect(m, flipped(self.received), receiver.i)
        connect(m, receiver.o, dispatcher.requests)
        for name in "image", "frames", "replies", "pictures", "readings":
            connect(m, flipped(getattr(self, name)), getattr(dispatcher, name))
        connect(m, keeper.o, dispatcher.identity)
        connect(m, dispatcher.answers, sender.i)
        connect(m, sender.o, outgoing.i)
        connect(m, outgoing.o, flipped(self.sent))
        m.d.comb += [
            outgoing.keep.eq(1),
            keeper.image_byte.eq(dispatcher.image.payload),
            keeper.image_taken.eq(dispatcher.image.valid & self.image.ready),
            keeper.forget.eq(self.reset_core),
            keeper.asked.eq(dispatcher.identifying),
            dispatcher.loaded.eq(keeper.loaded),
            self.status.greeted.eq(receiver.greeted),
            self.status.loaded.eq(keeper.loaded),
            self.status.busy.eq(dispatcher.busy),
            self.status.fault.eq(receiver.fault),
        ]
        m.d.sync += [
            self.reset_core.eq(receiver.reset & (dispatcher.core_busy | keeper.uploading)),
            self.reset_lips.eq(receiver.reset),
        ]
        return m
