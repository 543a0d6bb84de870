"""Where the words lie in sentences that come without word times: embedded training from a flat start."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lipvox.frontend.encoder import FrontEndConfig, Streams
from lipvox.model.report import Report
from lipvox.model.settings import Settings
from lipvox.training.distance_learner import aligned
from lipvox.training.examples import Example
from lipvox.training.training_set import PAUSE, TrainingSet
from lipvox.training.vocabulary import Spans, Vocabulary, even_spans, whole_words

#: Few enough for the shortest word, whose length is not known yet.
_FLAT_START = Settings(states=6)
_ROUNDS = 10


def word_spans(examples: Sequence[Example], config: FrontEndConfig, streams: Streams) -> Spans:
    spans = even_spans(examples)
    if all(len(example.take.words) == 1 for example in examples):
        return spans
    pooled = [replace(example, take=replace(example.take, speaker=None)) for example in examples]
    vocabulary = whole_words(pooled, spans, _FLAT_START, Vocabulary())
    dataset = TrainingSet(
        *vocabulary.said(pooled, spans, Report()), vocabulary.states, config, streams[:1], _FLAT_START
    )
    states = aligned(dataset, _ROUNDS, 0).occupancy.streams[0].state
    found = []
    for words, path in zip(dataset.said, np.split(states, dataset.bounds[1:-1]), strict=True):
        # Every state is visited once, in order: the runs of a path are its script's states.
        starts = np.flatnonzero(np.diff(path, prepend=-1))
        ends, spoken = np.append(starts[1:], len(path)), path[starts] != PAUSE
        last = np.cumsum([len(word.states) for word in words])
        found.append(
            list(
                map(
                    slice,
                    starts[spoken][[0, *last[:-1]]].tolist(),
                    ends[spoken][last - 1].tolist(),
                    strict=True,
                )
            )
        )
    return found
