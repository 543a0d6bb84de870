"""The genetic trainer of Makhlouf, Lazli and Bensaker (2013), and the random restarts that it must beat.

Every word has a population of its own. One array holds a member of each, so that one pass trains them all.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipvox.frontend.sliding import Floats
from lipvox.papers.tables import Table
from lipvox.training.coupled import Coupling, Trained
from lipvox.training.lattice import Indices
from lipvox.training.training_set import PAUSE, TrainingSet
from lipvox_hw.extras import require

POPULATION, PARENTS, GENERATIONS = 8, 4, 50
CROSSOVER, MUTATION = 0.5, 0.01
MUTATION_STEP = 0.1
#: Of Baum-Welch, on each new member.
ROUNDS = 2
#: Of Baum-Welch, on each random restart: enough to converge.
RESTART_ROUNDS = 17
#: As many as take the work of the genetic trainer.
RESTARTS = ROUNDS * (POPULATION + (POPULATION - PARENTS) * (GENERATIONS - 1)) // RESTART_ROUNDS


class _Members(NamedTuple):
    genes: list[Floats]  #: A, then each stream's B: [members, states, ...] chances
    costs: np.ndarray  #: [members, families]: minus the log-likelihood of the family's takes

    def joined(self, more: _Members) -> _Members:
        genes = [np.concatenate(pair) for pair in zip(self.genes, more.genes, strict=True)]
        return _Members(genes, np.concatenate([self.costs, more.costs]))


class _Breeder:
    """A family is a word, or all the words that share states or takes and so cannot be judged apart."""

    def __init__(
        self, dataset: TrainingSet, coupling: Coupling, start: Trained, rng: np.random.Generator
    ) -> None:
        require("papers", "this trainer", "use --trainer em")
        from scipy import sparse

        self._coupling, self._start, self._rng = coupling, start, rng
        links = [(words[0].states[0], state) for words in dataset.said for w in words for state in w.states]
        graph = sparse.coo_array((np.ones(len(links)), np.transpose(links)), (dataset.states, dataset.states))
        self._families, self._family = sparse.csgraph.connected_components(graph, directed=False)
        self._take_family = self._family[[words[0].states[0] for words in dataset.said]]
        self._states = np.arange(dataset.states)
        self._sizes = np.bincount(self._family)
        rank = np.argsort(np.argsort(self._family, kind="stable"))
        self._place = rank - (np.cumsum(self._sizes) - self._sizes)[self._family]  # among its family's states

    def random(self, count: int) -> list[Floats]:
        shapes = [(count, *rows.shape) for rows in _genes(self._start)]
        return [_normalised(1 - self._rng.random(shape, np.float32)) for shape in shapes]

    def trained(self, genes: list[Floats], rounds: int) -> _Members:
        """After Baum-Welch. The fitness is that found by its last round, which that round only improves."""
        members = [self._coupling.baum_welch(self._model(rows), rounds) for rows in zip(*genes, strict=True)]
        costs = [np.bincount(self._take_family, member.occupancy.costs, self._families) for member in members]
        return _Members([np.stack(rows) for rows in zip(*map(_genes, members), strict=True)], np.array(costs))

    def fittest(self, members: _Members, count: int) -> _Members:
        ranks = np.argsort(members.costs, axis=0, kind="stable")[:count]
        genes = [rows[ranks[:, self._family], self._states] for rows in members.genes]
        return _Members(genes, np.take_along_axis(members.costs, ranks, axis=0))

    def children(self, parents: _Members, count: int) -> list[Floats]:
        """By one-point crossover between rows, then mutation."""
        rng, shape = self._rng, (count, self._families)
        first = rng.integers(PARENTS, size=shape)
        second = (first + rng.integers(1, PARENTS, size=shape)) % PARENTS
        length = self._sizes * len(parents.genes)
        cut = np.where(rng.random(shape) < CROSSOVER, rng.integers(1, length, size=shape), length)
        children = []
        for matrix, rows in enumerate(parents.genes):
            before = matrix * self._sizes[self._family] + self._place < cut[:, self._family]
            parent: Indices = np.where(before, first[:, self._family], second[:, self._family])
            child = rows[parent, self._states]
            child += (rng.random(child.shape) < MUTATION) * rng.uniform(0, MUTATION_STEP, child.shape)
            children.append(_normalised(child))
        return children

    def best(self, members: _Members) -> Trained:
        return self._coupling.baum_welch(self._model([rows[0] for rows in self.fittest(members, 1).genes]), 1)

    def _model(self, genes: Sequence[Floats]) -> Trained:
        """All members begin with the same pause, which belongs to no word."""
        genes = [rows.copy() for rows in genes]
        for rows, usual in zip(genes, _genes(self._start), strict=True):
            rows[PAUSE] = usual[PAUSE]
        moves, *chances = genes
        tables = [None if table is None else Table(chances.pop(0)) for table in self._start.emissions]
        return Trained(list(tables), -np.log(moves), self._start.occupancy)


def evolved(dataset: TrainingSet, coupling: Coupling, start: Trained, rng: np.random.Generator) -> Trained:
    breeder = _Breeder(dataset, coupling, start, rng)
    population = breeder.trained(breeder.random(POPULATION), ROUNDS)
    for _ in range(GENERATIONS - 1):
        parents = breeder.fittest(population, PARENTS)
        population = parents.joined(breeder.trained(breeder.children(parents, POPULATION - PARENTS), ROUNDS))
    return breeder.best(population)


def restarted(
    dataset: TrainingSet, coupling: Coupling, start: Trained, rng: np.random.Generator, starts: int = RESTARTS
) -> Trained:
    """Each word's best of several random starts."""
    breeder = _Breeder(dataset, coupling, start, rng)
    return breeder.best(breeder.trained(breeder.random(starts), RESTART_ROUNDS))


def _genes(trained: Trained) -> list[Floats]:
    return [
        np.exp(-trained.leaving),
        *(table.chances for table in trained.emissions if isinstance(table, Table)),
    ]


def _normalised(rows: Floats) -> Floats:
    return rows / rows.sum(axis=-1, keepdims=True)
