"""What was heard lately. It lives in memory: only an event that the user marks reaches the disk."""

import itertools
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from lipvox.apps.record.filing import Cut
from lipvox.apps.web.workspace import Workspace
from lipvox.decoder.results import Candidate
from lipvox_hw.errors import LipvoxError

MOST_EVENTS, MOST_BYTES = 30, 50_000_000


@dataclass
class _Event:
    fields: dict[str, object]
    cut: Cut | None = None
    saved: Path | None = None


class Journal:
    def __init__(self) -> None:
        self.is_keeping = False  #: whether events keep their sound and pictures
        self._events: dict[int, _Event] = {}
        # Numbers differ from one run to the next, so that a page left open cannot mark the wrong event.
        self._numbers, self._lock = itertools.count(time.time_ns() // 1_000_000), threading.RLock()

    def state(self) -> dict[str, object]:
        with self._lock:
            events = [
                event.fields | {"id": number, "is_kept": event.cut is not None}
                for number, event in reversed(self._events.items())
            ]
        return {"events": events, "is_keeping": self.is_keeping}

    def keep(self, is_keeping: bool) -> None:
        with self._lock:
            self.is_keeping = is_keeping
            for event in () if is_keeping else self._events.values():
                event.cut = None

    def add(self, candidate: Candidate) -> int:
        with self._lock:
            number = next(self._numbers)
            self._events[number] = _Event(
                candidate.heard.as_json(stamped=True) | {"reason": candidate.reason}
            )
            self._events = dict(list(self._events.items())[-MOST_EVENTS:])
        return number

    def attach(self, number: int, cut: Cut) -> None:
        with self._lock:
            if self.is_keeping and number in self._events:
                self._events[number].cut = cut
            held = 0
            for event in reversed(self._events.values()):
                held += len(event.cut.content) + event.cut.samples.nbytes if event.cut else 0
                if held > MOST_BYTES:
                    event.cut = None

    def cut(self, number: int) -> Cut:
        event = self._events.get(number)
        if not event or not (cut := event.cut):
            raise LipvoxError("the sound of that event is not kept; switch keeping on, and say it again")
        return cut

    def mark(self, number: int, word: str | None, workspace: Workspace) -> None:
        """File the event as a take of `word`, or of no command. Marking it again moves the take."""
        with self._lock:
            cut, event = self.cut(number), self._events[number]
            before = event.saved if event.saved and event.saved.exists() else None
            is_ours = before and before.read_bytes() == cut.content  # its name may have gone to a new take
            event.saved, event.fields["marked"] = workspace.add_take(word, cut), {"word": word}
            if before and is_ours:
                before.unlink()
