"""From a graph with empty steps and choices to the smallest graph of words with the same sentences."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from lipvox import limits
from lipvox.language.graph import WordArc, WordGraph
from lipvox.language.tags import END, SKIP, START, WORD, Step, TagGraph
from lipvox_hw.errors import LipvoxError

#: For each node, where each word leads.
_Table = list[dict[str, int]]


class Automaton:
    """Sentences lead from START to END. Short grammars can have huge graphs, so the work is counted."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._nodes = 2
        self._skips: dict[int, list[int]] = defaultdict(list)
        self._words: dict[int, list[tuple[str, int]]] = defaultdict(list)
        self._written: list[Step] = []
        self._steps = 0

    def new_node(self) -> int:
        self._spend(1)
        self._nodes += 1
        return self._nodes - 1

    def join(self, source: int, target: int, kind: str = SKIP, name: str = "", value: str = "") -> None:
        self._spend(1)
        self._written.append(Step(source, target, kind, name, value))
        if kind == WORD:
            self._words[source].append((name, target))
        else:
            self._skips[source].append(target)

    def smallest_graph(self) -> WordGraph:
        """Nodes are numbered breadth first in the order of their words: equal languages give equal graphs."""
        table, finals = self._deterministic()
        kinds = self._alike_nodes(table, finals)
        number, order, arcs = {kinds[0]: 0}, [0], []
        for source, node in enumerate(order):
            for word, target in table[node].items():
                if kinds[target] not in number:
                    number[kinds[target]] = len(order)
                    order.append(target)
                arcs.append(WordArc(source, number[kinds[target]], word))
        if not arcs:
            raise LipvoxError(f"{self._name}: the grammar allows no words at all")
        limits.GRAMMAR_NODES.check(len(order), self._name)
        limits.GRAMMAR_ARCS.check(len(arcs), self._name)
        has_tags = any(step.kind not in (SKIP, WORD) for step in self._written)
        tags = TagGraph(tuple(self._written) if has_tags else ())
        return WordGraph(len(order), tuple(arcs), frozenset(number[kinds[node]] for node in finals), tags)

    def _deterministic(self) -> tuple[_Table, set[int]]:
        """The subset construction, over the nodes from which END can be reached."""
        sources = defaultdict(list)
        for node in range(self._nodes):
            for target in [*self._skips[node], *(target for _, target in self._words[node])]:
                sources[target].append(node)
        useful = self._reach([END], sources)
        subsets = [self._reach([START], self._skips) & useful]
        number = {subsets[0]: 0}
        table: _Table = []
        for subset in subsets:
            targets = defaultdict(list)
            for node in subset:
                self._spend(len(self._words[node]))
                for word, target in self._words[node]:
                    targets[word].append(target)
            table.append({})
            for word in sorted(targets):
                if reached := self._reach(targets[word], self._skips) & useful:
                    if reached not in number:
                        number[reached] = len(subsets)
                        subsets.append(reached)
                    table[-1][word] = number[reached]
        return table, {node for node, subset in enumerate(subsets) if END in subset}

    def _alike_nodes(self, table: _Table, finals: set[int]) -> list[int]:
        """Moore's refinement: nodes keep the same number only if the same sentences follow them."""
        kinds = [int(node in finals) for node in range(len(table))]
        while True:
            self._spend(len(table) + sum(map(len, table)) // 4)
            number: dict[tuple, int] = {}
            finer = [
                number.setdefault((kind, *row, *(kinds[target] for target in row.values())), len(number))
                for kind, row in zip(kinds, table, strict=True)
            ]
            if len(number) == len(set(kinds)):
                return finer
            kinds = finer

    def _reach(self, nodes: Iterable[int], steps: Mapping[int, list[int]]) -> frozenset[int]:
        reached = set(nodes)
        queue = list(reached)
        for node in queue:
            self._spend(1 + len(steps[node]))
            queue += set(steps[node]) - reached
            reached.update(steps[node])
        return frozenset(reached)

    def _spend(self, steps: int) -> None:
        self._steps += steps
        limits.GRAMMAR_STEPS.check(self._steps, self._name)
