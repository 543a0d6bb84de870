"""Training's Viterbi and forward-backward, and the judge's alignment, against every path of tiny models."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import logsumexp

from lipvox.decoder.alignment import state_starts
from lipvox.training.lattice import IMPOSSIBLE, Lattices, Segment
from lipvox_hw.contract.network import Move

POOL = 6
PAUSE = Segment((0,), optional=True)
SCRIPTS = [
    (Segment((1, 2, 3)),),
    (PAUSE, Segment((4, 5)), PAUSE),
    (Segment((1, 2)), PAUSE, Segment((2, 5, 3))),
]
LENGTHS = [6, 5, 7]
STEPS = {Move.STAY: (0, 0), Move.BOTH: (1, 1), Move.AUDIO: (1, 0), Move.VIDEO: (0, 1)}


def all_paths(script, length, band):
    """Each as a list of (audio state, video state, where `leaving` has the cost of the next step)."""

    def next_segments(segment):
        following = [segment + 1]
        return following + [segment + 2] * (segment + 1 < len(script) and script[segment + 1].optional)

    def walk(frames, segment, i, j):
        if segment >= len(script):
            return
        states = script[segment].states
        if max(i, j) >= len(states) or abs(i - j) > band:
            return
        here, cell, is_exit = (
            (states[i], states[j]),
            (states[max(i, j)], band + i - j),
            i == j == len(states) - 1,
        )
        if frames == 1:
            if is_exit and len(script) in next_segments(segment):
                yield [(*here, None)]
            return
        onward = [(move, (segment, i + a, j + v)) for move, (a, v) in STEPS.items()]
        onward += [(Move.BOTH, (later, 0, 0)) for later in next_segments(segment) if is_exit]
        for move, place in onward:
            for rest in walk(frames - 1, *place):
                yield [(*here, (*cell, move)), *rest]

    return [path for first in next_segments(-1) for path in walk(length, first, 0, 0)]


def expected(emissions, leaving, band, weigh):
    totals, shares, moves = [], np.zeros((2, sum(LENGTHS), POOL)), np.zeros(leaving.shape)
    for take, first in enumerate(np.cumsum(LENGTHS) - LENGTHS):
        paths = all_paths(SCRIPTS[take], LENGTHS[take], band)
        audio, video = emissions[take]
        costs = np.array(
            [
                sum(
                    audio[t, a] + video[t, v] + (leaving[step] if step else 0)
                    for t, (a, v, step) in enumerate(p)
                )
                for p in paths
            ]
        )
        total, weights = weigh(costs)
        totals.append(total)
        for path, weight in zip(paths, weights, strict=True):
            for frame, (a, v, step) in enumerate(path, start=first):
                shares[[0, 1], frame, [a, v]] += weight
                if step:
                    moves[step] += weight
    return totals, shares, moves


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("band", [0, 1, 2])
@pytest.mark.parametrize(
    ("method", "weigh"),
    [
        ("best_paths", lambda costs: (costs.min(), costs == costs.min())),
        ("all_paths", lambda costs: (-logsumexp(-costs), np.exp(-costs - logsumexp(-costs)))),
    ],
)
def test_the_lattice_equals_the_enumeration(seed, band, method, weigh):
    rng = np.random.default_rng(seed)
    emissions = [3 * rng.random((2, length, POOL), np.float32) for length in LENGTHS]
    leaving = 2 * rng.random((POOL, 2 * band + 1, len(Move)), np.float32)
    lattices = Lattices(SCRIPTS, LENGTHS, band)
    found = getattr(lattices, method)(lambda take, states: emissions[take][:, :, states], leaving)
    totals, shares, moves = expected(emissions, leaving, band, weigh)
    np.testing.assert_allclose(found.costs, totals, rtol=1e-5)
    np.testing.assert_allclose(found.moves, moves, atol=1e-4)
    for stream, wanted in zip(found.streams, shares, strict=True):
        dense = np.zeros_like(wanted)
        np.add.at(dense, (stream.frame, stream.state), stream.weight)
        np.testing.assert_allclose(dense, wanted, atol=5e-3)  # cells under a thousandth are dropped


def test_a_take_shorter_than_its_word_teaches_nothing():
    lattices = Lattices([(Segment((1, 2, 3)),)], [2], 1)
    found = lattices.best_paths(
        lambda _, states: np.ones((2, 2, len(states))), np.ones((POOL, 3, 4), np.float32)
    )
    assert found.costs[0] >= IMPOSSIBLE
    assert not found.moves.any() and not found.streams[0].weight.any()


@pytest.mark.parametrize(("frames", "states"), [(1, 1), (4, 4), (9, 1), (9, 4), (11, 6)])
def test_the_judges_alignment_is_the_cheapest_of_all(frames, states):
    costs = np.random.default_rng(frames).random((frames, states))

    def total(starts):
        return costs[np.arange(frames), np.arange(states).repeat(np.diff(starts, append=frames))].sum()

    best = min(([0, *cuts] for cuts in combinations(range(1, frames), states - 1)), key=total)
    assert state_starts(costs).tolist() == best
