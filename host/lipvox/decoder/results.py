"""What the recogniser tells its user. Times are seconds of the input."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple


class TimedWord(NamedTuple):
    label: str
    start: float
    end: float


class Alternative(NamedTuple):
    label: str
    score: float  #: how much better than no word it fits, as a share of the best word's lead


class Reason(StrEnum):
    """Why something was rejected."""

    POOR_FIT = "poor fit"
    TIE = "two words fit alike"
    CLIPPED = "clipped"
    TOO_SHORT = "too short"
    NO_SPEECH = "no command"
    UNHEARD = "seen but not heard"
    UNSEEN = "no speaking mouth"
    ASLEEP = "no wake word"


@dataclass(frozen=True)
class Heard:
    """A command: one word, or a sentence of the grammar."""

    label: str  #: for a sentence, its words with spaces between
    index: int  #: of its first word
    start: float
    end: float
    confidence: float  #: from 0 to 1; 0.5 is the border at the usual sensitivity
    streams: tuple[str, ...]  #: "audio", "video" or both: those that were used
    speaker: str | None
    words: tuple[TimedWord, ...]
    intent: str | None = None  #: this and the slots come from the grammar's tags
    slots: dict[str, str] = field(default_factory=dict, hash=False)

    def as_json(self, *, stamped: bool = False) -> dict[str, object]:
        """The documented keys. If `stamped`, the time of day is among them."""
        words = [w._replace(start=round(w.start, 3), end=round(w.end, 3))._asdict() for w in self.words]
        rounded = {name: round(getattr(self, name), 3) for name in ("start", "end", "confidence")}
        now = {"time": datetime.now().astimezone().isoformat(timespec="milliseconds")} if stamped else {}
        return vars(self) | rounded | {"words": words} | now


@dataclass(frozen=True)
class Candidate:
    """What the scorer found, whether or not it was accepted."""

    heard: Heard
    reason: Reason | None  #: None if it was accepted
    alternatives: tuple[Alternative, ...]  #: the best few words; of a sentence, for its least certain word

    @property
    def accepted(self) -> bool:
        return self.reason is None


@dataclass(frozen=True)
class Result:
    """What one take held."""

    best: Heard | None  #: what fits best, however poorly; None if no command could be in the take
    reason: Reason | None  #: None if that was accepted
    cost: int | None  #: the board's integer for the best path
    streams: tuple[str, ...]
    alternatives: tuple[Alternative, ...] = ()
    commands: tuple[Heard, ...] = ()  #: all that were accepted, in order

    @property
    def accepted(self) -> bool:
        return self.reason is None

    @property
    def label(self) -> str | None:
        return self.best.label if self.best and self.accepted else None

    @property
    def index(self) -> int | None:
        return self.best.index if self.best and self.accepted else None
