"""How readily words are accepted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from lipvox.data.words import normalise_word
from lipvox_hw.errors import LipvoxError


@dataclass(frozen=True)
class Sensitivity:
    """A word is accepted when its confidence is at least 1 - sensitivity: at 1, whatever fits best is."""

    overall: float = 0.5
    words: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for value in self.overall, *self.words.values():
            if not 0 <= value <= 1:
                raise LipvoxError(f"a sensitivity of {value} is out of range; choose from 0 to 1")

    @staticmethod
    def of(given: Sensitivity | float | None) -> Sensitivity:
        if isinstance(given, Sensitivity):
            return given
        return Sensitivity() if given is None else Sensitivity(given)

    @staticmethod
    def parse(settings: Iterable[str] | None) -> Sensitivity:
        """From settings such as "0.7", for all words, and "stop=0.9", for one."""
        values = {}
        for setting in settings or ():
            word, _, number = setting.rpartition("=")
            try:
                values[normalise_word(word)] = float(number.replace(",", "."))
            except ValueError:
                raise LipvoxError(f"{setting!r} is no sensitivity; write 0.7, or WORD=0.7") from None
        return Sensitivity(values.pop("", Sensitivity.overall), values)

    def accepts(self, labels: Iterable[str], confidence: float) -> bool:
        """A sentence goes by the least sensitive of its words that have a setting of their own."""
        own = [self.words[label] for label in labels if label in self.words]
        return confidence >= 1 - min(own, default=self.overall)
