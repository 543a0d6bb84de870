"""Writes a bitstream to the flash of one board, and of no other device that is plugged in."""

import os
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from lipvox_hw.boards.board import Board
from lipvox_hw.boards.build import bitstream_path
from lipvox_hw.boards.known import board_named
from lipvox_hw.errors import LipvoxError
from lipvox_hw.usb import is_uart

_LOADER = "openFPGALoader"


class Bridge(NamedTuple):
    """A USB chip of the kind that a board has. Many other devices have the same."""

    port: str  #: its UART
    serial_number: str
    product: str


def flash(name: str, output: Path, *, port: str | None = None, alone: bool = False) -> Bridge:
    """Write the bitstream that `build` left in `output`, and return the bridge that it went through.

    `port` names the board's serial port, for when USB does not tell which device it is.
    """
    board = board_named(name, alone=alone)
    bitstream = bitstream_path(board, output)
    if not bitstream.is_file():
        raise LipvoxError(f"there is no {bitstream}: run `lipvox build {name}{' --alone' * alone}` first")
    return write_flash(board, bitstream, port)


def write_flash(board: Board, file: Path, port: str | None, address: int = 0) -> Bridge:
    name = board.sizes.name
    if sys.platform == "win32" and board.windows_loader:
        raise LipvoxError(
            f"on Windows {_LOADER} needs a driver that removes the {name}'s COM port: "
            f"run `{board.windows_loader} {file}` instead"
        )
    loader = shutil.which(_LOADER)
    if loader is None:
        raise LipvoxError(f"{_LOADER} is not on the PATH: install your system's package `openfpgaloader`")
    bridge = _chosen_bridge(board, port)
    options = ["--board", board.loader_name, "--write-flash", "--verify"]
    options += ["--offset", str(address)] if address else []
    options += ["--ftdi-serial", bridge.serial_number] if bridge.serial_number else []
    done = subprocess.run(
        [loader, *options, file.absolute()],
        stdout=sys.__stderr__,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    # After a failed write to an iCE40's flash the loader prints an error, but exits with 0.
    if done.returncode or "fail" in done.stderr.lower():
        raise LipvoxError(
            f"{_LOADER} failed ({' '.join(done.stderr.split()) or f'status {done.returncode}'}): "
            f"check that you may use the {name}'s USB device, and that no program has its port open"
        )
    return bridge


def bridges(board: Board) -> list[Bridge]:
    """Every bridge of the board's kind that is plugged in. None is opened."""
    channels: dict[tuple[str, str], list[ListPortInfo]] = defaultdict(list)
    for port in list_ports.comports():
        if (port.vid, port.pid) == board.usb_id:
            # Windows adds the channel's letter to the serial number.
            number = (port.serial_number or "")[: -1 if sys.platform == "win32" else None]
            channels[number, (port.location or "").partition(":")[0]].append(port)
    uarts = {chip: max(ports, key=is_uart) for chip, ports in channels.items()}
    return [Bridge(port.device, number, port.product or "") for (number, _), port in uarts.items()]


def _chosen_bridge(board: Board, port: str | None) -> Bridge:
    name, found = board.sizes.name, bridges(board)
    if port is None:
        chosen = [bridge for bridge in found if name.partition("_")[0] in bridge.product.lower()]
    else:
        chosen = [bridge for bridge in found if os.path.realpath(bridge.port) == os.path.realpath(port)]
    ports = ", ".join(bridge.port for bridge in found)
    if not found:
        raise LipvoxError(f"no {name} is on USB: plug it in")
    if len(chosen) != 1:
        raise LipvoxError(f"cannot tell which USB device is the {name}: name its port ({ports}) with --port")
    [bridge] = chosen
    namesakes = [other for other in found if other.serial_number == bridge.serial_number]
    if len(found) > 1 and not (board.loader_heeds_serial and bridge.serial_number and namesakes == chosen):
        raise LipvoxError(f"{_LOADER} could write to any of {ports}: unplug all but {bridge.port}")
    return bridge
