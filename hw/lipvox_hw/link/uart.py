"""A UART of 8 data bits, no parity and one stop bit, for any clock of at least 16 times the baud rate."""

from itertools import count

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import cdc, stream, wiring
from amaranth.lib.wiring import In, Out

from lipvox_hw.contract.protocol import MIN_CLOCKS_PER_BIT

#: How far the baud rate may be from the one asked for.
RATE_ERROR = 0.001
_ANY_RATE_BITS = 16  # enough for 390 clocks a bit


def phase_step(clock_hz: float, baud: int, *, any_rate: bool) -> Const:
    """The step of an accumulator that overflows once a bit. It is as wide as that accumulator.

    The accumulator is the smallest that will do, or with `any_rate` one that suits every clock.
    """
    steps = ((width, 2**width * baud / clock_hz) for width in count(_ANY_RATE_BITS if any_rate else 1))
    return next(Const(round(it), width) for width, it in steps if abs(round(it) / it - 1) <= RATE_ERROR)


class _Rate:
    def __init__(self, clock_hz: float, baud: int) -> None:
        if clock_hz < MIN_CLOCKS_PER_BIT * baud:
            raise ValueError(f"clock must be at least {MIN_CLOCKS_PER_BIT * baud} Hz, not {clock_hz}")
        self._clock_hz, self._baud = clock_hz, baud

    def step(self, m: Module, platform: object) -> Value:
        """A platform with `get_phase_step` hides it from synthesis, so that it can change after routing."""
        step = phase_step(self._clock_hz, self._baud, any_rate=hasattr(platform, "get_phase_step"))
        return platform.get_phase_step(m, step) if hasattr(platform, "get_phase_step") else step


class UartReceiver(wiring.Component):
    """Samples each bit in its middle. A byte without a stop bit is dropped, and so is a break.

    Members
    -------
    line: the pin, in any clock domain.
    o: the line cannot wait, so each byte has to be taken within one bit time.
    """

    line: In(1, init=1)
    o: Out(stream.Signature(8))

    def __init__(self, clock_hz: float, baud: int) -> None:
        self._rate = _Rate(clock_hz, baud)
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        step = self._rate.step(m, platform)
        level, earlier = Signal(), Signal(3)
        m.submodules.synchroniser = cdc.FFSynchronizer(self.line, level, init=1)
        m.d.sync += earlier.eq(Cat(level, earlier))
        sample = earlier[-1]  # as late as `middle` is

        receiving, was_late, middle = Signal(), Signal(), Signal()
        phase, bit = Signal(len(step)), Signal(range(10))
        m.d.sync += [was_late.eq(phase[-1]), middle.eq(phase[-1] & ~was_late)]
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(~receiving):
            m.d.sync += [phase.eq(0), bit.eq(0), receiving.eq(earlier[0] & ~level)]
        with m.Else():
            m.d.sync += phase.eq(phase + step)
            with m.If(middle):
                m.d.sync += bit.eq(bit + 1)
                with m.If(bit == 9):
                    m.d.sync += [self.o.valid.eq(sample), receiving.eq(0)]
                with m.Else():
                    m.d.sync += self.o.payload.eq(Cat(self.o.payload[1:], sample))
                with m.If((bit == 0) & sample):  # a glitch, not a start bit
                    m.d.sync += receiving.eq(0)
        return m


class UartSender(wiring.Component):
    """Sends the bytes of `i` back to back on `line`."""

    i: In(stream.Signature(8))
    line: Out(1, init=1)

    def __init__(self, clock_hz: float, baud: int) -> None:
        self._rate = _Rate(clock_hz, baud)
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        step = self._rate.step(m, platform)
        phase, edge = Signal(len(step)), Signal()
        m.d.sync += Cat(phase, edge).eq(phase + step)

        bits = Signal(10)  # start, data and stop; zeros follow them in
        empty = Signal()
        m.d.sync += [empty.eq(bits == 0), self.i.ready.eq(0)]
        with m.If(edge):
            m.d.sync += [self.line.eq(bits[0] | empty), bits.eq(bits[1:])]
            m.d.sync += self.i.ready.eq(bits[1:] == 0)
        with m.Elif(self.i.ready & self.i.valid):
            m.d.sync += bits.eq(Cat(0, self.i.payload, 1))
        return m
