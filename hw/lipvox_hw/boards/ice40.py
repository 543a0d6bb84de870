"""The iCE40 UltraPlus family: its PLL, SPRAM and multipliers, and the IceStorm tools."""

from pathlib import Path
from typing import Any, ClassVar

from amaranth import Cat, ClockSignal, Const, Instance, Module, Signal, Value
from amaranth.vendor import LatticeICE40Platform

from lipvox_hw.boards.board import Board
from lipvox_hw.boards.sdf import longest_path_ns
from lipvox_hw.primitives import Multiplier, SinglePortRam

#: From the clock to a multiplier's registered output, in IceStorm's timings. nextpnr reckons with 0.1.
MAC_OUTPUT_NS = 1.92
_MAC_UNUSED_INPUTS = (
    "AHOLD BHOLD CHOLD DHOLD IRSTTOP IRSTBOT ORSTTOP ORSTBOT OLOADTOP OLOADBOT "
    "ADDSUBTOP ADDSUBBOT OHOLDTOP OHOLDBOT CI"
)


class UltraPlusBoard(Board, LatticeICE40Platform):
    synthesis = (
        # Without -dsp: its inference has turned a multiplier with two registers behind it into constant 0.
        "synth_ice40 -device u -top top -run :map_ffs; "
        # Eight cells share an enable and a reset, so those of fewer registers become logic.
        "dfflegalize -cell $_DFF_?_ 0 -cell $_DFFE_?P_ 0 -cell $_SDFF_?P?_ 0 -cell $_SDFFCE_?P?P_ 0 "
        "-mince 8 -minsrst 8; synth_ice40 -device u -top top -run map_ffs:"
    )
    placing = "--placer-heap-timingweight 25 --placer-heap-critexp 4 --placer-heap-alpha 0.05"
    router, packer = "nextpnr-ice40", "icepack"
    constraint_suffix, bitstream_suffix = ".pcf", ".bin"
    constraint_option = "add_constraints"
    loader_heeds_serial = False
    resource_names: ClassVar = {
        "ICESTORM_LC": "logic cells",
        "ICESTORM_RAM": "block RAMs",
        "ICESTORM_SPRAM": "SPRAMs",
        "ICESTORM_DSP": "multipliers",
    }

    def pll_settings(self) -> dict[float, dict[str, int]]:
        reference = self.default_clk_frequency
        filter_range = 1 + sum(reference >= mhz * 1e6 for mhz in (17, 26, 44, 66, 101))
        return {
            vco / 2**divq: {"DIVR": 0, "DIVF": divf, "DIVQ": divq, "FILTER_RANGE": filter_range}
            for divf in range(128)
            for divq in range(1, 7)
            if 533e6 <= (vco := reference * (divf + 1)) <= 1066e6 and 16e6 <= vco / 2**divq <= 275e6
        }

    def add_pll(self, m: Module, pad: Any, clock: Value) -> Value:
        locked, widths = Signal(), {"DIVR": 4, "DIVF": 7, "DIVQ": 3, "FILTER_RANGE": 3}
        settings = self.pll_settings()[self.clock_hz]
        # The _PAD variant, because the oscillator is on the PLL's own pin.
        m.submodules.pll = Instance(
            "SB_PLL40_PAD",
            p_FEEDBACK_PATH="SIMPLE",
            **{f"p_{name}": Const(value, widths[name]) for name, value in settings.items()},
            i_PACKAGEPIN=pad.io,
            i_RESETB=1,
            i_BYPASS=0,
            o_PLLOUTGLOBAL=clock,
            o_LOCK=locked,
        )
        return locked

    def router_runs(self, placing: list[str]) -> list[list[str]]:
        device = f"--{self.device.removeprefix('iCE40').lower()}"
        files = ["--pcf", "top.pcf", "--asc", "top.routed", "--sdf", "top.sdf"]
        return [[*placing, device, "--package", self.package.lower(), *files]]

    def highest_mhz(self, reported_mhz: float, folder: Path) -> float:
        onward_ns = longest_path_ns((folder / "top.sdf").read_text(encoding="utf-8"), "ICESTORM_DSP")
        return min(reported_mhz, 1000 / (MAC_OUTPUT_NS + onward_ns))

    def pack_arguments(self, bitstream: str) -> list[str]:
        return ["top.routed", bitstream]

    def get_single_port_ram(self, ram: SinglePortRam) -> Module:
        m = Module()
        for half in range(2):
            low, high = ram.write.word_select(half, 2)
            m.submodules[f"half_{half}"] = Instance(
                "SB_SPRAM256KA",
                i_CLOCK=ClockSignal(),
                i_CHIPSELECT=ram.select,
                i_ADDRESS=ram.address,
                i_WREN=low | high,
                i_MASKWREN=Cat(low, low, high, high),
                i_DATAIN=ram.write_data.word_select(half, 16),
                i_STANDBY=0,
                i_SLEEP=0,
                i_POWEROFF=1,  # active low
                o_DATAOUT=ram.read_data.word_select(half, 16),
            )
        return m

    def get_multiplier(self, multiplier: Multiplier) -> Module:
        m = Module()
        a, b, product = Signal(16), Signal(16), Signal(32)
        m.d.comb += [a.eq(multiplier.a), b.eq(multiplier.b), multiplier.product.eq(product)]
        # Registered on both sides within the block, so that every path the router times is a whole one.
        # Without the registers in its middle, the data sheet allows it only 50 MHz.
        middle = "p_TOP_8x8_MULT_REG", "p_BOT_8x8_MULT_REG", "p_PIPELINE_16x16_MULT_REG1"
        m.submodules.mac = Instance(
            "SB_MAC16",
            **dict.fromkeys(("p_A_REG", "p_B_REG", "p_PIPELINE_16x16_MULT_REG2"), Const(1, 1)),
            **dict.fromkeys(middle, Const(multiplier.latency - 2, 1)),
            **dict.fromkeys(("p_A_SIGNED", "p_B_SIGNED") * multiplier.signed, Const(1, 1)),
            **dict.fromkeys(("p_TOPOUTPUT_SELECT", "p_BOTOUTPUT_SELECT"), Const(3, 2)),
            **dict.fromkeys(("i_C", "i_D"), Const(0, 16)),
            **{f"i_{name}": Const(0, 1) for name in _MAC_UNUSED_INPUTS.split()},
            i_CLK=ClockSignal(),
            i_CE=1,
            i_A=a,
            i_B=b,
            o_O=product,
        )
        return m
