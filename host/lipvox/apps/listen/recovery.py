"""A listener that outlives its board."""

import logging
from collections.abc import Callable
from dataclasses import replace

from lipvox.decoder.results import Heard
from lipvox.decoder.session import Listener, Status
from lipvox.media.capture import RETRY_SECONDS
from lipvox.media.chunks import Chunk, Sound
from lipvox.scorer.interface import BoardLost, Scorer
from lipvox.scorer.opening import board_opener

log = logging.getLogger(__name__)


class RecoveringListener:
    """Hears nothing while the board is gone, and starts afresh when it is back. Times run on throughout.

    Unless it is `patient`, as for a file, of which no part may be skipped, `BoardLost` is raised.
    """

    def __init__(self, board: str, start: Callable[[Scorer], Listener], *, patient: bool) -> None:
        self._open, self._start, self._patient = board_opener(board), start, patient
        self._board: Scorer | None = None
        self._listener: Listener | None = None
        self._began = self._retry_at = 0.0
        self._connect()

    def status(self) -> Status | None:
        return self._listener.status if self._listener else None

    def push(self, chunk: Chunk) -> list[Heard]:
        was_listening = self._listener is not None
        try:
            if not self._listener and isinstance(chunk, Sound) and chunk.time >= self._retry_at:
                self._began = chunk.time
                self._connect()
                log.warning("the board is back")
            if not self._listener:
                return []
            if not self._began:
                return self._listener.push(chunk)
            return self._shifted(self._listener.push(replace(chunk, time=chunk.time - self._began)))
        except BoardLost as fault:
            if not self._patient:
                raise
            if was_listening:
                log.warning("%s; waiting for the board to return", fault)
            self.close()
            self._retry_at = chunk.time + RETRY_SECONDS
            return []

    def finish(self) -> list[Heard]:
        return self._shifted(self._listener.finish()) if self._listener else []

    def close(self) -> None:
        if self._board:
            self._board.close()
        self._board = self._listener = None

    def _connect(self) -> None:
        self._board = self._open()
        try:
            self._listener = self._start(self._board)
        except BaseException:
            self.close()
            raise

    def _shifted(self, events: list[Heard]) -> list[Heard]:
        by = self._began
        return [
            replace(
                heard,
                start=heard.start + by,
                end=heard.end + by,
                words=tuple(word._replace(start=word.start + by, end=word.end + by) for word in heard.words),
            )
            for heard in events
        ]
