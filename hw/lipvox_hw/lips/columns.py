"""Boils each column of pixels down to three numbers, and finds the run of columns that is the mouth."""

from amaranth import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from lipvox_hw.contract.lips import MAX_COLUMNS, MAX_ROWS, MIN_WIDTH
from lipvox_hw.lips.colours import PixelClass, classes
from lipvox_hw.primitives import BlockRam

Row = range(MAX_ROWS)
Column = range(MAX_COLUMNS + 1)
Edges = data.StructLayout({"top": Row, "bottom": Row, "gap": Row})

#: The most cycles from a pixel to its effect on the outline.
SCAN_CYCLES = 9

#: What the scanner knows of a picture. `edges` is that of the column at `address`, two cycles later.
Outline = wiring.Signature(
    {
        "found": Out(1),
        "left": Out(Column),
        "width": Out(Column),
        "tongue": Out(1),
        "address": In(Column),
        "edges": Out(Edges),
    }
)


def _cleared(shape: int | range = 1) -> Signal:
    """A register that `clear` sets up, and so needs no reset."""
    return Signal(shape, reset_less=True, src_loc_at=1)


class ColumnScanner(wiring.Component):
    """Takes pixels down each column, at least SCAN_CYCLES apart. `clear` starts a picture.

    `outline.found` holds only while the picture has exactly the size that `last_row` and `last_column` give.
    """

    clear: In(1)
    last_row: In(Row)
    last_column: In(Column)
    tongue_columns: In(8)
    pixels: In(classes())
    outline: Out(Outline)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.columns = columns = BlockRam(Edges.size, MAX_COLUMNS)
        m.d.comb += [columns.read_address.eq(self.outline.address), self.outline.edges.eq(columns.read_data)]

        # A pixel is judged once the one below it is known; a blank pixel closes each column.
        lip_above, row = _cleared(), _cleared(Row)
        here, below = Signal(PixelClass, reset_less=True), Signal(PixelClass, reset_less=True)
        arrived = self.pixels.valid
        at_foot, judge = Signal(), Signal()
        since_arrival, closing = Signal(3), Signal(3)
        blank, _, store = closing
        m.d.sync += [
            judge.eq(arrived | blank),
            at_foot.eq(row == self.last_row),
            since_arrival.eq(Cat(arrived, since_arrival)),
            closing.eq(Cat(since_arrival[-1] & at_foot, closing)),
        ]
        with m.If(arrived | blank):
            m.d.sync += [lip_above.eq(here.lip), here.eq(below), below.eq(self.pixels.p)]
        with m.If(blank):
            m.d.sync += below.lip.eq(0)
        kept = here.lip & (lip_above | below.lip)
        flesh = kept & here.lit

        edges = Signal(Edges, reset_less=True)
        occupied, open_rows = _cleared(), _cleared(Row)
        stages = flesh, ~flesh, flesh & here.bright, ~flesh, flesh
        tongue_stage = _cleared(len(stages))
        with m.If(judge):
            m.d.sync += row.eq(row + 1)
            m.d.sync += tongue_stage.eq(tongue_stage | Cat(1, tongue_stage) & Cat(*stages))
            with m.If(kept):
                m.d.sync += [occupied.eq(1), edges.bottom.eq(row), edges.gap.eq(open_rows)]
            with m.If(~occupied):
                m.d.sync += edges.top.eq(row)
            with m.Elif(~flesh):
                m.d.sync += open_rows.eq(open_rows + 1)
        fresh = Signal()
        m.d.sync += fresh.eq(store | self.clear)
        with m.If(fresh):
            m.d.sync += [row.eq(-1), Cat(here.lip, below.lip, occupied, open_rows, tongue_stage).eq(0)]

        column = _cleared(Column)
        m.d.comb += [columns.write.eq(store), columns.write_address.eq(column), columns.write_data.eq(edges)]
        self._follow_runs(m, column, store, occupied, tongue_stage[-1])
        return m

    def _follow_runs(self, m: Module, column: Signal, store: Signal, occupied: Signal, shown: Signal) -> None:
        outline = self.outline
        start, length, tongues = _cleared(Column), _cleared(Column), _cleared(Column)
        longest, enough, at_end, complete, overrun = (Signal() for _ in range(5))
        m.d.sync += [
            longest.eq(length == outline.width),
            enough.eq(tongues == self.tongue_columns),
            at_end.eq(column == self.last_column),
        ]
        wide = Signal()
        with m.If(outline.width == MIN_WIDTH):
            m.d.sync += wide.eq(1)
        with m.If(length == 0):
            m.d.sync += start.eq(column)
        with m.If(store):
            m.d.sync += [column.eq(column + 1), length.eq(length + 1), complete.eq(at_end)]
            with m.If(~occupied):
                m.d.sync += length.eq(0)
            with m.Elif(longest):
                m.d.sync += [outline.left.eq(start), outline.width.eq(outline.width + 1)]
            with m.If(shown):
                m.d.sync += [tongues.eq(tongues + 1), outline.tongue.eq(outline.tongue | enough)]
        with m.If(complete & self.pixels.valid):
            m.d.sync += overrun.eq(1)
        with m.If(self.clear):
            m.d.sync += Cat(
                column, length, tongues, complete, overrun, wide, outline.width, outline.tongue
            ).eq(0)
        m.d.sync += outline.found.eq(wide & complete & ~overrun)
