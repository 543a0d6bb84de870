"""The iCEBreaker as a board alone: a microphone on PMOD1A, and the command's index on PMOD1B."""

from amaranth import Elaboratable, Module
from amaranth.build import Attrs, Pins, Resource, Subsignal
from amaranth.lib import io

from lipvox_hw.alone.chip import AloneChip
from lipvox_hw.alone.numbers import CLOCK_HZ, SIZES
from lipvox_hw.boards.icebreaker import Icebreaker
from lipvox_hw.boards.top import add_clock

_PMOD1A, _PMOD1B = ("pmod", 0), ("pmod", 1)
_OUTPUTS = {"clock": "1", "word": "2", "line": "7", "strobe": "8", "awake": "9"}
_ALONE = Resource(
    "alone",
    0,
    *(Subsignal(name, Pins(pin, dir="o", conn=_PMOD1A)) for name, pin in _OUTPUTS.items()),
    # Pulled up, so that a missing microphone is silence rather than noise.
    Subsignal("data", Pins("3", dir="i", conn=_PMOD1A), Attrs(PULLUP=1)),
    Subsignal("index", Pins("1 2 3 4 7 8 9 10", dir="o", conn=_PMOD1B)),
    Attrs(IO_STANDARD="SB_LVCMOS"),
)


class IcebreakerAlone(Icebreaker):
    sizes = SIZES
    placing = ""  # at half the clock the placer needs no urging, and is quicker without
    variant = "-alone"
    slowest_mhz = CLOCK_HZ / 1e6

    def __init__(self) -> None:
        super().__init__(self.slowest_mhz)
        self.add_resources([_ALONE])

    def top(self) -> Elaboratable:
        return _Top()


class _Top(Elaboratable):
    def elaborate(self, board: IcebreakerAlone) -> Module:
        m = Module()
        add_clock(m, board)
        m.submodules.chip = chip = AloneChip(board.clock_hz)
        pmod, flash, uart, red, green = (
            board.request(name, dir="-") for name in ("alone", "spi_flash_1x", "uart", "led_r", "led_g")
        )
        inputs = [(pmod.data, chip.microphone.data), (flash.cipo, chip.flash.cipo), (uart.rx, chip.rx)]
        outputs = [
            (pmod.clock, chip.microphone.clock),
            (pmod.word, chip.microphone.word),
            (pmod.line, chip.line),
            (pmod.strobe, chip.switches.strobe),
            (pmod.awake, chip.switches.awake),
            (pmod.index, chip.index),
            (flash.cs, chip.flash.select),
            (flash.clk, chip.flash.clock),
            (flash.copi, chip.flash.copi),
            (flash.wp, 0),
            (flash.hold, 0),
            (uart.tx, chip.tx),
            (red, chip.switches.red),
            (green, chip.switches.green),
        ]
        for port, signal in inputs:
            m.submodules += (buffer := io.Buffer("i", port))
            m.d.comb += signal.eq(buffer.i)
        for port, value in outputs:
            m.submodules += (buffer := io.Buffer("o", port))
            m.d.comb += buffer.o.eq(value)
        return m
