"""The ULX3S, with an ECP5 85F."""

from amaranth import Module
from amaranth.lib import io
from amaranth_boards.ulx3s import ULX3S_85F_Platform

from lipvox_hw.boards.board import Cell
from lipvox_hw.boards.ecp5 import Ecp5Board
from lipvox_hw.boards.floorplan import pinned_sites
from lipvox_hw.contract.sizes import ULX3S
from lipvox_hw.usb import FT231X


class Ulx3s(Ecp5Board, ULX3S_85F_Platform):
    sizes = ULX3S
    fifo_bytes = 8192
    loader_name = "ulx3s"
    usb_id = FT231X
    windows_loader = "fujprog -j flash"
    seeds = (1, 2)
    leds = ("fault", "busy", "loaded", "greeted")

    def finish_netlist(self, cells: dict[str, Cell]) -> None:
        super().finish_netlist(cells)
        for name, site in pinned_sites((name, cell["type"]) for name, cell in cells.items()).items():
            cells[name]["attributes"]["BEL"] = site

    def add_extras(self, m: Module) -> None:
        # Left floating, the ESP32's GPIO0 can reboot the board. It is on L2 before revision 3.1.6 and on F1
        # from then on. Before, F1 enables the ESP32 and is pulled up anyway; after, L2 is a spare GPIO.
        esp32 = self.request("esp32", dir="-")
        for name in "gpio0", "en":
            m.submodules[f"esp32_{name}"] = pin = io.Buffer("o", getattr(esp32, name))
            m.d.comb += pin.o.eq(1)
