"""A board at the end of a serial port, real or virtual."""

import logging
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

from serial import SerialBase

from lipvox.scorer.connection import Connection, LinkFault
from lipvox.scorer.interface import BoardLost, Scorer
from lipvox_hw.contract.image import (
    frame_bytes,
    pack_frames,
    pack_image,
    reply_bytes,
    rows_needed,
    unpack_replies,
)
from lipvox_hw.contract.lips import LipBounds, LipReading, pack_picture, unpack_reading
from lipvox_hw.contract.network import Bytes, Frames, Network, Replies
from lipvox_hw.contract.protocol import MIN_CLOCKS_PER_BYTE, Identity, Kind, Request, message_requests
from lipvox_hw.contract.sizes import CoreSizes

logger = logging.getLogger(__name__)

#: Paths can be rebuilt after a fault for this many frames from their restart.
REPLAY_FRAMES = 6000
_ATTEMPTS = 5
#: More than a frame needs besides its rows: to enter the core, to drain, and for a short reply to leave.
_FRAME_EXTRA_CYCLES = 400


def outruns_the_wire(network: Network, sizes: CoreSizes) -> bool:
    """Whether a board scores and answers a frame in less time than the next one takes to arrive."""
    cycles = rows_needed(network, sizes) // sizes.lanes * sizes.cycles + _FRAME_EXTRA_CYCLES
    return max(cycles / MIN_CLOCKS_PER_BYTE, reply_bytes(network)) < frame_bytes(network)


class SerialScorer(Scorer):
    """Mends a fault on the link by a reset and a replay, or raises `BoardLost`. It owns the port."""

    sizes: CoreSizes

    def __init__(self, port: SerialBase) -> None:
        self._name = port.name
        self._connection = Connection(port)
        self._in_step = False
        self._identity: Identity | None = None
        self._network: Network | None = None
        self._image = b""
        self._frames_stream = False
        self._checksum: int | None = None
        #: The packed frames since the restart; None when there are too many.
        self._history: bytearray | None = bytearray()
        self._paths_on_board = False
        try:
            self.sizes = self._reliably(lambda: self.identity.sizes)
        except BaseException:
            self.close()
            raise

    @property
    def identity(self) -> Identity:
        """What the board last said that it is and holds."""
        assert self._identity
        return self._identity

    def load(self, network: Network) -> None:
        self._image = pack_image(network, self.sizes)
        self._network, self._checksum = network, zlib.crc32(self._image)
        self._frames_stream = outruns_the_wire(network, self.sizes)
        self._forget_paths()
        self._reliably(self._upload)

    def score(self, frames: Frames) -> Replies:
        network = self._network
        if network is None:
            raise RuntimeError("load a network before scoring")
        if frames.restart:
            self._forget_paths()
        if not len(frames):
            return unpack_replies(b"", network)
        records = pack_frames(replace(frames, restart=self._history == b""), network)
        record_bytes = frame_bytes(network)
        replies = self._reliably(lambda: self._score(records, record_bytes))
        if self._history is not None and len(self._history) + len(records) <= REPLAY_FRAMES * record_bytes:
            self._history += records
        else:
            self._history = None
        self._paths_on_board = True
        return unpack_replies(replies, network)

    def read_lips(self, pictures: Sequence[Bytes], bounds: Sequence[LipBounds]) -> list[LipReading]:
        messages = [pack_picture(rgb, its_bounds) for rgb, its_bounds in zip(pictures, bounds, strict=True)]
        part_bytes = self._connection.payload_bytes

        def read() -> list[bytes]:
            requests = (message_requests(Kind.PICTURE, message, part_bytes) for message in messages)
            return self._connection.exchange(chain.from_iterable(requests), streaming=True)

        return [unpack_reading(answer) for answer in self._reliably(read) if answer]

    def close(self) -> None:
        self._connection.close()

    def _forget_paths(self) -> None:
        self._history, self._paths_on_board = bytearray(), False

    def _reliably[Result](self, job: Callable[[], Result]) -> Result:
        """Anything that interrupts `job`, Ctrl-C included, leaves the link to be reset before the next."""
        for attempt in range(_ATTEMPTS):
            try:
                in_step, self._in_step = self._in_step, False
                if not in_step:
                    self._paths_on_board = False  # nothing tells what the board has scored since the fault
                    self._note(self._connection.reset())
                result = job()
            except LinkFault as fault:
                if self._identity and not attempt:
                    logger.warning("the link to %s failed (%s): resetting it", self._name, fault)
            else:
                self._in_step = True
                return result
        if self._identity is None:
            raise BoardLost(
                f"nothing on {self._name} answers as a lipvox board: check the port, or run `lipvox flash`"
            )
        raise BoardLost(f"the link to {self._name} failed {_ATTEMPTS} times in a row: check cable and power")

    def _note(self, identity: Identity) -> None:
        if self._identity and identity.sizes != self._identity.sizes:
            raise BoardLost(f"the board on {self._name} now runs other gateware: start again")
        self._identity = identity

    def _upload(self) -> None:
        if self.identity.checksum == self._checksum:
            return
        connection = self._connection
        image = message_requests(Kind.IMAGE, self._image, connection.payload_bytes)
        *_, answer = connection.exchange([*image, Request(Kind.IDENTIFY, bytes(1))], streaming=True)
        self._note(Identity.unpack(answer[1:]))
        if self.identity.checksum != self._checksum:
            raise LinkFault("the model's checksum is wrong on the board")

    def _score(self, records: bytes, record_bytes: int) -> bytes:
        replay = b"" if self._paths_on_board else self._history
        if replay is None:
            raise BoardLost(
                f"the link to {self._name} failed more than {REPLAY_FRAMES} frames after a restart, "
                "too late to replay them: check cable and power, and start again"
            )
        self._upload()
        self._paths_on_board = False
        self._send_frames(bytes(replay), record_bytes)
        return self._send_frames(records, record_bytes)

    def _send_frames(self, records: bytes, record_bytes: int) -> bytes:
        step = self._connection.payload_bytes // record_bytes * record_bytes
        requests = (Request(Kind.FRAMES, records[at : at + step]) for at in range(0, len(records), step))
        answers = self._connection.exchange(requests, streaming=self._frames_stream)
        if not all(answers):
            raise LinkFault("the board has lost its model")
        return b"".join(answers)
