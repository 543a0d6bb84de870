"""Flashing a board, and asking it afterwards who it is."""

import time
from collections.abc import Callable
from pathlib import Path

from lipvox.scorer.opening import open_board
from lipvox_hw.boards.board import Board
from lipvox_hw.boards.flash import Bridge, bridges, flash
from lipvox_hw.boards.known import board_named
from lipvox_hw.errors import LipvoxError

_START_SECONDS = 10  # for the FPGA to load its flash, and for the loader to give the serial port back


def flash_and_confirm(name: str, output: Path, port: str | None = None) -> str:
    """Returns the port on which the board answered as the gateware that was written."""
    board = board_named(name)

    def check(port: str) -> None:
        with open_board(port) as scorer:
            if scorer.sizes != board.sizes:
                raise LipvoxError("it runs other gateware")

    return confirmed(board, flash(name, output, port=port), check)


def confirmed(board: Board, written: Bridge, check: Callable[[str], None]) -> str:
    """The port of a board that was just flashed, once `check` finds no fault with it."""
    deadline = time.monotonic() + _START_SECONDS
    while True:
        # The port may come back under another name.
        ports = [bridge.port for bridge in bridges(board) if bridge.serial_number == written.serial_number]
        try:
            if len(ports) != 1:
                raise LipvoxError("its serial port is gone")
            check(ports[0])
            return ports[0]
        except LipvoxError as error:
            if time.monotonic() > deadline:
                raise LipvoxError(
                    f"the {board.sizes.name} does not answer as it should after flashing: {error}"
                ) from error
        time.sleep(0.5)
