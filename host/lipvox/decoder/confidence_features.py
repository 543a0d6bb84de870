"""What the learnt confidence rule is told about a word on the scorer's path, by its sound alone.

Stored models hold weights for these features in this order, so what they compute never changes.
"""

from typing import NamedTuple

import numpy as np

from lipvox.decoder.alignment import Aligned, Window
from lipvox.frontend.sliding import Floats, moving_mean
from lipvox.frontend.spectrum import decibels
from lipvox.model.learnt_rule import LearntRule
from lipvox_sim.emissions import EmissionCosts

_STEADYING, _LONGEST_STATE, _DEEPEST_DB = 2, 5, 40
#: The stretches before a command whose level counts, in frames.
_BEFORE, _LONG_BEFORE = ((0, 10), (10, 25), (25, 50)), ((50, 80), (80, 120))
_RECENT, _FAINTEST_DB = 70, 30


class ConfidenceFeatures(NamedTuple):
    """Mostly logarithms. Costs are means over states, so that hurrying through a bad part hides nothing."""

    cost: float  #: against a word's usual cost
    unexplained: float  #: the cost above the least emission, as a share of the background's
    against_cohort: float
    against_background: float
    #: The same in the third of the word where each is worst, and then in the first and the last third.
    worst_cost: float
    worst_unexplained: float
    worst_against_cohort: float
    worst_against_background: float
    first_against_cohort: float
    last_against_cohort: float
    first_unexplained: float
    last_unexplained: float
    best_cost: float
    cohort_cost: float  #: high for a sound that is no speech
    pace: float
    hurried: float  #: the share of the word's usual time whose states got a single frame
    dwelt: float  #: the longest stay, against its state's usual one
    gain: float  #: over no word at all
    lead: float  #: over the next word
    speech_before: float  #: by the costs, as a share of the speech inside
    speech_after: float
    snr: float
    length: float  #: the word's usual one, which so gives each word its own threshold
    words: float
    off_pace: float


def confidence_features(
    rule: LearntRule, cohort: EmissionCosts, window: Window, word: Aligned, edges: tuple[int, int]
) -> ConfidenceFeatures:
    """`edges` are those of the whole command."""
    frames, aligner, usual_cost = word.frames, window.aligner, rule.cohort.word_cost
    others = cohort(window.frames.symbols[frames], window.frames.weight[frames])[0, :, 0]
    costs = np.array(
        [window.costs[frames, word.columns], window.least[frames], window.background[frames], others]
    )
    (own, _, background, general), unexplained = state_means(costs, word)
    ratios = np.log([own / usual_cost, unexplained, own / general, own / background])
    whole, thirds = ratios[:, 0], ratios[:, 1:]
    gains, length = window.gains(), float(word.usual.sum()) + 1
    is_own = aligner.labels == word.word.label
    gain, rival = (gains[mask].max(initial=0) / (length * usual_cost) for mask in (is_own, ~is_own))
    speech = np.maximum(window.background - window.least - aligner.model.decoder.chance_gain, 0)
    inside, pace = speech[frames].sum() + length, np.log(len(frames) / length)
    return ConfidenceFeatures._make([
        *whole, *thirds.max(axis=1), *thirds[2, [0, -1]], *thirds[1, [0, -1]], thirds[0].min(),
        np.log(general[0] / rule.cohort.talk_cost),
        pace,
        word.usual[word.lasted == 1].sum() / length,
        np.log((word.lasted / (word.usual + 1)).max()),
        np.arcsinh(4 * gain),
        np.arcsinh(8 * (gain - rival)),
        np.log(speech[: edges[0]].sum() / inside + 0.02),
        np.log(speech[edges[1] : edges[1] + rule.following].sum() / inside + 0.02),
        window.frames.snr[frames].max(),
        *np.log([length, len(aligner.model.labels)]),
        abs(pace),
    ])  # fmt: skip


def state_means(costs: np.ndarray, word: Aligned) -> tuple[np.ndarray, np.ndarray]:
    """`stretch_means` over states, of rows that begin with the word's, the least and the background's costs.

    With them comes the word's cost above the least, as a share of the background's.
    """
    by_state = np.add.reduceat(costs, word.lasted.cumsum() - word.lasted, axis=1) / word.lasted
    means = stretch_means(by_state, np.clip(word.usual, 1, _LONGEST_STATE)) + _STEADYING
    own, least, background = means[:3]
    return means, (own - least + _STEADYING) / (background - least + _STEADYING)


def stretch_means(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[rows, 1 + stretches]: each row's weighted mean, and then that of every stretch of a third of it."""
    third = max(round(len(weights) / 3), 1)
    sums = np.zeros((len(values) + 1, len(weights) + 1))
    np.cumsum([*(values * weights), weights], axis=1, out=sums[:, 1:])
    totals = np.column_stack([sums[:, -1], sums[:, third:] - sums[:, :-third]])
    return totals[:-1] / totals[-1]


class Loudness:
    """The level of a window's frames, and of those before it that belong to no other command."""

    def __init__(self, window: Window, following: int) -> None:
        earlier = window.earlier[len(window.earlier) - min(window.free, _LONG_BEFORE[-1][1]) :]
        sound = np.concatenate([earlier, window.frames.sound])
        # Pre-emphasis keeps rumble and a bass line from hiding the speech.
        power: Floats = np.var(sound[:, 1:] - np.float32(0.9) * sound[:, :-1], axis=1)
        self._levels = decibels(moving_mean(power.take(np.arange(-1, len(power) + 1), mode="clip"), 3))
        self._first, self._following, self._snr = len(earlier), following, float(window.frames.snr.max())

    def around(self, start: int, end: int) -> list[float]:
        """The floor and the peaks before and after a command, against its own level.

        A command stands out, and a word inside other talk does not.
        """
        levels, start, end = self._against(start, end)
        # What a take that is cut close does not show is taken to be its noise.
        near = levels[max(self._first - _BEFORE[-1][1], 0) : end + self._following]
        floor, half = max(min(float(near.min()), 6 - self._snr), -_DEEPEST_DB), end + self._following // 2
        after = levels[end:half], levels[half : end + self._following]
        return [floor, *_peaks([*_before(levels, start, _BEFORE), *after], floor)]

    def long_before(self, start: int, end: int, floor: float) -> list[float]:
        """Talk seldom pauses for a second, as someone does before a command."""
        levels, start, _ = self._against(start, end)
        return _peaks(_before(levels, start, _LONG_BEFORE), floor)

    def _against(self, start: int, end: int) -> tuple[Floats, int, int]:
        start, end = max(start + self._first, 0), end + self._first
        inside = np.sort(self._levels[start : max(end, start + 1)])
        return np.maximum(self._levels - inside[len(inside) * 3 // 4], -_DEEPEST_DB), start, end


def prominence(window: Window, start: int, end: int, following: int) -> list[float]:
    """The last seconds' median and upper quartile, and the mean power just before and after, in dB.

    Each is against the command's own level: someone who talks over a radio stands above most of it.
    """
    sound, first = np.concatenate([window.earlier, window.frames.sound]), len(window.earlier)
    power = moving_mean(np.var(sound, axis=1).take(np.arange(-2, len(sound) + 2), mode="clip"), 5)
    start, end = first + start, first + end
    inside, before = np.sort(power[start:end]), power[: max(start - 3, 0)]
    history = np.sort(np.append(before, power[first:].min()))
    near = before[max(start - _RECENT, first - window.free, 0) :], power[end + 2 : end + following]
    powers = [
        *history[[len(history) // 2, len(history) * 3 // 4]],
        *(p.mean() if len(p) else 0 for p in near),
    ]
    return list(
        np.maximum(decibels(np.array(powers)) - decibels(inside[len(inside) * 5 // 6]), -_FAINTEST_DB)
    )


def _before(levels: Floats, start: int, stretches: tuple[tuple[int, int], ...]) -> list[Floats]:
    return [levels[max(start - far, 0) : max(start - near, 0)] for near, far in stretches]


def _peaks(stretches: list[Floats], floor: float) -> list[float]:
    """In dB, which tells quiet from silence, and as amplitudes, which tell loud from louder."""
    peaks = np.array([stretch.max(initial=floor) for stretch in stretches])
    return [*peaks, *10 ** (np.minimum(peaks, 3) / 20)]
