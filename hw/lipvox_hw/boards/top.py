"""The whole design of a board: clock, reset, pins and LEDs around the chip."""

from typing import Any

from amaranth import ClockDomain, ClockSignal, Elaboratable, Module, ResetSignal, Signal
from amaranth.lib import cdc, io

from lipvox_hw.chip import Chip

#: iCE40 block RAM reads as zero for about 3 us after configuration.
_SETTLING_SECONDS = 15e-6


def add_clock(m: Module, board: Any) -> None:
    """Drive the `sync` domain from the PLL, and hold it in reset until that is steady."""
    m.domains.sync = ClockDomain()
    m.domains.settling = ClockDomain(reset_less=True)
    # The constraints know the clock by this signal's name.
    core_clock = Signal()
    locked = board.add_pll(m, board.request(board.default_clk, dir="-"), core_clock)
    m.d.comb += [ClockSignal().eq(core_clock), ClockSignal("settling").eq(core_clock)]

    steady, reset = Signal(), Signal(init=1)
    timer = Signal(int(_SETTLING_SECONDS * board.clock_hz).bit_length() + 1)
    m.submodules.lock = cdc.FFSynchronizer(locked, steady, o_domain="settling")
    with m.If(~steady):
        m.d.settling += timer.eq(0)
    with m.Elif(~timer[-1]):
        m.d.settling += timer.eq(timer + 1)
    m.d.settling += reset.eq(~timer[-1])
    m.d.comb += ResetSignal().eq(reset)


class Top(Elaboratable):
    def elaborate(self, board: Any) -> Module:
        m = Module()
        add_clock(m, board)
        m.submodules.chip = chip = Chip(board.sizes, clock_hz=board.clock_hz, fifo_bytes=board.fifo_bytes)
        uart = board.request("uart", dir="-")
        m.submodules.rx = rx = io.Buffer("i", uart.rx)
        m.submodules.tx = tx = io.Buffer("o", uart.tx)
        m.d.comb += [chip.rx.eq(rx.i), tx.o.eq(chip.tx)]
        for number, field in enumerate(board.leds):
            m.submodules[f"led_{number}"] = led = io.Buffer("o", board.request("led", number, dir="-"))
            m.d.comb += led.o.eq(chip.status[field])
        board.add_extras(m)
        return m
