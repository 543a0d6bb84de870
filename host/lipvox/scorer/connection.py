"""The host's end of the protocol, on any pyserial port."""

import logging
import math
import os
import time
from collections import deque
from collections.abc import Iterable

from serial import SerialBase

from lipvox.scorer.interface import BoardLost
from lipvox_hw.contract.protocol import (
    END,
    HEADER_BYTES,
    MAX_PAYLOAD,
    NUMBERS,
    RESET,
    AnswerReader,
    Identity,
    Kind,
    Request,
)

logger = logging.getLogger(__name__)

#: A read that brings nothing for this long is a silence: well above a USB bridge's 16 ms.
SILENCE_SECONDS = 0.25
#: Bytes that make no answer for this long count as a silence too.
_BABBLE_SECONDS = 1.0
_RESENDS = 2
#: The credit is shared among this many requests: the wire stays full while answers are on their way.
_REQUESTS_IN_FLIGHT = 4
#: Answers are collected between writes of this size: some bridges and drivers buffer no more.
_WRITE_BYTES = 512
_NONCE_BYTES = 8


class LinkFault(Exception):
    """Host and board are out of step until the next `Connection.reset`."""


class Connection:
    def __init__(self, port: SerialBase) -> None:
        self._port = port
        self._reader = AnswerReader()
        self._collected = b""
        self._number = 0  # of the next request
        self._credit = 0

    @property
    def payload_bytes(self) -> int:
        """The best size for a request's payload."""
        return min(self._credit // _REQUESTS_IN_FLIGHT - HEADER_BYTES, MAX_PAYLOAD)

    def reset(self) -> Identity:
        """Get in step from any state. A fresh nonce tells the board's answer from every older one."""
        nonce = os.urandom(_NONCE_BYTES)
        self._write(RESET + Request(Kind.IDENTIFY, nonce).pack(0))
        deadline = time.monotonic() + _BABBLE_SECONDS
        while True:
            received = self._read()
            for answer in self._reader.feed(received):
                if answer and answer.payload.startswith(nonce):
                    identity = Identity.unpack(answer.payload[_NONCE_BYTES:])
                    self._number, self._credit = 1, identity.credit
                    return identity
            if not received or time.monotonic() > deadline:
                raise LinkFault("no answer to a reset")

    def exchange(self, requests: Iterable[Request], *, streaming: bool) -> list[bytes]:
        """Send requests as fast as the credit allows, and return each one's answer.

        `streaming` says that the board serves them faster than the wire brings them. They then never
        pile up in its FIFO, and need no credit: the wire stays full while a USB bridge holds answers back.
        """
        unsent = iter(requests)
        request = next(unsent, None)
        unanswered: deque[tuple[int, bytes]] = deque()  # FIFO bytes and packet
        credit, answers = math.inf if streaming else self._credit, []
        while request or unanswered:
            packets = []
            while request and request.fifo_bytes <= credit and len(unanswered) < NUMBERS // 2:
                packets.append(request.pack(self._number))
                unanswered.append((request.fifo_bytes, packets[-1]))
                credit -= request.fifo_bytes
                self._number += 1
                request = next(unsent, None)
            if packets:
                self._write(b"".join(packets))
            for answer in self._next_answers([packet for _, packet in unanswered]):
                credit += unanswered.popleft()[0]
                answers.append(answer)
        return answers

    def close(self) -> None:
        self._port.close()

    def _next_answers(self, unanswered: list[bytes]) -> list[bytes]:
        """Answers to at least the first of these packets. The board drops those it has had before."""
        for _ in range(_RESENDS):
            if answers := self._listen(len(unanswered)):
                return answers
            logger.info("the board on %s is silent: sending again", self._port.name)
            self._write(bytes([END]) + b"".join(unanswered))
        if answers := self._listen(len(unanswered)):
            return answers
        raise LinkFault("no answer")

    def _listen(self, due: int) -> list[bytes]:
        """Read until at least one of the `due` answers is in, or until a silence."""
        deadline = time.monotonic() + _BABBLE_SECONDS
        answers: list[bytes] = []
        while received := self._read():
            for answer in filter(None, self._reader.feed(received)):
                ahead = (answer.number - (self._number - due)) % NUMBERS
                if ahead >= due:  # a repeat
                    continue
                if ahead:
                    raise LinkFault("an answer was lost")
                answers.append(answer.payload)
                due -= 1
            if answers or time.monotonic() > deadline:
                break
        return answers

    def _read(self) -> bytes:
        """All that has come, after waiting for one byte. So a long wait is never mistaken for babble."""
        try:
            self._collected = self._collected or self._port.read(1)
            self._collect()
        except OSError as error:  # includes SerialException; `in_waiting` raises the bare kind
            raise self._unplugged() from error
        received, self._collected = self._collected, b""
        return received

    def _collect(self) -> None:
        if waiting := self._port.in_waiting:
            self._collected += self._port.read(waiting)

    def _write(self, data: bytes) -> None:
        try:
            for start in range(0, len(data), _WRITE_BYTES):
                self._collect()
                self._port.write(data[start : start + _WRITE_BYTES])
        except OSError as error:
            raise self._unplugged() from error

    def _unplugged(self) -> BoardLost:
        return BoardLost(
            f"the board on {self._port.name} was unplugged: check its cable and plug it in again"
        )
