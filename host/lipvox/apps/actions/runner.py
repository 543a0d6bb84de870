"""Running actions one after another, on a thread of their own."""

import logging
import math
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, Self

from lipvox.apps.actions.table import ANY_WORD, Action

if TYPE_CHECKING:
    from lipvox.decoder.results import Heard

log = logging.getLogger(__name__)

MOST_WAITING = 32
_WATCH_SECONDS = 0.05


class ActionRunner:
    """A context manager. It ends by waiting for the actions or, on an exception, by killing them."""

    def __init__(self, actions: Mapping[str, Action], *, dry_run: bool = False) -> None:
        self._actions, self._dry_run = actions, dry_run
        self._last_run: dict[str, float] = {}
        self._waiting: SimpleQueue[tuple[str, Action, list[str]] | None] = SimpleQueue()
        self._abandoned, self._finished = threading.Event(), threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._work, name="actions", daemon=True).start()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._waiting.put(None)
        try:
            if not failure:
                self._finished.wait()
        finally:
            self._abandoned.set()
            self._finished.wait()

    def submit(self, heard: "Heard") -> None:
        """Queue a word's action, if it has one. Returns at once."""
        word = heard.label
        action = self._actions.get(word) or self._actions.get(ANY_WORD)
        if not action:
            return
        if heard.end - self._last_run.get(word, -math.inf) < action.cooldown:
            log.warning("%r does nothing so soon again: its cooldown is %g s", word, action.cooldown)
            return
        values = {"label": word, "index": str(heard.index), "confidence": f"{heard.confidence:.2f}"}
        command = action.filled({**values, "speaker": heard.speaker or ""})
        if self._dry_run:
            log.warning("dry run: %r would run %s", word, shlex.join(command))
        elif self._waiting.qsize() >= MOST_WAITING:
            log.warning("the action for %r is dropped: %d others still wait", word, MOST_WAITING)
            return
        else:
            self._waiting.put((word, action, command))
        self._last_run[word] = heard.end

    def _work(self) -> None:
        try:
            while (job := self._waiting.get()) and not self._abandoned.is_set():
                word, action, command = job
                if failure := self._run(action, command):
                    log.warning("the action for %r failed: %s %s", word, command[0], failure)
        finally:
            self._finished.set()

    def _run(self, action: Action, command: list[str]) -> str | None:
        """What went wrong, if anything. The program's output stays out of lipvox's results."""
        try:
            process = subprocess.Popen(
                command,
                cwd=action.folder,
                stdin=subprocess.DEVNULL,
                stdout=sys.stderr,
                stderr=sys.stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return f"did not start ({error})"
        deadline = time.monotonic() + action.timeout
        while time.monotonic() < deadline and not self._abandoned.is_set():
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(_WATCH_SECONDS)
                return f"ended with status {status}" if status else None
        with suppress(OSError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)  # with whatever it started
            process.wait()
        return "was interrupted" if self._abandoned.is_set() else f"was killed after {action.timeout:g} s"
