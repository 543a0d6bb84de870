"""The host's end of a board alone's USB port."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from lipvox.media.chunks import Samples
from lipvox.scorer.interface import BoardLost
from lipvox.scorer.ports import PORT_ERRORS
from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.console import (
    ARGUMENT_BITS,
    COUNT_BITS,
    GREETING,
    IDENTITY_BYTES,
    SAMPLE_START,
    Boot,
    Identity,
    Line,
    Request,
)
from lipvox_hw.alone.flash_model import VERSION
from lipvox_hw.alone.instructions import LAST
from lipvox_hw.contract.image import frame_bytes, pack_frames, pack_image, reply_bytes, unpack_replies
from lipvox_hw.contract.network import Frames, Network, Replies
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

FLASH_COMMAND = "lipvox flash icebreaker --alone"
#: What is wrong with a board that did not boot.
BOOT_FAULTS = {
    Boot.NO_MODEL: "holds no model",
    Boot.OTHER_VERSION: "holds a model for another version of its gateware",
    Boot.DAMAGED: "holds a damaged model",
}

_SILENCE_SECONDS = 0.1
_GREETINGS = 12  # outlast a stuck board's restarting and booting
_MOST_STALE_BYTES = 1 << 18
_BLOCK_BYTES = 3 * 5 * n.HOP
_WAITING_REQUESTS = 400  # the board has room for 512
_LONGEST_LINE = 200


class NotAlone(BoardLost):
    """Nothing answers as a board alone does."""


class Console:
    """On a pyserial port. After `identify` the board does not listen, until `restart` or a silent second."""

    def __init__(self, port: Any) -> None:
        self._port, self.name = port, port.name

    def close(self) -> None:
        self._port.close()

    def identify(self) -> Identity:
        with self._using_port():
            self._port.baudrate, self._port.timeout = n.CONSOLE_BAUD, _SILENCE_SECONDS
            received = b""
            for _ in range(_GREETINGS):
                self._port.write(bytes([Request.IDENTIFY]))
                # Only the last answer is sure to be this request's. Samples and lines may come before it.
                while (more := self._port.read(_BLOCK_BYTES)) and len(received) < _MOST_STALE_BYTES:
                    received += more
                    if len(more) < _BLOCK_BYTES:
                        break
                if received[:-IDENTITY_BYTES].endswith(GREETING):
                    break
            else:
                raise NotAlone(f"no board alone answers on {self.name}: run `{FLASH_COMMAND}`")
        identity = Identity.unpack(received[-IDENTITY_BYTES:])
        if identity.version != VERSION:
            raise LipvoxError(
                f"the board's gateware is version {identity.version} and this lipvox needs {VERSION}: "
                f"run `lipvox build icebreaker --alone` and `{FLASH_COMMAND} --model MODEL` again"
            )
        return identity

    def restart(self) -> None:
        with self._using_port():
            self._port.write(bytes([Request.RESTART]))
            self._port.read(_BLOCK_BYTES)  # by when it has been sent

    def lines(self) -> Iterator[Line]:
        """Restart the board, and follow what it hears for ever."""
        self.restart()
        with self._using_port():
            self._port.baudrate, text = n.LINE_BAUD, b""
            while True:
                text = text[-_LONGEST_LINE:] + self._port.read(1)
                if text.endswith(b"\n"):
                    try:
                        yield Line.unpack(text)
                    except ValueError:
                        log.warning("a damaged line from the board is ignored")
                    text = b""

    def samples(self) -> Iterator[Samples]:
        """What the board's front end is given, for ever. Full scale is 1."""
        self.identify()
        held, expected = np.zeros(0, np.int32), None
        while True:
            with self._using_port():
                self._port.write(bytes([Request.MICROPHONE]))
                received = self._port.read(_BLOCK_BYTES)
            if not received:  # the host was so slow that the board went back to listening
                log.warning("some sound from the board was lost")
                self.identify()
                expected = None
                continue
            held = np.append(held, np.frombuffer(received, np.uint8))
            marks = held >= SAMPLE_START
            starts = np.flatnonzero(marks[:-2] & ~marks[1:-1] & ~marks[2:])
            first, middle, last = (held[starts + byte] for byte in range(3))
            held, counts = held[-2:], first >> 2
            if len(starts):
                if (
                    np.diff(counts, prepend=counts[0] - 1 if expected is None else expected) % 2**COUNT_BITS
                    != 1
                ).any():
                    log.warning("some sound from the board was lost")
                expected = counts[-1]
                yield (first << 14 | middle << 7 | last).astype(np.int16).astype(np.float32) * 2**-15

    def score(self, network: Network, frames: Frames) -> Replies:
        """On the board's core, in place of its model until it restarts."""
        image = _requests(Request.IMAGE, pack_image(network, n.SIZES))
        for start in range(0, len(image), _WAITING_REQUESTS):
            with self._using_port():
                self._port.write(image[start : start + _WAITING_REQUESTS])
            self.identify()
        packed, size, replies = pack_frames(frames, network), reply_bytes(network), b""
        assert size < 2**ARGUMENT_BITS
        for start in range(0, len(packed), frame_bytes(network)):
            frame = _requests(Request.FRAME, packed[start : start + frame_bytes(network)])
            with self._using_port():
                self._port.write(frame + bytes([Request.REPLY + size]))
                replies += self._port.read(size)
        if len(replies) != size * len(frames):
            raise BoardLost(f"the core of the board on {self.name} does not reply")
        return unpack_replies(replies, network)

    @contextmanager
    def _using_port(self) -> Iterator[None]:
        try:
            yield
        except PORT_ERRORS as error:
            raise BoardLost(
                f"the board on {self.name} was unplugged: check its cable and plug it in again"
            ) from error


def _requests(port: Request, message: bytes) -> bytes:
    marked = [*message[:-1], message[-1] + LAST]
    return bytes(request for byte in marked for request in (Request.HIGH + (byte >> 4), port + byte % 16))
