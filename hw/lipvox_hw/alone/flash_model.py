"""A model as a board alone holds it in its flash. docs/alone.md gives the format."""

import struct
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipvox_hw.alone import numbers as n
from lipvox_hw.contract.image import pack_image
from lipvox_hw.contract.network import Network
from lipvox_hw.contract.numbers import AUDIO_SYMBOLS

Halves = NDArray[np.int16]

#: Where the model lies: past any bitstream, and within the smallest flash.
FLASH_ADDRESS = 0x30_0000
#: Raised with every change to this format, to the console's, or to the integers that the microcode computes.
VERSION = 1
MARK = int.from_bytes(b"LV", "little")

#: Of 32 bits each.
HEADER = ("mark", "version", "length", "identity", "image_at", "wake_frames")
#: Of 16 bits each. The board copies them to its memory.
TABLES = {
    "sine": (3 * n.FFT_SIZE // 4,),
    "logarithms": (2**n.TABLE_BITS,),
    "powers": (2**n.TABLE_BITS,),
    "window": (n.WINDOW,),
    "places": (n.BINS,),
    "dct": (n.CEPSTRA, n.BANDS),
    "taps": (n.TAPS,),
    "projection": (AUDIO_SYMBOLS, n.TAPS * n.CEPSTRA),
    "biases": (AUDIO_SYMBOLS,),
    "hidden": (n.HIDDEN, len(n.SIGNS) + 1),
    "output": (n.HIDDEN,),
}
TABLES_AT = 4 * len(HEADER)
TABLE_HALVES = sum(int(np.prod(shape)) for shape in TABLES.values())
CONFIDENCES_AT = TABLES_AT + 2 * TABLE_HALVES
WORDS_AT = CONFIDENCES_AT + n.CONFIDENCES
WORD_BYTES, LABEL_BYTES = 128, 100
MOST_WORDS = 256
LENGTH_BITS = 18  #: hold the length of any model


def fixed(values: ArrayLike, bits: int) -> Halves:
    """In Q`bits`."""
    return np.clip(np.rint(np.asarray(values, float) * 2**bits), n.HALF_MIN, n.HALF_MAX).astype(np.int16)


_OCTAVE = (np.arange(2**n.TABLE_BITS) + 0.5) / 2**n.TABLE_BITS
#: The tables that are the same for every model.
ARITHMETIC = {
    "sine": fixed(np.sin(2 * np.pi / n.FFT_SIZE * np.arange(*TABLES["sine"])), n.SINE_BITS),
    "logarithms": fixed(np.log2(1 + _OCTAVE), n.LEVEL_BITS),
    "powers": fixed(2**_OCTAVE, n.POWER_BITS),
}
_OVER = (np.arange(n.CONFIDENCES) + 0.5 - n.CONFIDENCES / 2) / 2 ** (n.LEVEL_BITS - n.CONFIDENCE_SHIFT)
#: Percent, by how far a misfit lies above its threshold. Flatter than the odds, as the host's is.
CONFIDENCE = (100 / (1 + np.exp(_OVER / n.CONFIDENCE_SCALE))).astype(np.uint8)


class Role(IntEnum):
    COMMAND = 0
    WAKE = 1
    WOKEN = 2  #: a command that counts only after the wake word


class WordRecord(NamedTuple):
    """What the decision knows of an arc."""

    number: int  #: the label's index
    usual: int  #: frames that it lasts
    threshold: int  #: the misfit at which the confidence is 50%
    needed: int  #: percent of confidence
    hold: int  #: frames to wait for a longer command
    role: Role
    label: str

    @property
    def shown(self) -> str:
        """As much of the label as a line holds."""
        return self.label.encode()[:LABEL_BYTES].decode(errors="ignore")

    @property
    def text(self) -> bytes:
        """How its line begins."""
        return f"{self.number}\t{self.shown}".encode()


WORD_FIELDS = WordRecord._fields[:-1]


@dataclass(frozen=True, eq=False)
class FlashModel:
    tables: Mapping[str, Halves]
    network: Network  #: of the nodes in `numbers.Node`
    words: tuple[WordRecord, ...]  #: of its first arcs
    wake_frames: int = 0  #: how soon after the wake word a command must start

    @cached_property
    def identity(self) -> int:
        """Tells one model from another, whatever the wake word and sensitivities."""
        return zlib.crc32(b"".join([self._tables, *(word.text for word in self.words), self._image]))

    def packed(self) -> bytes:
        records = b"".join(
            (struct.pack(f"<{len(WORD_FIELDS)}h", *word[:-1]) + word.text).ljust(WORD_BYTES, b"\0")
            for word in self.words
        )
        image_at = WORDS_AT + len(records)
        header = MARK, VERSION, image_at + len(self._image) + 4, self.identity, image_at, self.wake_frames
        parts = struct.pack(f"<{len(HEADER)}I", *header), self._tables, CONFIDENCE.tobytes(), records
        body = b"".join([*parts, self._image])
        return body + zlib.crc32(body).to_bytes(4, "little")

    @cached_property
    def _tables(self) -> bytes:
        return b"".join(
            self.tables[name].reshape(shape).astype("<i2").tobytes() for name, shape in TABLES.items()
        )

    @cached_property
    def _image(self) -> bytes:
        return pack_image(self.network, n.SIZES)
