"""Noticing that a model's file has been replaced."""

import logging
import time
from pathlib import Path

from lipvox.model.model import Model
from lipvox.storage import PathLike
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

LOOK_SECONDS = 1.0


class ModelFile:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._stamp, self._due = self._stamped(), 0.0  # before loading, so that no change slips between
        self.model = Model.load(path)  #: the latest that could be read

    def changed(self) -> bool:
        """Whether `model` has just been read anew. It is cheap enough to ask for each chunk."""
        if time.monotonic() < self._due:
            return False
        self._due, stamp = time.monotonic() + LOOK_SECONDS, self._stamped()
        if stamp in (None, self._stamp):
            return False
        self._stamp = stamp
        try:
            self.model = Model.load(self.path)
        except LipvoxError as fault:
            keep_old_model(fault)
            return False
        return True

    def _stamped(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns


def keep_old_model(fault: LipvoxError) -> None:
    log.warning("going on with the model as it was: %s", fault)
