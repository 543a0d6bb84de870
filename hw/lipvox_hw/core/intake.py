"""Takes the bytes of images and frames apart."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from lipvox_hw.contract.layouts import CENTRE_BYTES, IMAGE_HEADER, ROW_BYTES
from lipvox_hw.contract.sizes import CoreSizes
from lipvox_hw.core.pipeline import delayed
from lipvox_hw.core.records import Load, Settings
from lipvox_hw.streams import messages

ImageHeader = data.StructLayout(IMAGE_HEADER)


def _shift_in(m: Module, register: Value, byte: Value, enable: Value) -> None:
    register = Value.cast(register)
    with m.If(enable):
        m.d.sync += register.eq(Cat(register[8:], byte))


class ImageIntake(wiring.Component):
    """Deals an image's rows out to the lanes, a byte every other cycle. Latency: 1 cycle.

    Members
    -------
    idle : a new image may begin.
    loaded : the last image ended exactly where its header said, and the lanes hold it.
    rewind : high while the header arrives.
    """

    def __init__(self, sizes: CoreSizes) -> None:
        self._sizes = sizes
        super().__init__(
            {
                "image": In(messages()),
                "idle": In(1),
                "header": Out(ImageHeader),
                "loaded": Out(1),
                "rewind": Out(1),
                "load": Out(Load),
                "row_byte": Out(sizes.lanes),
                "any_row_byte": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        image, sizes = self.image, self._sizes
        header = Signal(ImageHeader, reset_less=True)
        position = Signal(range(ROW_BYTES), reset_less=True)
        lane, row = Signal(sizes.lanes, reset_less=True), Signal(range(sizes.depth), reset_less=True)
        byte, taken = delayed(m, image.payload, "byte"), Signal()
        m.d.sync += taken.eq(image.valid & image.ready)
        row_ends = delayed(m, position == ROW_BYTES - 1, "row_ends")
        in_final_row = delayed(m, row == header.final_row[: len(row)], "in_final_row")
        # A board's link is told its sizes, but a wide core may be sent any image in another design.
        fits = delayed(m, header.final_row < sizes.depth, "fits") if sizes.cycles == 1 else 1
        with m.If(taken):
            m.d.sync += position.eq(position + 1)

        with m.FSM() as fsm:
            with m.State("waiting"):
                m.d.sync += [position.eq(-ImageHeader.size // 8), lane.eq(1), row.eq(0)]
                with m.If(image.valid & self.idle):
                    m.d.sync += self.loaded.eq(0)
                    m.next = "header"
            with m.State("header"), m.If(taken):
                with m.If(byte.last):
                    m.next = "waiting"
                with m.Elif(row_ends):
                    m.next = "rows"
            with m.State("rows"), m.If(taken):
                complete = row_ends & lane[-1] & in_final_row
                with m.If(row_ends):
                    m.d.sync += [lane.eq(lane.rotate_left(1)), row.eq(row + lane[-1])]
                with m.If(byte.last):
                    m.d.sync += self.loaded.eq(complete & fits)
                    m.next = "waiting"
                with m.Elif(complete):
                    m.next = "excess"
            with m.State("excess"), m.If(taken & byte.last):
                m.next = "waiting"

        _shift_in(m, header, byte.data, taken & fsm.ongoing("header"))
        m.d.comb += [
            image.ready.eq(~fsm.ongoing("waiting") & ~taken),
            self.header.eq(header),
            self.rewind.eq(fsm.ongoing("header")),
            self.load.data.eq(byte.data),
            self.load.position.eq(position),
            self.any_row_byte.eq(taken & fsm.ongoing("rows")),
            self.row_byte.eq(Mux(self.any_row_byte, lane, 0)),
        ]
        return m


class FrameIntake(wiring.Component):
    """Collects one frame at a time. Its symbols come first, and may arrive while the last frame drains.

    Latency: 1 cycle from a symbol's byte to `load`, and from the last byte to `waiting`.
    A message that ends within a frame still has that frame scored, so that its reply ends too.

    Members
    -------
    symbols_free, settings_free : the lanes no longer read those of the previous frame.
    waiting : a whole frame is in, until `start` pulses. `last` tells whether it ends its message.
    between : no message is partly taken.
    """

    frames: In(messages())
    tables: In(1)
    symbols_free: In(1)
    settings_free: In(1)
    start: In(1)
    load: Out(Load)
    places: Out(Settings["places"].shape)
    trailer: Out(Settings["trailer"].shape)
    waiting: Out(1)
    last: Out(1, init=1)
    between: Out(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        frames, byte = self.frames, self.frames.payload
        position = Signal(range(ROW_BYTES))
        settings = Signal(self.places.shape().size + self.trailer.shape().size, reset_less=True)
        taken = frames.valid & frames.ready
        with m.If(taken):
            m.d.sync += [position.eq(position + 1), self.last.eq(byte.last)]

        # Whether they follow symbols or not, the settings' last byte has the same position.
        end = CENTRE_BYTES + self.trailer.shape().size // 8
        with m.FSM() as fsm:
            with m.State("opening"):
                m.d.sync += position.eq(Mux(self.tables, end - len(settings) // 8, 0))
                with m.If(frames.valid & self.symbols_free):
                    m.next = "symbols"
                    with m.If(self.tables):
                        m.next = "draining"
            with m.State("symbols"), m.If(frames.valid):
                with m.If(byte.last | (position == CENTRE_BYTES - 1)):
                    m.next = "draining"
            with m.State("draining"), m.If(self.settings_free):
                m.next = "settings"
                with m.If(self.last & ~self.tables):
                    m.next = "waiting"
            with m.State("settings"), m.If(frames.valid & (byte.last | (position == end - 1))):
                m.next = "waiting"
            with m.State("waiting"), m.If(self.start):
                m.next = "opening"

        _shift_in(m, settings, self.load.data, delayed(m, frames.valid & fsm.ongoing("settings"), "setting"))
        m.d.sync += [
            self.load.data.eq(byte.data),
            self.load.position.eq(position),
            self.load.symbol.eq(frames.valid & fsm.ongoing("symbols")),
        ]
        m.d.comb += [
            frames.ready.eq(fsm.ongoing("symbols") | fsm.ongoing("settings")),
            Cat(self.places, self.trailer).eq(settings),
            self.waiting.eq(fsm.ongoing("waiting")),
            self.between.eq(fsm.ongoing("opening") & self.last),
        ]
        return m
