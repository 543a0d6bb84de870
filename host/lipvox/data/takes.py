"""One recording of a word or sentence."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from numpy.typing import ArrayLike

from lipvox.media.chunks import Chunk, Picture, Sound, checked_samples


@dataclass(frozen=True)
class Take:
    path: Path  #: of a take in memory, only its name
    words: tuple[str, ...]  #: one label, which may hold spaces, or the words of a transcript
    start: float | None = None  #: seconds; None is the file's own start or end
    end: float | None = None
    speaker: str | None = None
    _: KW_ONLY
    row: str | None = None  #: the list and row that it comes from
    chunks: tuple[Chunk, ...] = field(default=(), repr=False)  #: of a take in memory

    @staticmethod
    def from_samples(
        samples: ArrayLike,
        words: str | Sequence[str],
        pictures: Sequence[Picture] = (),
        speaker: str | None = None,
    ) -> Take:
        """A take in memory: mono sound at 16 kHz with full scale at 1, and any pictures."""
        said = (words,) if isinstance(words, str) else tuple(words)
        chunks: tuple[Chunk, ...] = (Sound(0.0, checked_samples(samples)), *pictures)
        return Take(Path(f"{' '.join(said)} (in memory)"), said, speaker=speaker, chunks=chunks)

    @property
    def label(self) -> str:
        return " ".join(self.words)

    @property
    def is_sentence(self) -> bool:
        return len(self.words) > 1

    @property
    def name(self) -> str:
        """How messages refer to it."""
        return f"{self.row} ({self.path.name})" if self.row else str(self.path)
