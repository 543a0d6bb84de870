"""What a board alone and a host say to each other. docs/alone.md tells how it is used."""

import struct
from enum import IntEnum
from typing import NamedTuple, Self

from lipvox_hw.alone.flash_model import MARK

ARGUMENT_BITS = 5
#: The board goes back to listening when it has had no request for so many frames.
PATIENCE = 100


class Request(IntEnum):
    """One byte. The last four have an argument in their low bits."""

    IDENTIFY = 0x49  #: the only one that stops a board's listening: no slower UART can seem to send it
    MICROPHONE = 0x4D  #: send every sample from now on
    RESTART = 0x52
    HIGH = 0x20  #: the high four bits of the core's next byte, and above them whether it ends its message
    IMAGE = 0x60  #: its low four bits, for the core's image port
    FRAME = 0x80  #: or for its frame port
    REPLY = 0xA0  #: send so many bytes of the core's reply


class Boot(IntEnum):
    READY = 0
    NO_MODEL = 1
    OTHER_VERSION = 2
    DAMAGED = 3


class Identity(NamedTuple):
    """The answer to IDENTIFY, after GREETING."""

    version: int
    boot: int
    flash_chip: int  #: its JEDEC ID
    model: int  #: `FlashModel.identity`

    @classmethod
    def unpack(cls, answer: bytes) -> Self:
        return cls(*struct.unpack("<4I", answer))


GREETING = MARK.to_bytes(4, "little")
IDENTITY_BYTES = 4 * len(Identity._fields)

#: A sample is three bytes of seven bits, the highest first. Only the first has its top bit set. It also holds
#: the low bits of the sample's number, so that a loss shows.
SAMPLE_START, COUNT_BITS = 0x80, 5


class Line(NamedTuple):
    """The text by which a board gives a command, with tabs between its fields."""

    number: int  #: the label's index
    label: str
    percent: int  #: of confidence
    began_ms: int  #: how long ago
    ended_ms: int

    def pack(self) -> bytes:
        return "\t".join(map(str, self)).encode() + b"\r\n"

    @classmethod
    def unpack(cls, text: bytes) -> Self:
        """Raises ValueError if it is no such line."""
        number, label, percent, began, ended = text.decode().split("\t")
        return cls(int(number), label, int(percent), int(began), int(ended))
