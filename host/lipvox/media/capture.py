"""A device that is read on a thread of its own, and opened again whenever it is lost."""

import logging
import threading
from abc import ABC, abstractmethod

from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
START_SECONDS = 10.0
_STOP_SECONDS = 2.0


class Capture(ABC):
    """A driver that hangs holds up its own thread, and nothing else."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._fault: str | None = None
        self._tried, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name=kind, daemon=True)

    def start(self, seconds: float = START_SECONDS) -> str | None:
        """Wait for the device's first data. Returns the reason if none comes, and goes on trying."""
        self._thread.start()
        if not self._tried.wait(seconds):
            self._fault = f"the {self._kind} does not answer"
        return self._fault

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(_STOP_SECONDS)

    @abstractmethod
    def _capture(self) -> None:
        """Open the device and read it, calling `_delivered` for its data. LipvoxError says it is lost."""

    def _delivered(self) -> None:
        if self._fault:
            log.warning("the %s is back", self._kind)
        self._fault = None
        self._tried.set()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._capture()
            except LipvoxError as fault:
                if self._tried.is_set() and not self._fault:
                    log.warning("%s; waiting for it to return", fault)
                self._fault = str(fault)
                self._tried.set()
                self._stopping.wait(RETRY_SECONDS)
