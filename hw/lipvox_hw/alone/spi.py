"""An SPI controller for the board's flash."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from lipvox_hw.contract.protocol import CRC_RESIDUE
from lipvox_hw.link.crc import Crc32

#: `select` is active high here.
Pins = wiring.Signature({"select": Out(1), "clock": Out(1), "copi": Out(1), "cipo": In(1)})


class SpiFlash(wiring.Component):
    """Exchanges bytes in mode 0, at half the clock.

    Members
    -------
    read, write : one of them is held until `done`, which is high for a cycle.
    intact : the bytes read since `select` rose end in their own CRC-32.
    """

    pins: Out(Pins)
    select: In(1)
    read: In(1)
    write: In(1)
    write_data: In(8)
    read_data: Out(8)
    done: Out(1)
    intact: Out(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.crc = crc = Crc32()
        bits, edge, busy, reading = self.read_data, Signal(4), Signal(), Signal()
        m.d.sync += self.done.eq(0)
        with m.If(busy):
            m.d.sync += edge.eq(edge + 1)
            # As the clock falls: the flash's bit has had a whole period to arrive, and has not yet changed.
            with m.If(self.pins.clock):
                m.d.sync += bits.eq(Cat(self.pins.cipo, bits))
            with m.If(edge.all()):
                m.d.sync += [busy.eq(0), self.done.eq(1)]
        with m.Elif((self.read | self.write) & ~self.done):
            m.d.sync += [busy.eq(1), reading.eq(self.read), bits.eq(self.write_data)]

        m.d.comb += [
            self.pins.select.eq(self.select),
            self.pins.clock.eq(edge[0]),
            self.pins.copi.eq(bits[-1]),
            crc.data.eq(bits),
            crc.valid.eq(self.done & reading),
            crc.clear.eq(~self.select),
        ]
        m.d.sync += self.intact.eq(crc.value == CRC_RESIDUE)
        return m
