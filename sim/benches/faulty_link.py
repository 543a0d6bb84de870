"""Seeded faults on the virtual board's link, and what the real host makes of them."""

import random
from dataclasses import dataclass

import numpy as np

from lipvox.scorer.cpu import CpuScorer
from lipvox.scorer.interface import BoardLost
from lipvox.scorer.serial import SerialScorer
from lipvox_hw.contract.lips import LipBounds, Span
from lipvox_hw.contract.protocol import END, ESCAPE
from lipvox_sim import protocol_sim
from random_networks import assert_same_replies, random_frames, random_network

BYTE_FAULTS = (
    "bit flipped",
    "bytes dropped",
    "bytes repeated",
    "noise inserted",
    "bytes delayed",
    "cable cut",
)
FAULTS = (*BYTE_FAULTS, "board reset", "host killed")
RIGHT, CLEAR_ERROR = "right", "clear error"
#: Far more than a session needs: a host that gets here would never stop.
_MAX_READS = 5000


class HostKilled(BaseException):
    pass


class Wire:
    """One direction of the cable. Its faults strike when their byte passes."""

    def __init__(self, rng):
        self.faults = []  # (position, kind), in order
        self.struck, self.passed = [], 0
        self._rng, self._recent, self._held = rng, b"", b""
        self._dropping = self._silences = 0

    def carry(self, data):
        """Yields the bytes that arrive, and between them the names of faults that are not the wire's own."""
        while self.faults and self.faults[0][0] < self.passed + len(data):
            position, kind = self.faults.pop(0)
            split = max(position - self.passed, 0)
            yield self._pass(data[:split])
            data = data[split:]
            self.struck.append(kind)
            if kind in BYTE_FAULTS:
                data = self._spoil(kind, data)
            else:
                yield kind
        yield self._pass(data)

    def wait(self):
        """The host has sat through a silence."""
        self._silences = max(self._silences - 1, 0)

    def _pass(self, data):
        self.passed += len(data)
        self._recent = (self._recent + data)[-1000:]
        self._held += data[self._dropping :]
        self._dropping = max(self._dropping - len(data), 0)
        if self._silences:
            return b""
        arrived, self._held = self._held, b""
        return arrived

    def _spoil(self, kind, data):
        rng = self._rng
        count = rng.choice([1, 1, 2, rng.randint(3, 30), rng.randint(30, 1000)])
        match kind:
            case "bit flipped":
                return bytes([data[0] ^ 1 << rng.randrange(8)]) + data[1:]
            case "bytes repeated":
                return (self._recent[-count:] or data[:1]) + data
            case "noise inserted":
                return bytes(rng.choice([END, ESCAPE, 0, *rng.randbytes(5)]) for _ in range(count)) + data
            case "bytes delayed":
                self._silences = rng.randint(1, 5)
            case "bytes dropped":
                self._dropping = count
            case "cable cut":
                self._dropping = 2**62
        return data


class FaultyPort(protocol_sim.Serial):
    """A virtual board that outlives its hosts."""

    def __init__(self):
        super().__init__("sim://", timeout=0.25)
        self.plan(random.Random(0))

    def plan(self, rng):
        self.up, self.down, self.reads = Wire(rng), Wire(rng), 0

    def close(self):
        pass

    def write(self, data):
        for arrived in self._carried(self.up, data):
            super().write(arrived)
        return len(data)

    def read(self, size=1):
        self.reads += 1
        assert self.reads < _MAX_READS, "the host hangs"
        if not self._received:
            self.write(b"")
            for arrived in self._carried(self.down, self.chip.settle(1_000_000)):
                self._received += arrived
        if not self._received:
            self.up.wait()
            self.down.wait()
            return b""
        return super().read(size)

    def _carried(self, wire, data):
        for item in wire.carry(data):
            if item == "host killed":
                raise HostKilled
            if item == "board reset":
                sent = self.chip.run(self.reads * 37 % 2000, room=1000)
                self.chip.reset()
                if wire is self.down:  # the rest was never sent
                    return
                self._received += sent
            else:
                yield item


@dataclass
class Session:
    """What a host does: load, score in pieces, read lips between them, and score on."""

    network: object
    pieces: list
    pictures: list

    @classmethod
    def random(cls, seed):
        network = random_network(seed, words=3, codebooks=(9, 5) if seed % 4 == 3 else None)
        pieces = [random_frames(seed, network, count, restart=False) for count in (3, 45, 1, 10)]
        rng = np.random.default_rng(seed)
        return cls(network, pieces, list(rng.integers(256, size=(2, 8, 12, 3), dtype=np.uint8)))

    def results(self, board):
        """Yields each result as soon as the board gives it."""
        board.load(self.network)
        for number, frames in enumerate(self.pieces):
            yield board.score(frames)
            if number == 1:
                yield board.read_lips(self.pictures, [LipBounds(red=Span(30, 255))] * len(self.pictures))


class Trials:
    def __init__(self, sessions=8):
        self.port = port = FaultyPort()
        self._sessions = []
        for session in map(Session.random, range(sessions)):
            expected = list(session.results(CpuScorer()))
            port.plan(random.Random(0))
            self._attempt(session, expected)
            self._sessions.append((session, expected, port.up.passed, port.down.passed))

    def run(self, seed, faults=1):
        """The faults that struck, and RIGHT or CLEAR_ERROR. A wrong result or a hang is an AssertionError."""
        rng, port = random.Random(seed), self.port
        # Taking turns makes every session upload its model.
        session, expected, *lengths = self._sessions[seed % len(self._sessions)]
        port.plan(rng)
        for _ in range(faults):
            wire, length = rng.choice(list(zip((port.up, port.down), lengths, strict=True)))
            wire.faults = sorted([*wire.faults, (rng.randrange(length - 16), rng.choice(FAULTS))])
        outcome = None
        while not outcome:
            try:
                self._attempt(session, expected)
                outcome = RIGHT
            except HostKilled:
                continue
            except BoardLost:
                outcome = CLEAR_ERROR
        return port.up.struck + port.down.struck, outcome

    def _attempt(self, session, expected):
        for result, right in zip(session.results(SerialScorer(self.port)), expected, strict=True):
            if isinstance(right, list):
                assert result == right
            else:
                assert_same_replies(result, right)
