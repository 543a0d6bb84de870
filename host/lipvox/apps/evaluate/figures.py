"""From each take's result to the figures of a run."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from lipvox.data.takes import Take
from lipvox.decoder.results import Result
from lipvox.model.model import Model


class Trial(NamedTuple):
    take: Take
    said: tuple[str, ...]  #: in the model's words
    is_known: bool
    result: Result

    @staticmethod
    def of(take: Take, result: Result, model: Model) -> Trial:
        return Trial(take, _in_words(take.label, model), is_taught(take.label, model), result)

    @property
    def heard(self) -> tuple[str, ...]:
        """The best words, before rejection."""
        return tuple(word.label for word in self.result.best.words) if self.result.best else ()

    @property
    def is_right(self) -> bool:
        return " ".join(self.heard) == self.take.label


@dataclass(frozen=True)
class Evaluation:
    """One run over all takes. Each figure is a fraction, or None if there are no takes to count."""

    snr: float | None
    streams: tuple[str, ...]
    trials: tuple[Trial, ...]

    @property
    def count(self) -> int:
        return len(self.trials)

    @property
    def known(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.is_known]

    @property
    def accuracy(self) -> float | None:
        """Takes of known words whose best word is right, before rejection."""
        return _share(trial.is_right for trial in self.known)

    @property
    def hit_rate(self) -> float | None:
        """Takes of known words that are right and accepted."""
        return _share(trial.is_right and trial.result.accepted for trial in self.known)

    @property
    def frr(self) -> float | None:
        """Takes of known words that are rejected."""
        return _share(not trial.result.accepted for trial in self.known)

    @property
    def far(self) -> float | None:
        """Takes of unknown words that are accepted."""
        return _share(trial.result.accepted for trial in self.trials if not trial.is_known)

    @property
    def wer(self) -> float | None:
        """Words substituted, dropped or inserted, over words said."""
        said = sum(len(trial.said) for trial in self.trials)
        return sum(word_errors(trial.said, trial.heard) for trial in self.trials) / said if said else None

    @property
    def speaker_accuracy(self) -> float | None:
        named = [(trial.result.best, trial.take.speaker) for trial in self.known if trial.take.speaker]
        return _share(best is not None and best.speaker == speaker for best, speaker in named)

    def figures(self, model: Model) -> dict[str, float | None]:
        """Those that mean something for this model, by name."""
        names = ["snr", "count", "accuracy", "hit_rate", "frr", "far"]
        names += ["wer"] * model.hears_sentences
        names += ["speaker_accuracy"] * bool(model.speakers)
        return {name: getattr(self, name) for name in names}


def word_errors(said: Sequence[str], heard: Sequence[str]) -> int:
    """The edit distance."""
    row = list(range(len(heard) + 1))
    for count, word in enumerate(said, start=1):
        above, row = row, [count]
        for place, other in enumerate(heard):
            row.append(min(above[place] + (word != other), above[place + 1] + 1, row[place] + 1))
    return row[-1]


def is_taught(text: str, model: Model) -> bool:
    said = _in_words(text, model)
    return set(said) <= set(model.labels) and model.graph.accepts(said)


def _in_words(text: str, model: Model) -> tuple[str, ...]:
    """A sentence is cut at spaces, but not inside a label."""
    if not model.hears_sentences:
        return (text,)
    phrases = sorted((label for label in model.labels if " " in label), key=len, reverse=True)
    return tuple(re.findall("|".join(rf"{word}(?!\S)" for word in [*map(re.escape, phrases), r"\S+"]), text))


def _share(truths: Iterable[bool]) -> float | None:
    counted = list(truths)
    return fmean(counted) if counted else None
