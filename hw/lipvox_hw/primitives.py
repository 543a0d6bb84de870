"""Blocks that some FPGAs have as hard macros. A platform offers one with a method, as for Amaranth's own."""

from amaranth import Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out


class Multiplier(wiring.Component):
    """`product` is `a * b` of `latency` cycles ago, 2 or 3. At most 16 bits each; if `signed`, just 16."""

    def __init__(self, a_bits: int, b_bits: int, *, latency: int, signed: bool = False) -> None:
        self.latency, self.signed = latency, signed
        super().__init__({"a": In(a_bits), "b": In(b_bits), "product": Out(a_bits + b_bits)})

    def elaborate(self, platform: object) -> Module:
        if hasattr(platform, "get_multiplier"):
            return platform.get_multiplier(self)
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
