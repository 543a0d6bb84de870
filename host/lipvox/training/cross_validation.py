"""Trials on the user's own takes, each against a model that was trained without it."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lipvox.decoder.decision import Decision, Proposal
from lipvox.decoder.recogniser import Recogniser
from lipvox.frontend.clips import Clip
from lipvox.frontend.encoder import AUDIO, STREAMS, VIDEO, Streams
from lipvox.frontend.registry import sound_feature
from lipvox.model.model import Model
from lipvox.progress import Progress
from lipvox.training.acoustics import Acoustics
from lipvox.training.examples import Example, is_command
from lipvox.training.training_set import TrainingSet

FOLDS = 5
FEW_TAKES = 10  #: among more takes of a word, one that is misfiled does no harm
#: Trials of each kind in a fold, under the first condition and under each of the others.
_FIRST_TRIALS, _OTHER_TRIALS = 20, 10


class Condition(NamedTuple):
    streams: Streams
    snr_db: float | None = None


_CONDITIONS = (
    Condition(STREAMS),
    Condition(STREAMS, 0),
    Condition((AUDIO,)),
    Condition((AUDIO,), 5),
    Condition((VIDEO,)),
)


class FoldTrial(NamedTuple):
    condition: Condition
    example: Example | None  #: None: a take played backwards
    is_known: bool  #: otherwise the model lacked the word, and should have rejected it
    decision: Decision | None

    @property
    def heard(self) -> str | None:
        return self.decision and self.decision.candidate.heard.label

    @property
    def is_right(self) -> bool:
        return self.example is not None and self.heard == self.example.take.label


class _Fold(NamedTuple):
    known: list[int]  #: takes that are held out, of words that are still taught
    unknown: list[int]  #: every take of the words that are left out


def conditions(model: Model) -> list[Condition]:
    """The takes as they are, and then the others for which the model's rule needs a threshold."""
    met = [condition for condition in _CONDITIONS if set(condition.streams) <= set(model.streams)]
    return met if model.rule is model.linear_rule else met[:1] + [c for c in met[1:] if VIDEO in c.streams]


def cross_validated(
    dataset: TrainingSet, model_from: Callable[[np.ndarray], Model], progress: Progress
) -> tuple[Model, list[FoldTrial]]:
    """The model of all takes, and the trials of all folds."""
    examples, rng = dataset.examples, np.random.default_rng(dataset.seed)
    acoustics = Acoustics(sound_feature(dataset.config.sound).bands, examples, dataset.room, dataset.seed)
    folds = _folds(examples, rng)

    def model_without(fold: _Fold) -> Model:
        kept = np.ones(len(examples), bool)
        kept[fold.known + fold.unknown] = False
        model = model_from(kept).without({examples[take].take.label for take in fold.unknown})
        fits_grammar = all(model.graph.accepts(examples[take].take.words) for take in fold.known)
        return model if dataset.settings.sentences and fits_grammar else replace(model, grammar=None)

    trials: list[FoldTrial] = []
    # Learning is large array operations, which run beside the many small ones of the trials.
    with ThreadPoolExecutor(max((os.cpu_count() or 1) - 1, 1)) as pool:
        models = pool.map(model_without, folds)
        whole = pool.submit(model_from, np.ones(len(examples), bool))
        for done, (fold, model) in enumerate(zip(folds, models, strict=True), start=1):
            trials += _trials(model, fold, dataset, acoustics, rng)
            progress("cross-validating", done, len(folds))
    return whole.result(), trials


def trials_among_others(model: Model, examples: Sequence[Example]) -> Iterator[FoldTrial]:
    """What a few takes of each word are heard as when the model lacks that word."""
    by_word = defaultdict(list)
    for example in examples:
        by_word[example.take.label].append(example)
    labels = [label for label in by_word if label in model.labels]
    for fold in range(min(FOLDS, len(labels)) if len(model.labels) > 1 else 0):
        recogniser = Recogniser(replace(model.without(set(labels[fold::FOLDS])), grammar=None))
        for label in labels[fold::FOLDS]:
            for example in by_word[label][:3]:
                yield FoldTrial(
                    Condition(model.streams),
                    example,
                    False,
                    _decided(recogniser, example.clip, model.streams),
                )


def _folds(examples: Sequence[Example], rng: np.random.Generator) -> list[_Fold]:
    """Each holds out a fifth of the takes, but never a word's last, and a fifth of the words."""
    folds = [_Fold([], []) for _ in range(FOLDS)]
    commands = [
        take for take in rng.permutation(len(examples)).tolist() if is_command(examples[take].take.label)
    ]
    labels = list(dict.fromkeys(examples[take].take.label for take in commands))
    are_words = all(len(example.take.words) == 1 for example in examples)
    left_out_in = {
        label: place % FOLDS for place, label in enumerate(labels) if are_words and len(labels) > 2
    }
    left = [Counter(key for example in examples for key in example.keys) for _ in folds]
    turns: Counter[object] = Counter()
    for take in commands:
        example = examples[take]
        own = left_out_in.get(example.take.label)
        if own is not None:
            folds[own].unknown.append(take)
        group = example.keys[0] if are_words else None
        turns[group] += 1
        number = turns[group] % FOLDS if own is None else (own + 1 + turns[group] % (FOLDS - 1)) % FOLDS
        needed = Counter(example.keys)
        if all(left[number][key] > count for key, count in needed.items()):
            left[number] -= needed
            folds[number].known.append(take)
    return [fold for fold in folds if fold.known or fold.unknown] or folds[:1]


def _trials(
    model: Model, fold: _Fold, dataset: TrainingSet, acoustics: Acoustics, rng: np.random.Generator
) -> Iterator[FoldTrial]:
    """A fold that leaves no word out plays words backwards instead: of a sentence, its longest."""
    recogniser, examples = Recogniser(model), dataset.examples
    words, said = np.mean(list(map(len, dataset.said))), Counter(e.take.label for e in examples)
    for place, condition in enumerate(conditions(model)):
        count = int(np.ceil((_OTHER_TRIALS if place else _FIRST_TRIALS) / np.sqrt(words)))
        for takes, is_known in (
            (fold.known, True),
            (fold.unknown or fold.known or range(len(examples)), False),
        ):
            labels = {
                t: examples[t].take.label for t in takes if all(map(examples[t].has, condition.streams))
            }
            # Alike words show if each that is left out is tried, and misfiled takes if each take is.
            chosen = _spread(labels, max(count, 0 if place or is_known else len(set(labels.values()))), rng)
            if is_known and not place and not dataset.settings.sentences:
                chosen += [take for take in labels if take not in chosen and said[labels[take]] <= FEW_TAKES]
            for take in chosen:
                example, is_backwards = examples[take], not is_known and not fold.unknown
                clip = example.clip
                if is_backwards:
                    longest = max(dataset.said[take], key=lambda word: len(word.states))
                    clip = example.backwards(longest.frames)
                if condition.snr_db is not None:
                    clip = replace(
                        clip, samples=acoustics.in_noise(replace(example, clip=clip), condition.snr_db, rng)
                    )
                decision = _decided(recogniser, clip, condition.streams)
                yield FoldTrial(condition, None if is_backwards else example, is_known, decision)


def _spread(labels: dict[int, str], count: int, rng: np.random.Generator) -> list[int]:
    """A sample of takes that has a second of no word before it has one of each."""
    seen: Counter[str] = Counter()
    turns = {}
    for take in rng.permutation(list(labels)).tolist():
        seen[labels[take]] += 1
        turns[take] = seen[labels[take]]
    return sorted(turns, key=turns.__getitem__)[:count]


def _decided(recogniser: Recogniser, clip: Clip, streams: Streams) -> Decision | None:
    frames = clip.encoded(recogniser.model.front_end, streams)
    return frames and recogniser.decider(Proposal(recogniser.best_path(frames).spans, frames))
