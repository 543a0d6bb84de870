"""Checking the commands that a user names against those that listening can give."""

import difflib
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lipvox.data.words import checked_word
from lipvox.language.graph import WordGraph
from lipvox_hw.errors import LipvoxError

if TYPE_CHECKING:
    from lipvox.model.model import Model

_LISTED = 8


class Commands:
    """What a model can give while it listens, once any wake word is taken off."""

    def __init__(self, model: Model, wake: str | None = None) -> None:
        self.labels, self.speakers = model.labels, model.speakers
        self.has_grammar = model.grammar is not None
        graph = model.grammar or WordGraph.one_of(model.labels)  # free sentences come one word at a time
        self.tags = graph.tags
        self._finals, known = graph.finals, set(model.labels)
        self._arcs: dict[int, list[tuple[str, int]]] = defaultdict(list)
        for source, target, word in graph.arcs:
            self._arcs[source] += [(f"{word} ", target)] * (word in known)
        self.wake = None if wake is None else checked_word(wake, "--wake")
        if self.wake is None:
            return
        if not self._ends(self.wake):
            raise self._refusal(self.wake, "--wake", "no sentence of the grammar begins with")
        if self.labels == (self.wake,):
            raise LipvoxError(f"--wake: {wake!r} is the model's only word, so no command could follow it")

    def __contains__(self, label: str) -> bool:
        if self.has_grammar and self.wake and self._ends(f"{self.wake} {label}") & self._finals:
            return True
        return not self._loses_its_start(label) and self.is_whole(label)

    def is_whole(self, label: str) -> bool:
        """Whether it is heard when it is said alone."""
        return bool(self._ends(label) & self._finals)

    def named(self, text: str, where: str) -> str:
        """The command that `text` spells."""
        label = checked_word(text, where)
        if label in self:
            return label
        if self._loses_its_start(label):
            raise LipvoxError(f"{where}: {label!r} is never given, since the wake word is taken off")
        raise self._refusal(label, where, "the grammar has no whole sentence")

    def _loses_its_start(self, label: str) -> bool:
        is_sentence = self.has_grammar and label not in self.labels
        return label == self.wake or bool(self.wake and is_sentence and label.startswith(f"{self.wake} "))

    def _ends(self, text: str) -> set[int]:
        """The nodes that `text` can lead to. There may be several, since a word may hold spaces."""
        text += " "
        reached: dict[int, set[int]] = defaultdict(set, {0: {0}})
        for place in range(len(text)):
            for word, target in (arc for node in reached[place] for arc in self._arcs[node]):
                if text.startswith(word, place):
                    reached[place + len(word)].add(target)
        return reached[len(text)]

    def _refusal(self, text: str, where: str, lack: str) -> LipvoxError:
        parts = {part for label in self.labels for part in label.split()}
        if self.has_grammar and parts.issuperset(text.split()):
            return LipvoxError(f"{where}: {lack} {text!r}, so it can never be heard")
        if " " in text and set(self.labels).issuperset(text.split()):
            return LipvoxError(f"{where}: {text!r} is heard one word at a time; train with --grammar")
        word = next(word for word in text.split() if word not in parts) if self.has_grammar else text
        return LipvoxError(f"{where}: the model has no word {word!r}; {_hint(word, self.labels)}")


def _hint(word: str, labels: Sequence[str]) -> str:
    caseless = {label.casefold(): label for label in labels}
    if close := difflib.get_close_matches(word.casefold(), caseless, 1):
        return f"did you mean {caseless[close[0]]!r}?"
    return "it knows " + ", ".join([*labels[:_LISTED], *["..."] * (len(labels) > _LISTED)])
