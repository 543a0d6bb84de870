"""Blocks that some FPGAs have as hard macros. A platform offers one with a method, as for Amaranth's own.

The method returns None for a size that the macro does not have. The plain description is then used.
"""

from amaranth import Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out


class Multiplier(wiring.Component):
    """`product` is `a * b` of `latency` cycles ago, 2 or 3. At most 16 bits each; if `signed`, just 16."""

    def __init__(self, a_bits: int, b_bits: int, *, latency: int, signed: bool = False) -> None:
        self.latency, self.signed = latency, signed
        super().__init__({"a": In(a_bits), "b": In(b_bits), "product": Out(a_bits + b_bits)})

    def elaborate(self, platform: object) -> Module:
        if hasattr(platform, "get_multiplier") and (hard := platform.get_multiplier(self)) is not None:
            return hard
        m = Module()
        a, b, product = (Signal.like(port, reset_less=True) for port in (self.a, self.b, self.product))
        exact = a.as_signed() * b.as_signed() if self.signed else a * b
        m.d.sync += [a.eq(self.a), b.eq(self.b), product.eq(exact)]
        m.d["comb" if self.latency == 2 else "sync"] += self.product.eq(product)
        return m


class SinglePortRam(wiring.Component):
    """32-bit words. While `select` is high, writes the bytes set in `write`, or reads if there are none.

    `read_data` is defined only in the cycle after a read.
    """

    #: As its user sees them.
    PORTS = wiring.Signature(
        {"select": Out(1), "address": Out(14), "write": Out(4), "write_data": Out(32), "read_data": In(32)}
    )

    def __init__(self, depth: int) -> None:
        if depth > 2**14:
            raise ValueError(f"a single-port RAM holds at most {2**14} words, not {depth}")
        self.depth = depth
        super().__init__(self.PORTS.flip())

    def elaborate(self, platform: object) -> Module:
        if hasattr(platform, "get_single_port_ram"):
            return platform.get_single_port_ram(self)
        m = Module()
        m.submodules.words = words = memory.Memory(shape=32, depth=self.depth, init=[])
        writer, reader = words.write_port(granularity=8), words.read_port()
        was_read = Signal()
        m.d.sync += was_read.eq(self.select & (self.write == 0))
        m.d.comb += [
            writer.addr.eq(self.address),
            writer.data.eq(self.write_data),
            writer.en.eq(self.write & self.select.replicate(4)),
            reader.addr.eq(self.address),
            # Spoilt when undefined, so that a design which relies on it fails its bench.
            self.read_data.eq(reader.data ^ (~was_read).replicate(32)),
        ]
        return m


class CarryChain(wiring.Component):
    """`result` is `a + b` or `a - b` modulo 2**bits, in a chain that synthesis keeps whole. Latency: 0."""

    def __init__(self, bits: int, *, subtract: bool) -> None:
        self.subtract = subtract
        super().__init__({"a": In(bits), "b": In(bits), "result": Out(bits)})

    def elaborate(self, platform: object) -> Module:
        if hasattr(platform, "get_carry_chain") and (hard := platform.get_carry_chain(self)) is not None:
            return hard
        m = Module()
        m.d.comb += self.result.eq(self.a - self.b if self.subtract else self.a + self.b)
        return m


class BlockRam(wiring.Component):
    """One port writes and one reads. Latency: 2 cycles from `read_address` to `read_data`.

    A word that is read while it is being written is undefined.
    """

    def __init__(self, bits: int, depth: int) -> None:
        self.depth = depth
        writing = {"write": In(1), "write_address": In(range(depth)), "write_data": In(bits)}
        super().__init__({**writing, "read_address": In(range(depth)), "read_data": Out(bits)})

    def elaborate(self, platform: object) -> Module:
        if hasattr(platform, "get_block_ram") and (hard := platform.get_block_ram(self)) is not None:
            return hard
        m = Module()
        words, output = (
            plain_memory(m, len(self.read_data), self.depth),
            Signal.like(self.read_data, reset_less=True),
        )
        writer, reader = words.write_port(), words.read_port()
        m.d.sync += output.eq(reader.data)
        m.d.comb += [
            writer.addr.eq(self.write_address),
            writer.data.eq(self.write_data),
            writer.en.eq(self.write),
            reader.addr.eq(self.read_address),
            self.read_data.eq(output),
        ]
        return m


def plain_memory(m: Module, bits: int, depth: int) -> memory.Memory:
    """A memory that is never read where it is being written, which spares Yosys the logic for that case."""
    m.submodules += (words := memory.Memory(shape=bits, depth=depth, init=[], attrs={"no_rw_check": 1}))
    return words
