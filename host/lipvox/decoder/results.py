"""What the recogniser tells its user. Times are seconds of the input."""

from dataclasses import dataclass
from typing import NamedTuple


class TimedWord(NamedTuple):
    label: str
    start: float
    end: float


@dataclass(frozen=True)
class Heard:
    """A command: one word, or a sentence of the grammar."""

    label: str  #: for a sentence, its words with spaces between
    index: int  #: the place of its first word among the model's labels
    start: float
    end: float
    confidence: float  #: from 0 to 1; 0.5 is the border at the usual sensitivity
    streams: tuple[str, ...]  #: "audio", "video" or both: those that were used
    speaker: str | None
    words: tuple[TimedWord, ...]


@dataclass(frozen=True)
class Result:
    """What one take held."""

    best: Heard | None  #: what fits best, however poorly; None if no command could be in the take
    accepted: bool
    cost: int | None  #: the board's integer for the best path
    streams: tuple[str, ...]

    @property
    def label(self) -> str | None:
        return self.best.label if self.best and self.accepted else None

    @property
    def index(self) -> int | None:
        return self.best.index if self.best and self.accepted else None
