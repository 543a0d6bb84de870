"""How badly the words on a board's best path fit what was heard and seen.

A board's cost says little by itself: it rises with noise, and a wrong word can hide a bad stretch by
hurrying through it. So each word is looked at again, state by state, between two yardsticks: the frame's
least emission, which is the best that any state could do, and the background, which is no speech at all.
"""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import pairwise, starmap
from operator import mul
from typing import NamedTuple

import numpy as np

from lipvox.decoder.alignment import state_starts
from lipvox.frontend.encoder import Encoded
from lipvox.model.graph import DecodingGraph, WordSpan
from lipvox.model.model import Model
from lipvox_hw.contract.network import Integers
from lipvox_sim.emissions import EmissionCosts, emission_costs

_SURROUNDINGS = 20  # frames on each side in which more speech counts against a word
_CHANCE_GAIN = 25  # by this much, some state beats the background in any noise
_STEADYING = 2
_SENTENCE_FRAMES = 30
_LONGEST_STATE = 5  # frames: a state that soaks up a pause counts no more than this


class ConfidenceFeatures(NamedTuple):
    """Logarithms, each of which rises as the fit gets worse."""

    unexplained: float  #: the states' cost above the least emission, as a share of the background's
    cost: float  #: the states' own cost, which is high for a voice or sound unlike any that was taught
    overhang: float  #: speech just before and after, as a share of the speech inside
    brevity: float  #: a short word is matched by chance more easily


_WEIGHTS = ConfidenceFeatures(unexplained=5.0, cost=3.3, overhang=0.8, brevity=2.7)


class _Evidence(NamedTuple):
    """Of one word."""

    frames: float  #: as many as it usually lasts
    costs: np.ndarray  #: a frame's mean under the word's states, the least emission and the background
    inside: int  #: speech, as what the least emission gains over the background
    outside: int
    lips_lead: int


class Fit(NamedTuple):
    signs: ConfidenceFeatures  #: of the word that fits worst
    lips_lead: int  #: how much more the mouth looks like these words than like a mouth at rest

    @property
    def misfit(self) -> float:
        """The log odds of a wrong word, but for a constant that training finds."""
        return sum(map(mul, self.signs, _WEIGHTS))


class Fitter:
    def __init__(self, model: Model, routes: DecodingGraph) -> None:
        @cache
        def word(arc: int) -> tuple[EmissionCosts, np.ndarray]:
            emissions = [routes.network.arcs[arc].chains.emissions, model.background]
            return emission_costs(emissions), model.states.frames[list(routes.words[arc].states)]

        self._word, self._arcs = word, routes.network.arcs

    def least(self, spans: Sequence[WordSpan], frames: Encoded) -> Integers:
        """What a board would answer around these spans, had it been sent these frames."""
        near = slice(max(spans[0].start - _SURROUNDINGS, 0), spans[-1].end + _SURROUNDINGS)
        audio, video = self._every_state(frames.symbols[near], frames.weight[near])
        least = np.zeros(len(frames.weight), np.int32)
        least[near] = (audio + video).min(axis=1)
        return least

    @cached_property
    def _every_state(self) -> EmissionCosts:
        return emission_costs([arc.chains.emissions for arc in self._arcs])

    def __call__(
        self, spans: Sequence[WordSpan], frames: Encoded, least: Integers, free_from: int = 0
    ) -> Fit:
        """The frames before `free_from` belong to an earlier command."""
        opening = min(max(free_from, spans[0].start - _SURROUNDINGS, 0), spans[0].start)
        cuts = [opening, *(span.start for span in spans[1:]), spans[-1].end + _SURROUNDINGS]
        words = []
        for span, near in zip(spans, starmap(slice, pairwise(cuts)), strict=True):
            own_frames = np.arange(span.start, span.end) - near.start
            words.append(self._of_word(span.arc, frames.part(near), least[near], own_frames))
        lengths, costs, inside, outside, lips_lead = map(np.array, zip(*words, strict=True))
        overhang, brevity = outside.sum() / (inside.sum() + 1) + 0.03, 1 / min(max(lengths.sum(), 20), 100)
        # A short word says too little by itself, so each leans on the whole sentence.
        leaning = _SENTENCE_FRAMES / (_SENTENCE_FRAMES + lengths[:, None])
        costs += leaning * (lengths @ costs / lengths.sum() - costs)
        fits = []
        for own, best, quiet in costs.tolist():
            unexplained = (own - best + _STEADYING) / (quiet - best + _STEADYING)
            signs = ConfidenceFeatures(*map(math.log, (unexplained, own + _STEADYING, overhang, brevity)))
            fits.append(Fit(signs, int(lips_lead.sum())))
        return max(fits, key=lambda fit: fit.misfit)

    def _of_word(self, arc: int, frames: Encoded, least: Integers, inside: np.ndarray) -> _Evidence:
        costs, usual = self._word(arc)
        audio, video = costs(frames.symbols, frames.weight)
        both = audio + video  # the last column is the background's
        gain = np.maximum(both[:, -1] - least, 0)
        beyond = np.maximum(gain - _CHANCE_GAIN, 0)
        starts = state_starts(both[inside, :-1])
        lasted = np.diff(starts, append=len(inside))
        path = np.arange(len(starts)).repeat(lasted)
        # A state counts by its usual length, however few frames it was given.
        counts = np.clip(usual, 1, _LONGEST_STATE)
        shares = (counts / counts.sum() / lasted)[path]
        return _Evidence(
            usual.sum() + 1e-3,
            np.array([both[inside, path], least[inside], (least + gain)[inside]]) @ shares,
            gain[inside].sum(),
            beyond.sum() - beyond[inside].sum(),
            (video[inside, -1] - video[inside, path]).sum(),
        )
