"""Adding words to a model and removing them. Its projections and all other words stay as they are."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from lipvox import limits
from lipvox.data.reading import Recordings
from lipvox.data.takes import Take
from lipvox.data.words import normalise_word
from lipvox.decoder.recogniser import Recogniser
from lipvox.language.lexicon import Lexicon, read_lexicon
from lipvox.model.model import Model
from lipvox.model.parts import Word
from lipvox.progress import Progress, quietly
from lipvox.storage import PathLike
from lipvox.training.calibration import warn_of_alike_additions
from lipvox.training.examples import Example, listed, usable
from lipvox.training.loading import check_taught, command_takes, ignored_label, read_examples
from lipvox.training.presets import preset
from lipvox.training.sentences import word_spans
from lipvox.training.training_set import TrainingSet
from lipvox.training.vocabulary import Vocabulary, pronounced, whole_words
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

_TWIN_SENSITIVITY = 0.7  # what is ignored was often learnt from one take, and so fits loosely


@threadpool_limits.wrap(1)
def add(
    model: Model,
    recordings: Recordings,
    only: Iterable[str] = (),
    *,
    board: str = "cpu",
    progress: Progress = quietly,
) -> Model:
    """A model that also knows the takes' words, or `only` some.

    A word that it knew is learnt afresh if it has takes of its own or is named, but not from a sentence
    that merely holds it.
    """
    config, streams = model.front_end.config, model.streams
    takes = command_takes(recordings, per_speaker=bool(model.speakers))
    chosen = _chosen_words(model, takes, _normalised(only))
    takes = [take for take in takes if chosen.intersection(take.words)]
    _check_room(model, chosen)
    examples = read_examples(takes, config, streams, board, progress)
    faceless = {word for e in examples for word in e.take.words}
    faceless -= {word for e in examples if e.has(streams[-1]) for word in e.take.words}
    if faceless and len(streams) > 1:
        raise LipvoxError(
            f"the model reads lips, and no take of {listed(sorted(faceless))} shows a face; "
            "record with the camera"
        )
    examples = usable(examples, streams)
    check_taught(takes, examples)
    spans = word_spans(examples, config, streams)
    vocabulary = whole_words(examples, spans, model.settings, Vocabulary())
    examples, said = vocabulary.said(examples, spans)
    dataset = TrainingSet(
        examples, said, vocabulary.states, config, streams, model.settings, front_end=model.front_end
    )
    learnt = preset(model.settings.preset).learner(dataset)(np.ones(len(examples), bool))
    words = [
        replace(word, states=tuple(state + len(model.states) for state in word.states))
        for word in vocabulary.words
        if word.label in chosen
    ]
    model = replace(model, states=model.states.followed_by(learnt.states))
    grown = _with_words(_unignoring(model, words, examples), words)
    warn_of_alike_additions(grown, examples)
    return grown


def _normalised(words: Iterable[str]) -> list[str]:
    return list(map(normalise_word, [words] if isinstance(words, str) else words))


def _chosen_words(model: Model, takes: Sequence[Take], named: list[str]) -> set[str]:
    held = {word for take in takes for word in take.words}
    if absent := sorted(set(named) - held):
        raise LipvoxError(f"the recordings hold no take of {listed(absent)}")
    chosen = set(named) or held - set(model.labels) | {take.label for take in takes if len(take.words) == 1}
    if not chosen:
        raise LipvoxError("the sentences hold no new word; name those to teach again with --word")
    return chosen


def _unignoring(model: Model, new: list[Word], examples: Sequence[Example]) -> Model:
    """Without whatever was taught to be ignored and is one of the new words, by its name or its sound."""
    if all(word.is_command for word in model.words):
        return model
    heeded = tuple(replace(word, is_command=True) for word in model.words)
    recogniser = Recogniser(replace(model, words=heeded, grammar=None), sensitivity=_TWIN_SENSITIVITY)
    twins = {recogniser.decide(example.encoded(model.front_end, model.streams)).label for example in examples}
    twins |= {ignored_label(word.label) for word in new}
    return replace(model, words=tuple(w for w in model.words if w.is_command or w.label not in twins))


def add_pronounced(model: Model, lexicon: PathLike, words: Iterable[str] = ()) -> Model:
    """A model that also knows these words of a lexicon, or all its new ones, from their phones alone."""
    if not model.phones:
        raise LipvoxError("the model has no phones to build words from; train it with a lexicon")
    entries = read_lexicon(lexicon)
    labels = list(dict.fromkeys(_normalised(words))) or _pronounceable(model, entries)
    _check_room(model, set(labels))
    return _with_words(model, [word for label in labels for word in pronounced(label, entries, model.phones)])


def _pronounceable(model: Model, lexicon: Lexicon) -> list[str]:
    """The new words whose phones the model has."""
    phones, known = {phone.name for phone in model.phones}, set(model.labels)
    new = {
        word: any(map(phones.issuperset, lexicon.pronunciations(word)))
        for word in lexicon.entries
        if word not in known
    }
    if lacking := [word for word, possible in new.items() if not possible]:
        log.warning("not added, for want of phones that no take held: %s", listed(lacking))
    return [word for word, possible in new.items() if possible]


def remove(model: Model, words: Iterable[str]) -> Model:
    """A model without these words. The index of each later word falls."""
    labels = set(_normalised(words))
    if unknown := sorted(labels - set(model.labels)):
        raise LipvoxError(f"the model does not know {listed(unknown)}; it knows {listed(model.labels)}")
    if labels == set(model.labels):
        raise LipvoxError("that would leave the model without a word; delete its file instead")
    if model.grammar and not _has_sentences(model, labels):
        raise LipvoxError(
            f"every sentence of the grammar needs {listed(sorted(labels))}; train with another grammar"
        )
    return replace(model, words=tuple(word for word in model.words if word.label not in labels)).compacted()


def _has_sentences(model: Model, without: set[str]) -> bool:
    arcs = [arc for arc in model.graph.arcs if arc.word in set(model.labels) - without]
    reached: set[int] = set()
    while further := {arc.target for arc in arcs if arc.source == 0 or arc.source in reached} - reached:
        reached |= further
    return bool(reached & model.graph.finals)


def _check_room(model: Model, labels: set[str]) -> None:
    limits.WORDS.check(len(labels | set(model.labels)), "the model")
    if model.grammar and (outside := sorted(labels - {*model.grammar.words, *model.labels})):
        raise LipvoxError(
            f"the model's grammar has no place for {listed(outside)}; train with a grammar that has"
        )


def _with_words(model: Model, new: list[Word]) -> Model:
    """A word that is taught again keeps its index."""
    replaced = {(word.label, word.speaker) for word in new}
    words = [word for word in model.words if (word.label, word.speaker) not in replaced] + new
    index = {label: place for place, label in enumerate(model.labels)}
    words.sort(key=lambda word: (not word.is_command, index.get(word.label, len(index))))
    grown = replace(model, words=tuple(words)).compacted()
    if again := sorted({word.label for word in new}.intersection(model.labels)):
        log.info("taught again: %s", listed(again))
    for board in set(model.boards()) - set(grown.boards()):
        log.warning("the model no longer fits the %s; train all its words again to shrink it", board)
    return grown
