"""The ECP5 family: its PLL and the Trellis tools."""

import json
from pathlib import Path
from typing import Any, ClassVar

from amaranth import Const, Instance, Module, Signal, Value
from amaranth.lib import io
from amaranth.vendor import LatticeECP5Platform

from lipvox_hw.boards.board import Board, Cell
from lipvox_hw.boards.ecp5_primitives import Ecp5Primitives
from lipvox_hw.contract.protocol import BAUD
from lipvox_hw.core.copies import LANE_MODULE, LaneCopies, lane_rtlil
from lipvox_hw.core.core import RELAY
from lipvox_hw.core.lane import Lane
from lipvox_hw.link.uart import phase_step

_LANE_FILE = "lane.il"
_STEP_BIT = "phase_step_bit"  #: marks each LUT that holds a bit of the UART's rate


class Ecp5Board(Board, Ecp5Primitives, LaneCopies, LatticeECP5Platform):
    synthesis = (
        # The lip unit's thresholds are quicker in LUTs than in block RAM without its output register.
        'setattr -set ram_style "distributed" a:ram_style; '
        f"setattr -set keep 1 w:{RELAY} w:{RELAY}$* %u %a %ci1 t:$dff %i; "
        f"setattr -mod -set keep_hierarchy 1 {LANE_MODULE}; synth_ecp5 -top top; "
        "setattr -mod -unset keep_hierarchy; flatten; opt_clean"
    )
    placing = "--placer-heap-timingweight 30"  # for an ECP5, nextpnr ignores `critexp` and `beta`
    tunable = True
    router, packer = "nextpnr-ecp5", "ecppack"
    constraint_suffix, bitstream_suffix = ".lpf", ".bit"
    constraint_option = "add_preferences"
    resource_names: ClassVar = {
        "TRELLIS_COMB": "LUTs",
        "TRELLIS_FF": "flip-flops",
        "DP16KD": "block RAMs",
        "MULT18X18D": "multipliers",
    }

    def pll_settings(self) -> dict[float, dict[str, int]]:
        # CLKOP repeats the reference and closes the loop, which leaves CLKOS free to divide the VCO.
        reference = self.default_clk_frequency
        return {
            vco / divider: {
                "CLKOP_DIV": factor,
                "CLKOS_DIV": divider,
                "CLKOP_CPHASE": factor - 1,
                "CLKOS_CPHASE": divider - 1,
            }
            for factor in range(1, 129)
            for divider in range(2, 129)
            if 400e6 < (vco := reference * factor) < 800e6
        }

    def add_pll(self, m: Module, pad: Any, clock: Value) -> Value:
        m.submodules.oscillator = oscillator = io.Buffer("i", pad)
        locked, feedback, settings = Signal(), Signal(), self.pll_settings()[self.clock_hz]
        idle = "RST STDBY PHASESEL0 PHASESEL1 PLLWAKESYNC ENCLKOP ENCLKOS"
        m.submodules.pll = Instance(
            "EHXPLLL",
            a_ICP_CURRENT="12",
            a_LPF_RESISTOR="8",
            a_MFG_ENABLE_FILTEROPAMP="1",
            a_MFG_GMCREF_SEL="2",
            p_FEEDBK_PATH="CLKOP",
            p_CLKI_DIV=1,
            p_CLKFB_DIV=1,
            p_CLKOP_ENABLE="ENABLED",
            p_CLKOS_ENABLE="ENABLED",
            **{f"p_{name}": value for name, value in settings.items()},
            **{f"i_{name}": 0 for name in idle.split()},
            **{f"i_PHASE{name}": 1 for name in ("DIR", "STEP", "LOADREG")},
            i_CLKI=oscillator.i,
            i_CLKFB=feedback,
            o_CLKOP=feedback,
            o_CLKOS=clock,
            o_LOCK=locked,
        )
        return locked

    def get_phase_step(self, m: Module, step: Const) -> Value:
        """Each bit comes from a LUT of its own, so that nothing but their contents depends on the clock."""
        bits, unused = Signal(len(step)), dict.fromkeys(("i_A", "i_B", "i_C", "i_D"), Const(0))
        for at, bit in enumerate(bits):
            table = Const(0xFFFF * (step.value >> at & 1), 16)
            m.submodules += Instance(
                "LUT4", a_keep=1, **{f"a_{_STEP_BIT}": at}, p_INIT=table, **unused, o_Z=bit
            )
        return bits

    def router_runs(self, placing: list[str]) -> list[list[str]]:
        """Placing takes so long that its result is kept, for trying other options of the router."""
        # A saved design's settings override the command line, so the router's are given here.
        routing = ["--router", "router2", "--freq", str(self.clock_hz / 1e6)]
        return [
            [*placing, *self._chip(), *routing, "--lpf", "top.lpf", "--no-route", "--write", "placed.json"],
            [*self._resuming("placed.json"), "--write", "routed.json"],
        ]

    def retune(self, folder: Path) -> list[str]:
        path, step = folder / "routed.json", phase_step(self.clock_hz, BAUD, any_rate=True).value
        design = json.loads(path.read_bytes())
        for cell in design["modules"]["top"]["cells"].values():
            if cell["type"] == "EHXPLLL":
                settings = self.pll_settings()[self.clock_hz]
                cell["parameters"] |= {name: f"{value:032b}" for name, value in settings.items()}
            elif _STEP_BIT in cell["attributes"]:
                cell["parameters"]["INITVAL"] = 16 * str(step >> int(cell["attributes"][_STEP_BIT], 2) & 1)
        path.write_text(json.dumps(design), encoding="utf-8")
        return [*self._resuming(path.name), "--no-route"]

    def _chip(self) -> list[str]:
        package = self._nextpnr_package_options[self.package].upper()
        return [self._nextpnr_device_options[self.device], "--package", package, "--speed", self.speed]

    def _resuming(self, design: str) -> list[str]:
        return [*self._chip(), "--json", design, "--no-pack", "--no-place", "--textcfg", "top.routed"]

    def pack_arguments(self, bitstream: str) -> list[str]:
        return ["--compress", "--input", "top.routed", "--bit", bitstream]

    def finish_netlist(self, cells: dict[str, Cell]) -> None:
        # nextpnr spends two LUTs on bringing out a chain's last carry, even if nothing reads it.
        read = {
            bit
            for cell in cells.values()
            for port, bits in cell["connections"].items()
            if cell["port_directions"][port] != "output"
            for bit in bits
        }
        for cell in cells.values():
            if cell["type"] == "CCU2C" and read.isdisjoint(cell["connections"].get("COUT", [])):
                cell["connections"]["COUT"] = ["x"]

    def get_lane(self, lane: Lane) -> Module:
        if _LANE_FILE not in self.extra_files:
            self.add_file(_LANE_FILE, lane_rtlil(lane.sizes, Ecp5Primitives()))
        return super().get_lane(lane)
