"""The joint confidence rule: a small network rates a word that was both heard in noise and seen.

Stored models hold weights for its features in this order, so what they compute never changes.
"""

from collections.abc import Sequence

import numpy as np

from lipvox.decoder.alignment import Aligned, Rating, Window
from lipvox.decoder.confidence_features import state_means
from lipvox.decoder.linear_confidence import linear_rating
from lipvox.frontend.encoder import STREAMS
from lipvox.model.learnt_rule import LearntRule
from lipvox_hw.contract.numbers import FULL_WEIGHT

_CUTS = 0.4, 0.5, 0.6


def rating_with_lips(rule: LearntRule, window: Window, path: Sequence[Aligned], *, wary: bool) -> Rating:
    """The network was fitted on single words in noise, so the linear rule keeps sentences and lips alone."""
    assert rule.lips and rule.joint
    linear = linear_rating(rule.lips, window, path, wary=wary)
    if len(path) > 1 or linear.streams != STREAMS or linear.snr >= rule.clear_db or linear.misfit is None:
        return linear
    odds = float(rule.joint(joint_features(window, path[0], linear.misfit)))
    shift = rule.joint_odds + rule.joint_stream_odds * wary
    return linear._replace(odds=(odds + shift) / rule.scale, joint=odds)


def joint_features(scored: Window, found: Aligned, misfit: float) -> list[float]:
    """Mostly logarithms. `misfit` is the linear rule's."""
    # The scorer trusts the lips most in noise, but only the sound parts two words that look alike.
    window = scored.weighed(np.where(scored.frames.seen, FULL_WEIGHT // 2, FULL_WEIGHT).astype(np.uint8))
    word = window.again(found)
    length = float(word.usual.sum()) + 1
    pace = np.log(len(word.frames) / length)
    return [
        misfit,
        *_rivals(window, word, length),
        *(number for costs in (window.audio, window.video, window.costs) for number in _fit(costs, word)),
        pace,
        abs(pace),
        word.usual[word.lasted == 1].sum() / length,  # the share of the word that was hurried through
        np.log((word.lasted / (word.usual + 1)).max()),  # the longest stay, against its state's usual one
        float(window.frames.snr[word.frames].max()),
        np.log(length),
    ]


def _rivals(window: Window, word: Aligned, length: float) -> np.ndarray:
    """The gain over no word at all, and what half of another word would add to it.

    An untaught "lay green" passes for "lay red" on average, but the end of "bin green" fits it better.
    """
    gain = window.gains()[window.aligner.labels == word.word.label].max()
    spliced = max(window.spliced_gain(word.word.label, _CUTS) - gain, -gain)
    return np.arcsinh([gain / length / 4, spliced / length / 2, 20 * spliced / (max(gain, 0) + length)])


def _fit(costs: np.ndarray, word: Aligned) -> list[float]:
    """The cost of the word's own states against three yardsticks: over the word, and in its worst third."""
    costs = costs[word.frames]
    by_frame = np.array([costs[np.arange(len(costs)), word.columns], costs.min(axis=1), costs[:, -1]])
    (own, least, background), unexplained = state_means(by_frame, word)
    ratios = np.log([own, own / least, own / background, unexplained])
    return [*ratios[:, 0], *ratios[:, 1:].max(axis=1)]
