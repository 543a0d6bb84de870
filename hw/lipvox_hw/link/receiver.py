"""From the bytes on the wire to whole, checked requests in the right order."""

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from lipvox_hw.contract.protocol import CRC_BYTES, CRC_RESIDUE, END, ESCAPE, ESCAPED_ESCAPE, Kind
from lipvox_hw.link.crc import Crc32
from lipvox_hw.link.fifo import ByteFifo


class PacketReceiver(wiring.Component):
    """Drops every packet that is damaged, out of turn or too large for the room left in its FIFO.

    Members
    -------
    i: takes a byte every third cycle, however full the FIFO is.
    o: the header and payload of each accepted request.
    reset: one cycle for each RESET request, which also empties the FIFO and starts the numbers at 0.
    greeted: a RESET has come. Until then nothing is accepted.
    fault: the latest packet was dropped.
    """

    i: In(stream.Signature(8))
    o: Out(stream.Signature(8))
    reset: Out(1)
    greeted: Out(1)
    fault: Out(1)

    def __init__(self, fifo_bytes: int, *, fast_clock: bool = False) -> None:
        self._fifo = ByteFifo(fifo_bytes, fast_clock=fast_clock)
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.crc = crc = Crc32()
        m.submodules.fifo = fifo = ResetInserter(self.reset)(self._fifo)
        wiring.connect(m, fifo.o, wiring.flipped(self.o))
        byte, arrived, ended = self._unescape(m)

        # Which field comes next, one bit each. A packet that is too long shifts its bit out of `trailer`.
        begun, length, number, payload = Signal(), Signal(), Signal(), Signal()
        trailer = Signal(CRC_BYTES + 1)
        left, expected = Signal(8), Signal(8)
        final, is_reset, refused, intact = Signal(), Signal(), Signal(), Signal()
        storing = Signal(init=1)
        m.d.comb += [
            crc.data.eq(byte),
            crc.valid.eq(arrived),
            crc.clear.eq(ended),
            fifo.i.payload.eq(byte),
            fifo.i.valid.eq(arrived & storing),
        ]
        m.d.sync += [final.eq(left == 1), intact.eq(crc.value == CRC_RESIDUE)]
        with m.If(arrived):
            m.d.sync += [begun.eq(1), length.eq(~begun), number.eq(length)]
            m.d.sync += [payload.eq(number | payload & ~final), trailer.eq(Cat(payload & final, trailer))]
            with m.If(~begun):
                m.d.sync += is_reset.eq(byte == Kind.RESET)
            with m.If(length):
                m.d.sync += left.eq(byte)
            with m.If(payload):
                m.d.sync += left.eq(left - 1)
            with m.If(payload & final):
                m.d.sync += storing.eq(0)
        spoilt = Signal()
        m.d.sync += spoilt.eq(arrived & (number & (byte != expected) | storing & ~fifo.i.ready))
        m.d.sync += refused.eq(refused | spoilt)

        whole = trailer[-1] & intact
        accepted = whole & ~is_reset & ~refused & self.greeted
        m.d.sync += [
            fifo.keep.eq(ended & accepted),
            fifo.discard.eq(ended & ~accepted),
            self.reset.eq(ended & whole & is_reset),
        ]
        with m.If(ended):
            m.d.sync += [Cat(begun, length, number, payload, trailer, refused).eq(0), storing.eq(1)]
            with m.If(begun):
                m.d.sync += self.fault.eq(~accepted)
        with m.If(fifo.keep):
            m.d.sync += expected.eq(expected + 1)
        with m.If(self.reset):
            m.d.sync += [expected.eq(0), self.greeted.eq(1), self.fault.eq(0)]
        return m

    def _unescape(self, m: Module) -> tuple[Signal, Signal, Signal]:
        """A byte of a packet, a pulse when it is new, and a pulse at the packet's end."""
        byte, arrived, ended, escaped, taken = Signal(8), Signal(), Signal(), Signal(), Signal()
        wire, taking = self.i.payload, self.i.valid & self.i.ready
        m.d.sync += [
            taken.eq(taking),
            self.i.ready.eq(~taking & ~taken),
            arrived.eq(taking & (wire != END) & (wire != ESCAPE)),
            ended.eq(taking & (wire == END)),
        ]
        with m.If(taking):
            m.d.sync += escaped.eq(wire == ESCAPE)
            m.d.sync += byte.eq(Mux(escaped, Mux(wire[0] == ESCAPED_ESCAPE & 1, ESCAPE, END), wire))
        return byte, arrived, ended
