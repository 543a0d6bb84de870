"""One recording of a word or sentence."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Take:
    path: Path
    words: tuple[str, ...]  #: one label, which may hold spaces, or the words of a transcript
    is_sentence: bool = False
    start: float | None = None  #: seconds; None is the file's own start or end
    end: float | None = None
    speaker: str | None = None
    row: str | None = None  #: the list and row that it comes from

    @property
    def label(self) -> str:
        return " ".join(self.words)

    @property
    def name(self) -> str:
        """How messages refer to it."""
        return f"{self.row} ({self.path.name})" if self.row else str(self.path)
