"""The compiled gateware of a board alone, with a simulated microphone, flash and host on its pins."""

import ctypes
import weakref
from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path

import numpy as np

from lipvox_hw.alone.flash_model import FLASH_ADDRESS
from lipvox_hw.alone.numbers import CLOCK_HZ, HOP, LINE_BAUD
from lipvox_hw.contract.network import Integers
from lipvox_sim.compiler import compiled

#: `samples` counts those that the microphone has begun, and `busy` the cycles not spent waiting for one.
EVENT = np.dtype([("cycle", "u8"), ("samples", "u8"), ("busy", "u8"), ("kind", "i4"), ("value", "i4")])
_STEP_CYCLES = CLOCK_HZ // 1000


class Seen(IntEnum):
    """The kinds of event, besides a write to each `Port`."""

    RECEIVED = -1  #: the host's UART received a byte
    REPLIED = -2  #: the core gave a byte
    STROBED = -3  #: the strobe rose, with this on the index pins


class VirtualBoard:
    """It is switched on with `flash` in its flash. Its clock runs only inside `run`."""

    def __init__(self, flash: bytes) -> None:
        driver = Path(__file__).with_name("driver.cc")
        path = compiled(driver, "lipvox_hw.alone.chip:alone_parts", wait="up to a minute")
        self._library = library = ctypes.CDLL(str(path))
        library.board_new.restype, library.board_run.restype = ctypes.c_void_p, ctypes.c_uint64
        self._board = ctypes.c_void_p(library.board_new(flash, len(flash), FLASH_ADDRESS))
        weakref.finalize(self, library.board_delete, self._board)
        self.cycle = 0
        self.send(b"", LINE_BAUD)

    def hear(self, words: Integers) -> None:
        """Queue these for the microphone."""
        self._library.board_hear(self._board, words.astype(np.int32).tobytes(), ctypes.c_uint64(len(words)))

    def send(self, data: bytes, baud: int) -> None:
        """Queue these for the host's UART, which from now on sends and receives at this rate."""
        self._library.board_send(
            self._board, data, ctypes.c_uint64(len(data)), ctypes.c_double(CLOCK_HZ / baud)
        )

    def run(self, cycles: int = 2**63) -> np.ndarray:
        """The events of so many cycles, or of as many as the microphone has words for."""
        events, cycle = ctypes.c_void_p(), ctypes.c_uint64()
        count = self._library.board_run(
            self._board, ctypes.c_uint64(cycles), ctypes.byref(events), ctypes.byref(cycle)
        )
        self.cycle = cycle.value
        return np.frombuffer(ctypes.string_at(events, count * EVENT.itemsize), EVENT)


class VirtualPort:
    """As much of a pyserial port as the host uses, on a board that hears `sound` and then silence."""

    name = "the virtual board"

    def __init__(self, flash: bytes, sound: Iterable[Integers] = ()) -> None:
        self.baudrate, self.timeout = LINE_BAUD, 1.0
        self.is_drained = False  #: the microphone has sent all of the sound
        self._board, self._sound, self._received = VirtualBoard(flash), iter(sound), bytearray()

    def write(self, data: bytes) -> None:
        self._board.send(data, self.baudrate)

    def read(self, size: int = 1) -> bytes:
        """The timeout is counted in the board's time."""
        self.write(b"")
        deadline = self._board.cycle + self.timeout * CLOCK_HZ
        while len(self._received) < size and self._board.cycle < deadline:
            began, events = self._board.cycle, self._board.run(_STEP_CYCLES)
            self._received += bytes(events["value"][events["kind"] == Seen.RECEIVED].tolist())
            if self._board.cycle < began + _STEP_CYCLES:
                words = next(self._sound, None)
                self.is_drained = words is None
                self._board.hear(np.zeros(HOP, np.int32) if words is None else words)
        data = bytes(self._received[:size])
        del self._received[:size]
        return data

    def close(self) -> None:
        pass
