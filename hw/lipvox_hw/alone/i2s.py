"""An I2S receiver for a MEMS microphone on the left channel, such as the INMP441, ICS-43434 or SPH0645."""

from amaranth import Cat, Module, Signal
from amaranth.lib import cdc, fifo, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from lipvox_hw.alone.numbers import I2S_CLOCKS, SAMPLE_BITS, SAMPLE_RATE

Pins = wiring.Signature({"clock": Out(1), "word": Out(1, init=1), "data": In(1)})

_WAITING_SAMPLES = 256 + 1  # in block RAM, and in its output register


def half_period(clock_hz: float) -> int:
    """Clock cycles between two edges of the microphone's clock."""
    return round(clock_hz / (2 * I2S_CLOCKS * SAMPLE_RATE))


class I2sReceiver(wiring.Component):
    """Makes the microphone's clocks, and gives the top SAMPLE_BITS of each sample.

    A bit is taken just before the clock rises: there an SPH0645 has not yet changed it, and the others have.
    Samples wait for up to 16 ms; later ones are lost.
    """

    pins: Out(Pins)
    samples: Out(stream.Signature(SAMPLE_BITS))

    def __init__(self, clock_hz: float) -> None:
        self._half_period = half_period(clock_hz)
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.waiting = waiting = fifo.SyncFIFOBuffered(width=SAMPLE_BITS, depth=_WAITING_SAMPLES)
        level, timer = Signal(), Signal(range(self._half_period))
        m.submodules.synchroniser = cdc.FFSynchronizer(self.pins.data, level)
        # Counts the clock's edges. It starts on the right channel, so that the first sample is a whole one.
        edge = Signal(range(2 * I2S_CLOCKS), init=I2S_CLOCKS)
        m.d.comb += [self.pins.clock.eq(edge[0]), self.pins.word.eq(edge[-1])]

        m.d.sync += [timer.eq(timer + 1), waiting.w_en.eq(0)]
        with m.If(timer == self._half_period - 1):
            m.d.sync += [timer.eq(0), edge.eq(edge + 1)]
            with m.If(~self.pins.clock):
                m.d.sync += waiting.w_data.eq(Cat(level, waiting.w_data))
                # The first bit comes one clock after the change of channel.
                m.d.sync += waiting.w_en.eq(edge[1:] == SAMPLE_BITS)
        connect(m, waiting.r_stream, flipped(self.samples))
        return m
