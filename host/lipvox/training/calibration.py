"""What cross-validation tells: where to reject, the figures to expect, alike words and misfiled takes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean, median

from lipvox.frontend.encoder import AUDIO, STREAMS, VIDEO
from lipvox.model.learnt_rule import PERCEPTRONS, Cohort, LearntRule, Perceptron
from lipvox.model.linear_rule import LinearRule, Threshold
from lipvox.model.model import Model
from lipvox.model.report import Report
from lipvox.training.cross_validation import Condition, FoldTrial, conditions
from lipvox.training.examples import Example, listed
from lipvox.training.learnt import statistics

#: Until trials show otherwise, right words' misfits lie this low, and at least this far below wrong words'.
_USUAL_MISFIT, _USUAL_GAP, _PRIOR_TRIALS = -13.0, 12.0, 3
#: Takes from one sitting can be more alike than a word will ever be again.
_LEAST_MISFIT = -18.5
#: In noise one wrong word hardly shows in a sentence, and so narrow a gap would reject right ones too.
_SENTENCE_GAP = 8.0
#: How far along that gap the threshold lies. Further where lips carry the word: only the user moves them.
_SHARE_OF_GAP, _SHARE_BY_LIPS = 0.58, 0.7
#: The joint network's median for right words at 0 dB, how much of a model's shortfall from it is made up,
#: and the least and the most that its odds are moved by.
_USUAL_JOINT_ODDS, _FORGIVEN_SHARE, _JOINT_SHIFTS = 3.5, 0.6, (-1.0, 3.0)
#: A word is named when this many of its takes pass for another word, at these log odds.
_ALIKE_SHARE, _ALIKE_ODDS = 0.6, 2.25
#: A take is misfiled when its log odds are this far below those of its word's other takes.
_MISFILED_ODDS = 5.0
_NEAR_SCORE = 0.8  # a take that its own word fits this well may only be of two alike words
_SLIP_SHARE = 0.02
_SHORT_FRAMES = 22
_RELIABLE_SHARE = 0.8  # a model that is right less often than this cannot tell


def with_learnt_rule(model: Model, cohort: Cohort) -> Model:
    """The model gets its own copy of the networks that ship, so that a later release does not change it."""
    learnt = statistics("confidence")
    command, voice, gate, verified, verified_voice = (
        Perceptron(*(learnt[f"{name} {part}"] for part in ("limits", "hidden", "output")))
        for name in PERCEPTRONS
    )
    lips = LinearRule(vouching_db=100) if VIDEO in model.streams else None
    rule = LearntRule(cohort, command, voice, gate, verified, verified_voice, lips=lips)
    rule = replace(rule, joint=Perceptron(**statistics("joint"))) if lips else rule
    return replace(model, rule=rule, decoder=replace(model.decoder, hold=rule.following))


def calibrated(model: Model, trials: Sequence[FoldTrial]) -> Model:
    """With the thresholds of its linear and joint rules, if it has them."""
    if not (linear := model.linear_rule):
        return model
    linear = replace(
        linear, thresholds=tuple(_threshold(condition, trials, model) for condition in conditions(model))
    )
    if isinstance(model.rule, LearntRule):
        return replace(model, rule=replace(model.rule, lips=linear, joint_odds=_joint_odds(trials)))
    return replace(model, rule=linear)


def _joint_odds(trials: Sequence[FoldTrial]) -> float:
    """The network knows one face in a studio. Another's words may all fit worse, or fewer takes' may."""
    noisy = (t for t in trials if t.condition == Condition(STREAMS, 0) and t.is_known and t.is_right)
    right = [t.decision.rating.joint for t in noisy if t.decision and t.decision.rating.joint is not None]
    shortfall = _USUAL_JOINT_ODDS - median([*right, *[_USUAL_JOINT_ODDS] * _PRIOR_TRIALS])
    return round(min(max(_FORGIVEN_SHARE * shortfall, _JOINT_SHIFTS[0]), _JOINT_SHIFTS[1]), 2)


def _threshold(condition: Condition, trials: Sequence[FoldTrial], model: Model) -> Threshold:
    """Between the median misfits of right and wrong words, which a few spoilt takes do not move."""
    rated = [
        (trial, trial.decision.rating) for trial in trials if trial.decision and trial.condition == condition
    ]
    misfits = [(trial, rating.misfit) for trial, rating in rated if rating.misfit is not None]
    right = [misfit for trial, misfit in misfits if trial.is_known and trial.is_right]
    wrong = median([misfit for trial, misfit in misfits if not trial.is_known] or [0.0])
    usual, measured = min(_USUAL_MISFIT, wrong - _USUAL_GAP), max(median(right or [0.0]), _LEAST_MISFIT)
    base = fmean([usual, measured], [_PRIOR_TRIALS, len(right)])
    gap = max(wrong - base, _SENTENCE_GAP if model.settings.sentences else 0)
    by_lips = VIDEO in condition.streams and condition != Condition(STREAMS)
    share = _SHARE_BY_LIPS if by_lips else _SHARE_OF_GAP
    snr = median([rating.snr for _, rating in rated] or [0.0])
    return Threshold(condition.streams, round(snr, 1), round(base + share * gap, 2), round(gap, 2))


def _odds(trial: FoldTrial, model: Model) -> float:
    """Under the model's thresholds, which a trial's own model did not have yet."""
    if trial.decision is None:
        return -_MISFILED_ODDS
    rating, linear = trial.decision.rating, model.linear_rule
    if rating.is_learnt or linear is None or rating.misfit is None:
        return rating.odds
    if rating.joint is not None and isinstance(model.rule, LearntRule):
        return (rating.joint + model.rule.joint_odds) / model.rule.scale
    return (linear.limit(rating.streams, rating.snr, len(model.labels)) - rating.misfit) / linear.scale


def report_figures(trials: Sequence[FoldTrial], model: Model, report: Report) -> None:
    if known := [trial for trial in trials if trial.is_known]:
        report.accuracy = fmean(trial.is_right for trial in known)
        hits = defaultdict(list)
        for trial in known:
            hits[trial.example and trial.example.take.label].append(
                trial.is_right and _odds(trial, model) >= 0
            )
        report.hit_rate = fmean(hit for own in hits.values() for hit in own)
        report.hit_rates = {label: fmean(own) for label, own in hits.items() if label}
    if unknown := [trial for trial in trials if trial.example and not trial.is_known]:
        report.far = fmean(_odds(trial, model) >= 0 for trial in unknown)


def report_alike_words(trials: Iterable[FoldTrial], model: Model, report: Report) -> None:
    for pair in sorted(_alike_pairs(trials, model)):
        report.confuse(*pair)


def _alike_pairs(trials: Iterable[FoldTrial], model: Model) -> set[tuple[str, str]]:
    tried: Counter[tuple[str, bool]] = Counter()
    mistaken: Counter[tuple[str, bool, str]] = Counter()
    for trial in trials:
        if trial.example and trial.heard and not model.settings.sentences:
            tried[trial.example.take.label, trial.is_known] += 1
            if not trial.is_right and _odds(trial, model) > _ALIKE_ODDS:
                mistaken[trial.example.take.label, trial.is_known, trial.heard] += 1
    return {
        (min(said, heard), max(said, heard))
        for (said, is_known, heard), count in mistaken.items()
        if count >= _ALIKE_SHARE * tried[said, is_known]
    }


def report_short_words(examples: Iterable[Example], model: Model, report: Report) -> None:
    lengths = defaultdict(list)
    for example in examples if not model.hears_sentences and AUDIO in model.streams else ():
        lengths[example.take.label].append(example.speech.stop - example.speech.start)
    report.short = [
        label for label in model.labels if lengths[label] and median(lengths[label]) < _SHORT_FRAMES
    ]
    if report.short:
        report.warn(
            f"too short to be safe from chance matches in talk: {listed(report.short)}; "
            "prefer longer words, or listen with --wake"
        )


def misfiled_takes(trials: Sequence[FoldTrial], model: Model) -> dict[Example, str]:
    """Takes that are plainly not their word, though its other takes agree. Each has its reason."""
    by_word, found, known = defaultdict(list), {}, [trial for trial in trials if trial.is_known]
    is_reliable = sum(trial.is_right for trial in known) >= _RELIABLE_SHARE * len(known)
    for trial in known:
        if trial.example and is_reliable and not model.settings.sentences:
            by_word[trial.example.keys[0]].append((trial.example, trial, _odds(trial, model)))
    alike, unlike = _alike_pairs(trials, model), {}
    for (label, _), own in by_word.items():
        right = [odds for _, trial, odds in own if trial.is_right and odds >= 0]
        for example, trial, odds in own if len(right) >= max(2, 0.6 * len(own)) else ():
            if trial.is_right or {(label, trial.heard), (trial.heard, label)} & alike:
                continue
            score = dict(trial.decision.candidate.alternatives if trial.decision else ()).get(label, 0)
            if odds >= 0 and score <= _NEAR_SCORE:
                found[example] = f"it sounds like {trial.heard!r}, not {label!r}"
            elif score == 0 or odds < min(median(right) - _MISFILED_ODDS, 0):
                unlike[example] = f"it sounds unlike the other takes of {label!r}"
    # Many such takes are no slips, but another voice or room, from which there is most to learn.
    return found | unlike if len(unlike) <= max(1, _SLIP_SHARE * len(known)) else found
