"""A byte FIFO in block RAM whose newest bytes can be taken back."""

from amaranth import Const, Module, Signal, Value
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from lipvox_hw.primitives import BlockRam


class ByteFifo(wiring.Component):
    """Holds ``depth - 1`` bytes. Each side moves a byte every third cycle, and every flag is a register.

    Members
    -------
    keep: let `o` see the bytes written before this cycle.
    discard: forget the bytes written since the last `keep`.

    `fast_clock` uses the block RAM's output register, which costs no time.
    """

    i: In(stream.Signature(8))
    keep: In(1)
    discard: In(1)
    o: Out(stream.Signature(8))

    def __init__(self, depth: int, *, fast_clock: bool = False) -> None:
        self._depth, self._fast_clock = depth, fast_clock
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        written, kept, taken = (Signal(exact_log2(self._depth), name=name) for name in ("in", "kept", "out"))
        following = (written + 1)[:-1]
        writing, taking = self.i.valid & self.i.ready, self.o.valid & self.o.ready
        reading = self._add_memory(m, written, writing, taken)
        # A comparison is stale for a cycle after its pointer has moved.
        full, empty, wrote, took, stalled = Signal(), Signal(init=1), Signal(), Signal(), Signal()
        m.d.comb += self.i.ready.eq(~stalled)
        m.d.sync += [
            full.eq(following == taken),
            empty.eq(taken == kept),
            wrote.eq(writing),
            took.eq(taking),
            stalled.eq(full | writing | wrote),
            self.o.valid.eq(~(empty | taking | took) & (self.o.valid | reading)),
        ]
        with m.If(self.discard):
            m.d.sync += written.eq(kept)
        with m.Elif(writing):
            m.d.sync += written.eq(following)
        with m.If(self.keep):
            m.d.sync += kept.eq(written)
        with m.If(taking):
            m.d.sync += taken.eq(taken + 1)
        return m

    def _add_memory(self, m: Module, written: Value, writing: Value, taken: Value) -> Value:
        """Returns whether it is being read."""
        if self._fast_clock:
            m.submodules.bytes = ram = BlockRam(8, self._depth)
            m.d.comb += [
                ram.write_address.eq(written),
                ram.write_data.eq(self.i.payload),
                ram.write.eq(writing),
            ]
            m.d.comb += [ram.read_address.eq(taken), self.o.payload.eq(ram.read_data)]
            return Const(1)
        m.submodules.bytes = words = memory.Memory(shape=8, depth=self._depth, init=[])
        write, read = words.write_port(), words.read_port()
        m.d.comb += [write.addr.eq(written), write.data.eq(self.i.payload), write.en.eq(writing)]
        m.d.comb += [read.addr.eq(taken), self.o.payload.eq(read.data)]
        m.d.comb += read.en.eq(~writing)  # spares the logic that would settle a collision
        return read.en
