"""How well the link uses its 3 Mbaud, and how fast the virtual board is.

python benchmarks/link_rate.py

The real host drives the compiled gateware. Wire and USB bridge are a model, timed in the chip's cycles at
48 MHz, the slowest clock allowed.
"""

import sys
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "sim/benches"))

from doc_tables import write_table
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.scorer.opening import open_board
from lipvox.scorer.serial import SerialScorer
from lipvox_hw.contract.image import frame_bytes
from lipvox_hw.contract.lips import MAX_COLUMNS, MAX_ROWS, LipBounds
from lipvox_hw.contract.network import Network
from lipvox_hw.contract.protocol import BAUD, MIN_CLOCKS_PER_BYTE
from lipvox_hw.contract.sizes import ICEBREAKER
from lipvox_sim.golden import GoldenCore
from lipvox_sim.virtual_chip import VirtualChip
from random_networks import assert_same_replies, random_frames, random_network

BYTES_A_SECOND = BAUD // 10
STATUS_BYTES = 2  #: in every USB packet
PICTURES_A_SECOND = 30
PICTURES = list(
    np.random.default_rng(0).integers(256, size=(PICTURES_A_SECOND, MAX_ROWS, MAX_COLUMNS, 3), dtype=np.uint8)
)


@dataclass(frozen=True)
class Bridge:
    """It sends a USB packet when one is full or its latency timer runs out (FTDI's AN232B-04).

    The driver hands the packets on when they fill its transfer, or when one is short.
    """

    name: str
    fifo_bytes: int  #: of the board behind it
    packet_bytes: int
    transfer_bytes: int
    latency: float
    usb_delay: float  #: each way, an assumption that includes the host's own work


BRIDGES = [
    Bridge("iCEBreaker's FT2232H, 1 ms", 1024, 512, 512, 0.001, 0.00025),
    Bridge("iCEBreaker's FT2232H, 16 ms", 1024, 512, 4096, 0.016, 0.00025),
    Bridge("ULX3S's FT231X, 1 ms", 8192, 64, 512, 0.001, 0.001),
    Bridge("ULX3S's FT231X, 16 ms", 8192, 64, 4096, 0.016, 0.001),
]


class TimedPort:
    """As much of a pyserial port as the host uses. `now` counts the times of one byte on the wire."""

    name, in_waiting = "a model of the cable", 0

    def __init__(self, bridge: Bridge) -> None:
        self._bridge, self._chip = bridge, VirtualChip(ICEBREAKER, bridge.fifo_bytes)
        self._delay = bridge.usb_delay * BYTES_A_SECOND
        self._up: deque[tuple[float, int]] = deque()
        self._down: deque[tuple[float, bytes]] = deque()
        self._held, self._packets, self._flushed, self.now = b"", [], 0, 0

    def write(self, data: bytes) -> None:
        self._up.extend((self.now + self._delay, byte) for byte in data)

    def read(self, _: int) -> bytes:
        began = self.now
        while not (self._down and self._down[0][0] <= self.now):
            assert self.now - began < BYTES_A_SECOND, "the chip is silent"
            self._pass_one_byte()
        return self._down.popleft()[1]

    def close(self) -> None:
        pass

    def _pass_one_byte(self) -> None:
        self.now += 1
        if self._up and self._up[0][0] <= self.now:
            self._chip.write(bytes([self._up.popleft()[1]]))
        self._held += self._chip.run(MIN_CLOCKS_PER_BYTE, room=1)
        bridge = self._bridge
        full = len(self._held) == bridge.packet_bytes - STATUS_BYTES
        if full or self.now - self._flushed >= bridge.latency * BYTES_A_SECOND:
            self._packets.append(self._held)
            self._held, self._flushed = b"", self.now
            if not full or len(self._packets) * bridge.packet_bytes == bridge.transfer_bytes:
                if transfer := b"".join(self._packets):
                    self._down.append((self.now + self._delay, transfer))
                self._packets.clear()


def words(count: int) -> Network:
    return random_network(0, words=count, states=(10, 10), centres=(1, 1), fillers=[0])


def on_the_cable(bridge: Bridge) -> list[str]:
    port, network = TimedPort(bridge), words(20)
    board, frames = SerialScorer(port), random_frames(0, network, 6000)
    board.load(network)
    began = port.now
    assert_same_replies(board.score(frames), GoldenCore(network).score(frames))
    share = len(frames) * frame_bytes(network) / (port.now - began)

    def second_of_input(calls: int) -> float:
        began, count = port.now, PICTURES_A_SECOND // calls
        for _ in range(calls):
            board.read_lips(PICTURES[:count], [LipBounds()] * count)
            board.score(random_frames(0, network, FRAME_RATE // calls, restart=False))
        return (port.now - began) / BYTES_A_SECOND

    return [bridge.name, f"{share:.1%}", *(f"{second_of_input(calls):.2f} s" for calls in (1, 10))]


def on_the_virtual_board() -> Iterator[list[str]]:
    with open_board("sim") as board:
        for count in 20, 200, ICEBREAKER.words(10) - 1:
            network = words(count)
            board.load(network)
            pieces = [random_frames(seed, network, 2, restart=False) for seed in range(FRAME_RATE)]
            began = time.process_time()
            for frames in pieces:
                board.score(frames)
            yield [f"{count} words of 10 states, 2 frames a call", f"{2 / (time.process_time() - began):.1f}"]
        began = time.process_time()
        board.read_lips(PICTURES, [LipBounds()] * len(PICTURES))
        speed = len(PICTURES) / PICTURES_A_SECOND / (time.process_time() - began)
        yield [f"{PICTURES_A_SECOND} pictures of {MAX_COLUMNS}x{MAX_ROWS} a second", f"{speed:.1f}"]


if __name__ == "__main__":
    second = f"{PICTURES_A_SECOND} pictures of {MAX_COLUMNS}x{MAX_ROWS} and {FRAME_RATE} frames"
    header = "Bridge and latency timer", "Frames' share of the wire", second, "The same in 10 calls"
    write_table("protocol", "rate", header, map(on_the_cable, BRIDGES))
    write_table("protocol", "virtual_board", ["Work", "Times real time"], on_the_virtual_board())
