"""The golden model against floating point, and floating point against every path."""

from dataclasses import fields, replace
from itertools import pairwise

import numpy as np
import pytest

from lipvox.scorer.opening import open_board
from lipvox_hw.contract.network import Frames, Replies
from lipvox_hw.contract.numbers import AGE_MAX, DEAD, FILLER, NO_ARC
from lipvox_sim.golden import GoldenCore
from random_networks import STYLES, assert_same_replies, random_frames, random_network
from reference_viterbi import Costs, enumerate_paths, viterbi


def varied_network(seed, **options):
    codebooks = (5, 3) if seed % 4 == 3 else None
    return random_network(seed, band=seed % 3, nodes=1 + seed % 5 // 2, codebooks=codebooks, **options)


def whole_costs(replies, scores):
    return np.where(scores == DEAD, np.inf, scores + replies.offset.cumsum()[:, None])


def piece(frames, start, stop):
    part = slice(start, stop)
    return Frames(frames.symbols[part], frames.weight[part], frames.filler[part], restart=not start)


@pytest.mark.parametrize("seed", range(12))
def test_floating_point_viterbi_finds_the_best_of_all_paths(seed):
    network = varied_network(seed, words=3, states=(2, 3))
    costs = Costs(network, random_frames(seed, network, 6))
    found, enumerated = viterbi(costs), enumerate_paths(costs)
    assert np.isfinite(enumerated[0][-1]).any()
    np.testing.assert_array_equal(found, enumerated)


@pytest.mark.parametrize("seed", range(24))
def test_rounding_costs_less_than_two_a_frame(seed):
    network = varied_network(seed, words=5)
    frames = random_frames(seed, network, 20)
    replies, costs = GoldenCore(network).score(frames), Costs(network, frames)
    exits, _ = viterbi(costs)
    exact = np.column_stack(
        [exits[:, costs.targets == node].min(axis=1, initial=np.inf) for node in range(network.nodes)]
    )
    golden = whole_costs(replies, replies.score)
    assert (golden <= exact).all()
    assert (exact <= golden + 2 * np.arange(1, len(frames) + 1)[:, None]).all()


@pytest.mark.parametrize("style", ["plain", "ties"])
@pytest.mark.parametrize("seed", range(24))
def test_rounded_alike_the_two_agree_on_every_field(seed, style):
    network = varied_network(seed, words=5, style=style)
    frames = random_frames(seed, network, 20, style=style)
    replies, costs = GoldenCore(network).score(frames), Costs(network, frames, np.floor)
    exits, ages = viterbi(costs)
    np.testing.assert_array_equal(replies.least, costs.least)
    names = np.array([*range(len(network.arcs)), *[FILLER] * len(network.fillers), NO_ARC, NO_ARC])
    every = np.arange(len(frames))
    for node in range(network.nodes):
        here = np.pad(
            np.where(costs.targets == node, exits, np.inf), ((0, 0), (0, 2)), constant_values=np.inf
        )
        order = here.argsort(axis=1, kind="stable")
        for place, (arcs, scores) in enumerate(
            ((replies.arc, replies.score), (replies.second_arc, replies.second_score))
        ):
            cost = here[every, order[:, place]]
            np.testing.assert_array_equal(whole_costs(replies, scores)[:, node], cost)
            np.testing.assert_array_equal(
                arcs[:, node], np.where(cost < np.inf, names[order[:, place]], NO_ARC)
            )
        if style == "plain":  # among equal paths the two choose differently
            alive = replies.score[:, node] < DEAD
            np.testing.assert_array_equal(replies.age[alive, node], ages[alive, order[alive, 0]])
            assert not replies.age[~alive, node].any()


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("seed", range(8))
def test_replies_do_not_depend_on_how_frames_are_grouped(seed, style):
    network = varied_network(seed, words=40, style=style)
    frames, core = random_frames(seed, network, 300, style=style), GoldenCore(network)
    cuts = [0, 1, 2, 2, 5, 6, 250, 299, 300]
    pieces = [core.score(piece(frames, *span)) for span in pairwise(cuts)]
    joined = Replies(*(np.concatenate([getattr(p, field.name) for p in pieces]) for field in fields(Replies)))
    assert_same_replies(joined, core.score(frames))


def test_nothing_wraps_in_a_long_run():
    """More frames than a 16-bit counter holds, with one word that matches and one that falls behind."""
    network = random_network(0, words=2, states=(2, 2), centres=(1, 1), fillers=[], style="saturation")
    arcs = tuple(replace(arc, source=0, target=1) for arc in network.arcs)
    network = replace(network, arcs=arcs)
    frames = random_frames(0, network, 70_000, style="saturation")
    replies = GoldenCore(network).score(frames)
    np.testing.assert_array_equal(replies.age[1:, 1], np.arange(2, len(frames) + 1).clip(max=AGE_MAX))
    assert (replies.arc[1:, 1] == 0).all()
    assert replies.second_score[2, 1] < DEAD and (replies.second_score[40:, 1] == DEAD).all()
    with open_board("sim") as board:
        board.load(network)
        assert_same_replies(board.score(frames), replies)


def test_most_frames_go_without_settling(monkeypatch):
    """The replies cannot show this, but settling in every frame makes scoring take half as long again."""
    network, settled, settle = random_network(0), [], GoldenCore._settle
    monkeypatch.setattr(GoldenCore, "_settle", lambda core: settled.append(settle(core)))
    GoldenCore(network).score(random_frames(0, network, 100))
    assert 0 < len(settled) < 50
