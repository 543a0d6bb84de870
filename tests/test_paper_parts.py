"""The parts of the papers' systems, each against a plain statement of what it should do."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from lipvox.frontend.coders import Codebook
from lipvox.frontend.sliding import Sliding
from lipvox.papers.mfcc import MFCC
from lipvox.papers.mixtures import Mixtures
from lipvox.papers.tables import FLOOR, Table
from lipvox.papers.word_ends import LRK, LRP, in_words, word_ends
from lipvox.talker.takes import say
from lipvox.training.kmeans import cluster_means
from lipvox.training.lattice import Shares


def as_the_paper_says(loud):
    inside, found = False, []
    for frame in range(len(loud)):
        if not inside:
            inside = loud[frame : frame + LRP] == [True] * LRP
        elif not any(loud[frame : frame + LRK]):
            inside = False
        found.append(inside)
    return found


@given(st.lists(st.integers(0, LRK + 2), min_size=1, max_size=12))
def test_word_ends_follow_the_papers_rule(runs):
    loud = [place % 2 == 0 for place, run in enumerate(runs) for _ in range(run)] + [False, True]
    energy = np.where(loud, 1, 1e-6)
    assert in_words(energy).tolist() == as_the_paper_says(loud)
    assert in_words(np.column_stack([energy, 9 * energy]))[:, 1].tolist() == as_the_paper_says(loud)


def test_a_click_is_not_the_start_of_a_word():
    take = say("zoom in", margin=0.6)
    power = MFCC.bands.of(take.samples)
    power[10 : 10 + LRP - 1] = power.max(axis=0)
    ends = word_ends(power)
    assert (ends.start / 100, ends.stop / 100) == pytest.approx(take.words[0][1:], abs=0.06)


def test_mfcc_are_the_same_through_another_microphone_and_in_pieces():
    power = MFCC.bands.of(say("zoom in").samples)
    whole, middle = MFCC.context(power), len(power) // 2
    assert whole.shape == (len(power), 20)
    assert whole[middle].any() and not whole[-20:].any()
    coloured = MFCC.context(power * np.linspace(8, 16, power.shape[1], dtype=np.float32))
    np.testing.assert_allclose(coloured[middle], whole[middle], atol=0.5)
    sliding = Sliding(MFCC.context)
    pieces = [sliding.push(power[at : at + 7], last=at + 7 >= len(power)) for at in range(0, len(power), 7)]
    np.testing.assert_allclose(np.concatenate([p for p in pieces if p is not None]), whole, atol=1e-4)


def test_lloyds_entries_are_the_means_of_their_cells():
    rng = np.random.default_rng(0)
    points = (rng.normal(size=(600, 2)) + 9 * rng.integers(2, size=(600, 2))).astype(np.float32)
    codebook = Codebook(cluster_means(points, 4, rng))
    codes = codebook(points)[:, 0]
    means = [points[codes == code].mean(axis=0) for code in range(4)]
    np.testing.assert_allclose(codebook.entries, means, atol=1e-4)


def test_a_codebook_may_have_more_entries_than_there_are_frames():
    points = np.arange(6, dtype=np.float32).reshape(3, 2)
    codebook = Codebook(cluster_means(points, 256, np.random.default_rng(0)))
    np.testing.assert_array_equal(codebook.entries[codebook(points)[:, 0]], points)


def test_a_table_counts_its_states_symbols_and_has_a_floor():
    shares = Shares(np.array([0, 1, 2, 2]), np.array([0, 0, 0, 1]), np.float32([30, 30, 20, 80]))
    chances = Table.even(3, 4).refit(np.uint8([2, 2, 0]), shares).chances
    counted = np.array([[0.25, 0, 0.75, 0], [1, 0, 0, 0], [0.25] * 4])
    np.testing.assert_allclose(chances, (1 - FLOOR) * counted + FLOOR / 4, atol=1e-3)


def test_a_mixtures_cost_is_minus_its_log_density():
    rng = np.random.default_rng(0)
    mixtures = Mixtures(rng.dirichlet([1, 1], 3), rng.normal(size=(3, 2, 4)), rng.uniform(0.5, 2, (3, 2, 4)))
    frames, densities = rng.normal(size=(5, 4)), np.zeros((5, 3))
    for state, part in product(range(3), range(2)):
        normal = stats.multivariate_normal(mixtures.means[state, part], mixtures.variances[state, part])
        densities[:, state] += mixtures.weights[state, part] * normal.pdf(frames)
    np.testing.assert_allclose(mixtures.costs(frames, np.array([2, 0])), -np.log(densities[:, [2, 0]]))


def test_em_raises_the_likelihood_and_finds_each_components_own_variance(monkeypatch):
    monkeypatch.setattr("lipvox.papers.mixtures.LEAST_VARIANCE", 0.001)
    rng = np.random.default_rng(0)
    frames = np.concatenate([rng.normal(0, 0.5, (3000, 1)), rng.normal(5, 2, (1000, 1))]).astype(np.float32)
    states = np.zeros(len(frames), np.intp)
    mixtures, costs = Mixtures.seeded(frames, states, 1, 2, rng), []
    for _ in range(25):
        mixtures = mixtures.refit(frames, Shares.whole(states))
        costs.append(mixtures.costs(frames, states[:1]).mean())
    assert np.diff(costs).max() < 1e-6
    order = mixtures.means[0, :, 0].argsort()
    np.testing.assert_allclose(mixtures.weights[0, order], [0.75, 0.25], atol=0.02)
    np.testing.assert_allclose(mixtures.variances[0, order, 0], [0.25, 4], rtol=0.15)
