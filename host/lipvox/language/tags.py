"""What a sentence means: the intent and slots that the tags of its grammar give it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

START, END = 0, 1
#: The kinds of step. A slot's words lie between an `OPEN` and a `CLOSE`.
SKIP, WORD, INTENT, SLOT, OPEN, CLOSE = "skip", "word", "intent", "slot", "open", "close"


class Step(NamedTuple):
    source: int
    target: int
    kind: str
    name: str = ""  #: of the word, intent or slot
    value: str = ""


class Meaning(NamedTuple):
    intent: str | None
    slots: dict[str, str]


@dataclass(frozen=True)
class TagGraph:
    """The grammar as it was written, since the smallest graph merges paths whose tags differ."""

    steps: tuple[Step, ...] = ()

    @cached_property
    def intents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step.name for step in self.steps if step.kind == INTENT))

    @cached_property
    def slots(self) -> dict[str, set[str]]:
        """Each slot, with whatever its value may begin with."""
        words, values = {step.name for step in self.steps if step.kind == WORD}, defaultdict[str, set](set)
        for step in self.steps:
            if step.kind in (SLOT, OPEN):
                values[step.name] |= {step.value} if step.kind == SLOT else words
        return dict(values)

    def meaning(self, words: Sequence[str]) -> Meaning:
        """The first intent counts, and the values of a slot that comes again are joined by spaces."""
        intents, values, filling = [], defaultdict(list), []
        for step in self._path(words):
            if step.kind == INTENT:
                intents.append(step.name)
            elif step.kind == SLOT:
                values[step.name].append(step.value)
            elif step.kind == OPEN:
                filling.append(step.name)
            elif step.kind == CLOSE:
                filling.pop()
            elif step.kind == WORD:
                for name in dict.fromkeys(filling):
                    values[name].append(step.name)
        return Meaning(next(iter(intents), None), {name: " ".join(parts) for name, parts in values.items()})

    def _path(self, words: Sequence[str]) -> list[Step]:
        """Depth first, so that of two ways to read the words, the one written first is taken."""
        path: list[Step] = []
        untried, seen = [(step, 0, 0) for step in self._leaving.get(START, ())], set()
        while untried:
            step, said, depth = untried.pop()
            if step.kind == WORD and step.name not in words[said : said + 1]:
                continue
            place = step.target, said + (step.kind == WORD)
            if place not in seen:
                seen.add(place)
                path[depth:] = [step]
                if place == (END, len(words)):
                    return path
                untried += [(onward, place[1], depth + 1) for onward in self._leaving.get(step.target, ())]
        return []

    @cached_property
    def _leaving(self) -> dict[int, list[Step]]:
        leaving = defaultdict(list)
        for step in reversed(self.steps):
            leaving[step.source].append(step)
        return leaving
