"""The sentences that may be said, as a graph of words."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from lipvox.language.tags import TagGraph


class WordArc(NamedTuple):
    source: int
    target: int
    word: str


@dataclass(frozen=True)
class WordGraph:
    """A sentence is a path from node 0 to a final node. No two arcs from one node have the same word."""

    nodes: int
    arcs: tuple[WordArc, ...]
    finals: frozenset[int]
    tags: TagGraph = field(default=TagGraph(), compare=False, repr=False)

    @classmethod
    def one_of(cls, words: Iterable[str]) -> Self:
        return cls(2, tuple(WordArc(0, 1, word) for word in dict.fromkeys(words)), frozenset({1}))

    @classmethod
    def any_sequence(cls, words: Iterable[str]) -> Self:
        """Any number of the words, even none: demanding one would double the arcs that a board holds."""
        return cls(1, tuple(WordArc(0, 0, word) for word in dict.fromkeys(words)), frozenset({0}))

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(sorted({arc.word for arc in self.arcs}))

    def with_own_start(self) -> WordGraph:
        """The same sentences, of which none comes back to node 0."""
        again = self.nodes
        if all(arc.target for arc in self.arcs):
            return self
        arcs = [arc._replace(target=arc.target or again) for arc in self.arcs]
        arcs += [arc._replace(source=again) for arc in arcs if arc.source == 0]
        return WordGraph(again + 1, tuple(arcs), frozenset(node or again for node in self.finals))

    def accepts(self, sentence: Iterable[str]) -> bool:
        targets = {(arc.source, arc.word): arc.target for arc in self.arcs}
        node = 0
        for word in sentence:
            node = targets.get((node, word), -1)
        return node in self.finals
