"""Samples the outline and sends the reading."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from lipvox_hw.contract.lips import SAMPLE_COLUMNS, STEPS
from lipvox_hw.lips.columns import Column, Outline, Row
from lipvox_hw.lips.symbol import SymbolCoder
from lipvox_hw.streams import messages

FRACTION = exact_log2(STEPS)


def _add_median(m: Module, value: Value) -> Signal:
    """The median of the values in three successive cycles, three cycles after the last of them."""
    newest, middle, oldest, leaving, median = (Signal(Row, reset_less=True) for _ in range(5))
    rose, rose_before, rose_overall = (Signal(reset_less=True) for _ in range(3))
    m.d.sync += [
        Cat(newest, middle, oldest, leaving).eq(Cat(value, newest, middle, oldest)),
        rose.eq(newest > middle),
        rose_before.eq(rose),
        rose_overall.eq(newest > oldest),
        # The three have moved one place along since they were compared.
        median.eq(Mux(rose == rose_before, oldest, Mux(rose_overall == rose, leaving, middle))),
    ]
    return median


class ContourReporter(wiring.Component):
    """Sends one reading for each pulse of `start`. The inputs must hold until `sent` pulses.

    `whole` says that the picture's message ended on a pixel's last byte.
    """

    start: In(1)
    whole: In(1)
    minimum: In(8)
    outline: In(Outline)
    readings: Out(messages())
    sent: Out(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        outline, readings = self.outline, self.readings
        m.submodules.coder = coder = SymbolCoder()

        place = Signal(
            FRACTION + len(outline.left), reset_less=True
        )  # the sample's first column, with a fraction
        stride = Signal(Column)
        sample = Signal(range(STEPS + 1), reset_less=True)
        field = Signal(3, init=1)  # one-hot: top, bottom, gap
        is_top, _, is_gap = field
        inner, final = Signal(), Signal()
        height, gap = coder.height, Signal(8, reset_less=True)
        m.d.comb += [coder.width.eq(outline.width), coder.tongue.eq(outline.tongue)]
        m.d.comb += coder.minimum.eq(self.minimum)
        m.d.sync += [stride.eq(outline.width - SAMPLE_COLUMNS), outline.address.eq(outline.address + 1)]
        m.d.sync += [inner.eq((sample != 0) & (sample != STEPS)), final.eq(sample == STEPS)]

        edges = outline.edges
        median = _add_median(m, Mux(is_top, edges.top, Mux(is_gap, edges.gap, edges.bottom)))

        # The steps are one-hot, as decoding a state number would cost the clock rate.
        def after(step: Value, cycles: int = 1) -> Value:
            delayed = Signal(cycles)
            m.d.sync += delayed.eq(Cat(step, delayed))
            return delayed[-1]

        def send(step: Value, byte: Value | int) -> Value:
            """Offer a byte at `step`. Returns the step after it has been taken."""
            waiting = Signal()
            m.d.sync += waiting.eq(step | waiting & readings.valid)
            offers.append((step, byte))
            return after(waiting & ~readings.valid)

        offers: list[tuple[Value, Value | int]] = []
        next_sample, next_field = Signal(), Signal()
        found = outline.found & self.whole

        with m.If(self.start):
            # Adding ~top takes away one more than top, and each height counts both its end rows.
            m.d.sync += [height.eq(2 * (STEPS - 1)), gap.eq(0), sample.eq(0)]
            m.d.sync += place.eq(outline.left << FRACTION | STEPS // 2)
        column_sent = send(next_sample, place[FRACTION:])

        with m.If(next_field):
            m.d.sync += outline.address.eq(place[FRACTION:])
        sorted_ = after(next_field, SAMPLE_COLUMNS + 5)
        counted = after(sorted_ & inner)
        addend = Signal(8, reset_less=True)
        m.d.sync += addend.eq(median ^ is_top.replicate(8))
        with m.If(counted & is_gap):
            m.d.sync += gap.eq(gap + addend)
        with m.If(counted & ~is_gap):
            m.d.sync += height.eq(height + addend)
        edge_sent = send(sorted_ & ~is_gap, median)
        sample_done = after(sorted_ & is_gap)
        with m.If(edge_sent | sample_done):
            m.d.sync += field.eq(field.rotate_left(1))
        with m.If(sample_done):
            m.d.sync += [sample.eq(sample + 1), place.eq(place + stride)]
        m.d.sync += next_field.eq(column_sent | edge_sent)
        m.d.sync += next_sample.eq(self.start & found | sample_done & ~final)

        width_sent = send(after(sample_done & final), outline.width)
        gap_sent = send(send(width_sent, height), gap)
        coded = after(coder.run & coder.done)
        m.d.sync += coder.run.eq(gap_sent | coder.run & ~coder.done)
        missed = after(self.start & ~found)
        m.d.comb += self.sent.eq(send(coded | missed, Mux(missed, 0, coder.symbol)))

        with m.If(~readings.valid):
            byte: Value | int = 0
            for step, offered in offers:
                byte |= Mux(step, offered, 0)
            m.d.sync += [readings.p.data.eq(byte), readings.p.last.eq(coded | missed)]
            m.d.sync += readings.valid.eq(Cat(step for step, _ in offers).any())
        with m.Elif(readings.ready):
            m.d.sync += readings.valid.eq(0)
        return m
