"""Running actions in the order heard, but never late."""

import logging
import math
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Self

from lipvox.apps.actions.table import ANY_WORD, Action, intent_key
from lipvox.urls import masked

if TYPE_CHECKING:
    from lipvox.decoder.results import Heard

log = logging.getLogger(__name__)

MOST_RUNNING = 32
#: An action waits this long for the one before, so that quick ones keep their order, and then runs beside it.
TURN_SECONDS = 0.5
_WATCH_SECONDS = 0.05


class ActionRunner:
    """A context manager. It ends by waiting for the actions or, on an exception, by killing them."""

    def __init__(self, actions: Mapping[str, Action], *, dry_run: bool = False) -> None:
        self.actions, self._dry_run = actions, dry_run
        self._last_run: dict[str, float] = {}
        self._threads = ThreadPoolExecutor(MOST_RUNNING, "action")
        self._running: list[Future] = []
        self._abandoned = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if not failure:
                wait(self._running)
        finally:
            self._abandoned.set()
            self._threads.shutdown()

    def submit(self, heard: Heard, *, is_command: bool = True) -> None:
        """Start a word's action, if it has one. Returns at once. The wake word has only its own."""
        word = heard.label
        keys = (word, intent_key(heard.intent or ""), ANY_WORD) if is_command else (word,)
        action = next((self.actions[key] for key in keys if key in self.actions), None)
        if not action:
            return
        if heard.end - self._last_run.get(word, -math.inf) < action.cooldown:
            log.warning("%r does nothing so soon again: its cooldown is %g s", word, action.cooldown)
            return
        values = {"label": word, "index": str(heard.index), "confidence": f"{heard.confidence:.2f}"}
        values |= {"speaker": heard.speaker or "", "intent": heard.intent or ""}
        command = action.filled(values | {f"slots.{name}": value for name, value in heard.slots.items()})
        before, self._running = self._running[-1:], [job for job in self._running if not job.done()]
        if self._dry_run:
            log.warning("dry run: %r would run %s", word, shlex.join(map(masked, command)))
        elif len(self._running) >= MOST_RUNNING:
            log.warning("the action for %r is dropped: %d others still run", word, MOST_RUNNING)
            return
        else:
            self._running.append(self._threads.submit(self._work, before, word, action, command))
        self._last_run[word] = heard.end

    def _work(self, before: list[Future], word: str, action: Action, command: list[str]) -> None:
        wait(before, TURN_SECONDS)
        if not self._abandoned.is_set() and (failure := self._run(action, command)):
            log.warning("the action for %r failed: %s %s", word, command[0], failure)

    def _run(self, action: Action, command: list[str]) -> str | None:
        """What went wrong, if anything."""
        deadline = time.monotonic() + action.timeout
        try:
            with _started(command, action) as process:
                while time.monotonic() < deadline and not self._abandoned.is_set():
                    with suppress(subprocess.TimeoutExpired):
                        status = process.wait(_WATCH_SECONDS)
                        return f"ended with status {status}" if status else None
        except (OSError, ValueError) as error:
            return f"did not start ({error})"
        return "was interrupted" if self._abandoned.is_set() else f"was killed after {action.timeout:g} s"


@contextmanager
def _started(command: list[str], action: Action) -> Iterator[subprocess.Popen]:
    """A program that is killed when the block is left or lipvox dies. Its output stays out of the results."""
    process = subprocess.Popen(
        command,
        cwd=action.folder,
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        stderr=sys.stderr,
        start_new_session=True,
    )
    guard = None
    try:
        if sys.platform != "win32":
            # Its input ends when lipvox does, even by SIGKILL. The group holds all that the program started.
            script = f"read line; kill -s KILL -- -{process.pid}"
            guard = subprocess.Popen(["/bin/sh", "-c", script], stdin=subprocess.PIPE, start_new_session=True)
        yield process
    finally:
        if process.poll() is None:
            with suppress(OSError):
                process.kill() if sys.platform == "win32" else os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        if guard:
            guard.kill()
            guard.communicate()
