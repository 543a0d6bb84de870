"""The decoding graph: the network that a model makes for a board, and what its arcs mean."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lipvox.language.graph import WordGraph
from lipvox.model.parts import States, Word
from lipvox.model.settings import DecoderSettings
from lipvox_hw.contract.network import Arc, Centres, Chains, Move, Network, Replies, Tables
from lipvox_hw.contract.numbers import FILLER, NO_ARC, TRANSITION_MAX


class WordSpan(NamedTuple):
    """An arc of a path, over frames `start` to `end` - 1."""

    arc: int
    start: int
    end: int

    def shifted(self, frames: int) -> WordSpan:
        return WordSpan(self.arc, self.start + frames, self.end + frames)


@dataclass(frozen=True, eq=False)
class DecodingGraph:
    network: Network
    words: tuple[Word, ...]  #: of the first arcs; the others are background
    closing: frozenset[int]  #: the arcs that complete a command while listening
    continuable: frozenset[int]  #: those of them whose command is also the start of a longer one
    finals: frozenset[int]

    @cached_property
    def following(self) -> dict[int, set[str]]:
        """The commands that may be said from each node."""
        labels = defaultdict(set)
        for word, arc in zip(self.words, self.network.arcs, strict=False):
            if word.is_command:
                labels[arc.source].add(word.label)
        return labels

    def traced(self, replies: Replies, node: int, end: int, *, one_command: bool = False) -> list[WordSpan]:
        """The words on the best path that reaches `node` after `end` frames, or only its last command's.

        That is none if the command began before the replies do.
        """
        spans: list[WordSpan] = []
        while end > 0 and (arc := replies.arc.item(end - 1, node)) != NO_ARC:
            is_word = arc < len(self.words)
            if one_command and spans and (arc in self.closing or (node == 0 and not is_word)):
                break
            start = end - replies.age.item(end - 1, node)
            if is_word:
                spans.append(WordSpan(arc, max(start, 0), end))
            node, end = node if arc == FILLER else self.network.arcs[arc].source, start
        return [] if one_command and (end < 0 or node) else spans[::-1]


def decoding_graph(
    graph: WordGraph,
    words: Sequence[Word],
    states: States,
    background: Centres | Tables,
    settings: DecoderSettings,
    *,
    listening: bool,
) -> DecodingGraph:
    """While listening, whatever completes a command leads back to node 0, so that the next may follow."""
    ways = defaultdict(list)
    for source, target, label in graph.arcs:
        ways[label].append((source, target))
    onward = {source for source, _, _ in graph.arcs}
    kept = [node for node in range(graph.nodes) if node in onward or node == 0 or not listening]
    number = {node: place for place, node in enumerate(kept)}
    entry = settings.word_cost if onward & graph.finals else 0
    start = settings.start_cost if listening and onward & graph.finals - {0} else 0
    arcs: list[Arc] = []
    spoken, closing, continuable = [], set(), set()
    openings = {label[:place] for label in ways for place, letter in enumerate(label) if letter == " "}
    for word in words:
        chains = states.picked(word.states).chains()
        # What is no command stands in for a lone word, and otherwise may come before a sentence.
        ignored = [(0, 1 if onward == {0} and 0 not in graph.finals and not listening else 0)]
        for source, target in ways[word.label] if word.is_command else ignored:
            closes = listening and word.is_command and target in graph.finals
            for node in sorted({target if target in number else 0, 0 if closes else target}):
                if closes and node == 0:
                    closing.add(len(arcs))
                    if word.label in openings or (target != 0 and target in onward):
                        continuable.add(len(arcs))
                arcs.append(Arc(chains, number[source], number[node], entry + start * (source == 0)))
                spoken.append(word)
    # Leaving and entering again is cheaper than staying, so that the background's age never saturates.
    transitions = np.zeros((1, 2 * states.band + 1, len(Move)), np.uint8)
    transitions[..., Move.STAY] = TRANSITION_MAX
    pause, nodes = Chains(background, transitions), range(len(kept))
    arcs += [Arc(pause, node, node, settings.hesitation_cost * (listening and node > 0)) for node in nodes]
    finals = frozenset({0}) if listening else graph.finals
    network = Network(tuple(arcs), len(kept), finals | {0})
    return DecodingGraph(network, tuple(spoken), frozenset(closing), frozenset(continuable), finals)
