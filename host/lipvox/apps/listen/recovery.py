"""A listener that outlives its board."""

import logging
from collections.abc import Callable
from dataclasses import replace

from lipvox.decoder.results import Candidate, Heard
from lipvox.decoder.session import Session, Status
from lipvox.media.capture import RETRY_SECONDS
from lipvox.media.chunks import Chunk, Sound
from lipvox.scorer.interface import BoardLost, Scorer
from lipvox.scorer.opening import board_opener
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)


class RecoveringListener:
    """Hears nothing while the board is gone, and starts afresh when it is back. Times run on throughout.

    Unless it is `patient`, as for a file, of which no part may be skipped, `BoardLost` is raised.
    """

    def __init__(self, board: str, start: Callable[[Scorer], Session], *, patient: bool) -> None:
        self._open, self._start, self._patient = board_opener(board), start, patient
        self._board: Scorer | None = None
        self._session: Session | None = None
        self._began = self._retry_at = 0.0
        self._connect()

    def status(self) -> Status | None:
        return self._session.status if self._session else None

    @property
    def is_busy(self) -> bool:
        """Whether this is no time to `switch`."""
        return not self._session or self._session.is_busy

    def switch(self, start: Callable[[Scorer], Session], time: float) -> None:
        """Go on with another session from the sound at `time`. If that is refused, the old kind goes on."""
        before, self._start, self._began = self._start, start, time
        try:
            self._session = start(self._board) if self._board else None
        except BoardLost:
            self.close()
        except LipvoxError:
            if self._start is not before:
                self.switch(before, time)  # the board may hold half of the refused model
            raise

    def push(self, chunk: Chunk) -> list[Candidate]:
        was_listening = self._session is not None
        try:
            if not self._session and isinstance(chunk, Sound) and chunk.time >= self._retry_at:
                self._began = chunk.time
                self._connect()
                log.warning("the board is back")
            if not self._session:
                return []
            if not self._began:
                return self._session.push(chunk)
            return self._shifted(self._session.push(replace(chunk, time=chunk.time - self._began)))
        except BoardLost as fault:
            if not self._patient:
                raise
            if was_listening:
                log.warning("%s; waiting for the board to return", fault)
            self.close()
            self._retry_at = chunk.time + RETRY_SECONDS
            return []

    def finish(self) -> list[Candidate]:
        return self._shifted(self._session.finish()) if self._session else []

    def close(self) -> None:
        if self._board:
            self._board.close()
        self._board = self._session = None

    def _connect(self) -> None:
        self._board = self._open()
        try:
            self._session = self._start(self._board)
        except BaseException:
            self.close()
            raise

    def _shifted(self, candidates: list[Candidate]) -> list[Candidate]:
        return [replace(each, heard=_later(each.heard, self._began)) for each in candidates]


def _later(heard: Heard, by: float) -> Heard:
    words = tuple(word._replace(start=word.start + by, end=word.end + by) for word in heard.words)
    return replace(heard, start=heard.start + by, end=heard.end + by, words=words)
