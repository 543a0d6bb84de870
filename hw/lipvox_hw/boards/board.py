"""What the build needs to know of a board, beyond its platform in amaranth-boards."""

import re
from abc import ABC, abstractmethod
from importlib import resources
from pathlib import Path
from typing import Any, ClassVar

from amaranth import Elaboratable, Module, Value

from lipvox_hw.boards.top import Top
from lipvox_hw.contract.protocol import BAUD, MIN_CLOCKS_PER_BIT
from lipvox_hw.contract.sizes import CoreSizes
from lipvox_hw.errors import LipvoxError
from lipvox_hw.usb import FT2232H

Cell = dict[str, Any]  #: as in Yosys's JSON


class Board(ABC):
    """Mixed into a platform. An FPGA family fills in the tools and the PLL, a board the rest."""

    synthesis: ClassVar[str]  #: Yosys commands that leave a flat netlist of `top`
    router: ClassVar[str]
    placing: ClassVar[str]  #: the router's options for this family
    packer: ClassVar[str]
    constraint_suffix: ClassVar[str]
    constraint_option: ClassVar[str]  #: the option by which the platform takes more constraints
    bitstream_suffix: ClassVar[str]
    resource_names: ClassVar[dict[str, str]]  #: the router's cell types worth reporting

    sizes: ClassVar[CoreSizes]
    fifo_bytes: ClassVar[int]
    loader_name: ClassVar[str]  #: the board's name in openFPGALoader
    usb_id: ClassVar[tuple[int, int]] = FT2232H  #: its bridge's vendor and product
    loader_heeds_serial: ClassVar[bool] = True  #: openFPGALoader does for JTAG, but not for SPI
    windows_loader: ClassVar[str | None] = None  #: the command that Windows needs in place of openFPGALoader
    seeds: ClassVar[tuple[int, ...]]  #: placements to try, until one meets timing
    tunable: ClassVar[bool] = False  #: whether `retune` can change the clock of a routed design
    variant: ClassVar[str] = ""  #: ends the name of its build's folder
    slowest_mhz: ClassVar[float] = MIN_CLOCKS_PER_BIT * BAUD / 1e6
    leds: ClassVar[tuple[str, ...]]  #: which field of the link's status each LED shows

    def __init__(self, clock_mhz: float | None = None) -> None:
        super().__init__()
        self.set_clock(clock_mhz)

    def set_clock(self, clock_mhz: float | None) -> None:
        """Choose the PLL's highest frequency up to this one, or else up to that in the clock constraints."""
        constraints = self.constraints("clock")
        usual = re.search(r"^[^#\n]*\s([\d.]+)(?: MHZ;)?$", constraints, re.MULTILINE)
        assert usual, "the clock constraints name no frequency"
        wanted_hz = 1e6 * (float(usual[1]) if clock_mhz is None else clock_mhz)
        self.clock_hz = max((hz for hz in self.pll_settings() if hz <= wanted_hz + 1), default=0)
        if self.clock_hz < 1e6 * self.slowest_mhz:
            raise LipvoxError(
                f"a clock of {wanted_hz / 1e6:g} MHz is too slow for the link: "
                f"choose {self.slowest_mhz:g} MHz or more"
            )
        before, after = constraints[: usual.start(1)], constraints[usual.end(1) :]
        self.clock_constraints = f"{before}{self.clock_hz / 1e6:g}{after}"

    def top(self) -> Elaboratable:
        return Top()

    def constraints(self, kind: str) -> str:
        name = f"{self.sizes.name}_{kind}{self.constraint_suffix}"
        return (resources.files("lipvox_constraints") / name).read_text(encoding="utf-8")

    @abstractmethod
    def pll_settings(self) -> dict[float, dict[str, int]]:
        """For each frequency that the PLL can make from the board's oscillator, its parameters."""

    @abstractmethod
    def add_pll(self, m: Module, pad: Any, clock: Value) -> Value:
        """Drive `clock` at `clock_hz` from the oscillator's pad, and return the lock signal."""

    @abstractmethod
    def router_runs(self, placing: list[str]) -> list[list[str]]:
        """The arguments of each run that leads from top.json to top.routed. `placing` starts the first."""

    @abstractmethod
    def pack_arguments(self, bitstream: str) -> list[str]:
        """From top.routed to the bitstream."""

    def retune(self, folder: Path) -> list[str]:
        """Put `clock_hz` into the routed design. Returns the router's arguments to write top.routed anew."""
        raise NotImplementedError

    def finish_netlist(self, cells: dict[str, Cell]) -> None:  # noqa: B027
        """Change the synthesised design's cells before they are placed."""

    def highest_mhz(self, reported_mhz: float, folder: Path) -> float:
        """The clock that the design routed in `folder` allows, if the router's figure needs correcting."""
        return reported_mhz

    def add_extras(self, m: Module) -> None:  # noqa: B027
        """Drive whatever else this board needs driven."""
