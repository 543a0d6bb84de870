"""The linear confidence rule: how badly the words on a board's best path fit what was heard and seen.

A board's cost says little by itself: it rises with noise, and a wrong word can hide a bad stretch by
hurrying through it. So each word is looked at again, state by state, between two yardsticks: the frame's
least emission, which is the best that any state could do, and the background, which is no speech at all.
"""

import math
from collections.abc import Sequence

import numpy as np

from lipvox.decoder.alignment import Aligned, Rating, Window
from lipvox.frontend.encoder import STREAMS, VIDEO
from lipvox.model.linear_rule import LinearRule


def linear_rating(rule: LinearRule, window: Window, path: Sequence[Aligned], *, wary: bool) -> Rating:
    rating = _rated(rule, window, path, wary)
    if rating.odds == -math.inf or rating.streams != STREAMS or rating.snr < rule.vouching_db:
        return rating
    # Another camera or light must not cost a command that is plain to hear.
    unwatched = window.by_sound()
    by_sound = _rated(rule, unwatched, list(map(unwatched.again, path)), wary)._replace(path=path)
    if by_sound.odds <= rating.odds:
        return rating
    return by_sound if rating.odds < 0 else rating._replace(odds=by_sound.odds)


def _rated(rule: LinearRule, window: Window, path: Sequence[Aligned], wary: bool) -> Rating:
    spoken = window.frames.part(slice(path[0].frames[0], path[-1].frames[-1] + 1))
    streams, snr, misfit = spoken.streams, float(spoken.snr.max()), _misfit(rule, window, path)
    over = misfit - rule.limit(streams, snr, len(window.aligner.model.labels))
    if wary and VIDEO not in streams:
        over += float(np.interp(snr, rule.wary_snr_db, rule.wariness))
    return Rating(-over / rule.scale, path, streams, snr, misfit)


def _misfit(rule: LinearRule, window: Window, path: Sequence[Aligned]) -> float:
    """The log odds of a wrong word but for a constant, of the word that fits worst."""
    lengths = np.array([word.usual.sum() + 1e-3 for word in path])
    costs = np.array([_mean_costs(rule, window, word) for word in path])
    # A short word says too little by itself, so each leans on the whole sentence.
    leaning = rule.sentence_frames / (rule.sentence_frames + lengths[:, None])
    own, least, background = (costs + leaning * (lengths @ costs / lengths.sum() - costs)).T
    inside, speech = np.concatenate([word.frames for word in path]), window.background - window.least
    beyond = np.maximum(speech - window.aligner.model.decoder.chance_gain, 0)
    features = (
        # Unexplained: the states' cost above the least emission, as a share of the background's.
        (own - least + rule.steadying) / (background - least + rule.steadying),
        # Cost: high for a voice or sound unlike any that was taught.
        own + rule.steadying,
        # Overhang: speech just before and after, as a share of the speech inside.
        (beyond.sum() - beyond[inside].sum()) / (speech[inside].sum() + 1) + rule.least_overhang,
        # Brevity: a short word is matched by chance more easily.
        1 / np.clip(lengths.sum(), *rule.brevity_frames),
    )
    return float(np.max(sum(weight * np.log(f) for weight, f in zip(rule.weights, features, strict=True))))


def _mean_costs(rule: LinearRule, window: Window, word: Aligned) -> np.ndarray:
    """Of its own states, the least emission and the background. A state counts by its usual length."""
    counts, frames = np.clip(word.usual, 1, rule.longest_state), word.frames
    shares = (counts / counts.sum() / word.lasted).repeat(word.lasted)
    return (
        np.array([window.costs[frames, word.columns], window.least[frames], window.background[frames]])
        @ shares
    )
