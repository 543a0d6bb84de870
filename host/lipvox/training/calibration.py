"""What cross-validation tells: where to reject, the accuracy to expect, and which words are too alike."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import fmean, median

import numpy as np

from lipvox.frontend.encoder import STREAMS, VIDEO
from lipvox.model.model import Model
from lipvox.model.parts import Rejection, Threshold
from lipvox.progress import Progress
from lipvox.training.cross_validation import (
    Condition,
    FoldTrial,
    conditions,
    cross_validated,
    trials_among_others,
)
from lipvox.training.examples import Example
from lipvox.training.training_set import TrainingSet

log = logging.getLogger(__name__)

#: Until trials show otherwise, right words' misfits lie this low, and at least this far below wrong words'.
_USUAL_MISFIT, _USUAL_GAP, _PRIOR_TRIALS = -13.0, 12.0, 3
#: Takes from one sitting can be more alike than a word will ever be again.
_LEAST_MISFIT = -18.5
#: In noise one wrong word hardly shows in a sentence, and so narrow a gap would reject right ones too.
_SENTENCE_GAP = 8.0
#: How far along that gap the threshold lies. Further where lips carry the word: only the user moves them.
_SHARE_OF_GAP, _SHARE_BY_LIPS = 0.58, 0.7
#: A word is named when this many of its takes pass for another word, with this much to spare.
_ALIKE_SHARE, _ALIKE_MARGIN = 0.6, 4.5


def calibrated(dataset: TrainingSet, model_from: Callable[[np.ndarray], Model], progress: Progress) -> Model:
    model, trials = cross_validated(dataset, model_from, progress)
    met = conditions(model.streams)
    thresholds = tuple(_threshold(condition, trials, model) for condition in met)
    plain = [trial for trial in trials if trial.condition == met[0]]
    known = [trial.is_right for trial in plain if trial.is_known]
    model = replace(model, rejection=Rejection(thresholds, fmean(known) if known else None))
    if not dataset.settings.sentences:
        _warn_of_alike_words(plain, model)
    return model


def warn_of_alike_additions(model: Model, examples: Sequence[Example]) -> None:
    if not model.settings.sentences:
        _warn_of_alike_words(list(trials_among_others(model, examples)), model)


def _threshold(condition: Condition, trials: Sequence[FoldTrial], model: Model) -> Threshold:
    """Between the median misfits of right and wrong words, which a few spoilt takes do not move."""
    verdicts = [(trial, trial.verdict) for trial in trials if trial.verdict and trial.condition == condition]
    right = [verdict.fit.misfit for trial, verdict in verdicts if trial.is_known and trial.is_right]
    wrong = median([verdict.fit.misfit for trial, verdict in verdicts if not trial.is_known] or [0.0])
    usual, measured = min(_USUAL_MISFIT, wrong - _USUAL_GAP), max(median(right or [0.0]), _LEAST_MISFIT)
    base = fmean([usual, measured], [_PRIOR_TRIALS, len(right)])
    gap = max(wrong - base, _SENTENCE_GAP if model.settings.sentences else 0)
    by_lips = VIDEO in condition.streams and condition != Condition(STREAMS)
    share = _SHARE_BY_LIPS if by_lips else _SHARE_OF_GAP
    clarity = median([verdict.clarity for _, verdict in verdicts] or [0.0])
    return Threshold(condition.streams, round(clarity, 1), round(base + share * gap, 2), round(gap, 2))


def _warn_of_alike_words(trials: Iterable[FoldTrial], model: Model) -> None:
    tried: Counter[tuple[str, bool]] = Counter()
    mistaken: Counter[tuple[str, bool, str]] = Counter()
    for _, said, is_known, verdict in trials:
        if said is None or verdict is None:
            continue
        tried[said, is_known] += 1
        spare = model.misfit_limit(verdict.heard.streams, verdict.clarity) - verdict.fit.misfit
        if verdict.heard.label != said and spare > _ALIKE_MARGIN:
            mistaken[said, is_known, verdict.heard.label] += 1
    pairs = {
        tuple(sorted((said, heard)))
        for (said, is_known, heard), count in mistaken.items()
        if count >= _ALIKE_SHARE * tried[said, is_known]
    }
    for first, second in sorted(pairs):
        log.warning(
            "%r and %r are too alike to be told apart reliably; say one of them differently", first, second
        )
