"""Adding words to a model and removing them. Its projections and all other words stay as they are."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from lipvox import limits
from lipvox.alone.network import obstacle
from lipvox.data.reading import Recordings
from lipvox.data.takes import Take
from lipvox.data.words import normalise_word
from lipvox.decoder.alignment import Aligner, Window
from lipvox.decoder.recogniser import Recogniser
from lipvox.decoder.results import Reason
from lipvox.frontend.encoder import VIDEO
from lipvox.language.lexicon import Lexicon, read_lexicon
from lipvox.model.learnt_rule import LearntRule
from lipvox.model.model import Model
from lipvox.model.parts import Word
from lipvox.model.report import Report
from lipvox.progress import Progress, quietly
from lipvox.storage import PathLike
from lipvox.training.board_thresholds import with_board_rule
from lipvox.training.calibration import report_alike_words, report_short_words
from lipvox.training.cross_validation import trials_among_others
from lipvox.training.examples import IGNORED, Example, Key, listed, usable
from lipvox.training.loading import command_takes, read_examples
from lipvox.training.mixtures import pooled_states
from lipvox.training.presets import preset
from lipvox.training.sentences import word_spans
from lipvox.training.templates import with_templates
from lipvox.training.training_set import Said, TrainingSet
from lipvox.training.vocabulary import Vocabulary, pronounced, whole_words
from lipvox_hw.errors import LipvoxError

_TWIN_SENSITIVITY = 0.7  # what is ignored was often learnt from one take, and so fits loosely
_TWIN_SCORE = 0.9  # of the best word's
_MISFILED_CONFIDENCE, _FEWEST_TO_COMPARE = 0.8, 3


@threadpool_limits.wrap(1)
def add(
    model: Model,
    recordings: Recordings,
    only: Iterable[str] = (),
    *,
    replace_known: bool = False,
    board: str = "cpu",
    progress: Progress = quietly,
) -> Model:
    """A model that also knows the takes' words, or `only` some.

    The takes of a known word are added to what was learnt, or with `replace_known` take its place. A sentence
    that merely holds a known word does not change it.
    """
    config, streams, report = model.front_end.config, model.streams, Report()
    takes = command_takes(recordings, per_speaker=bool(model.speakers))
    chosen = _chosen_words(model, takes, _normalised(only))
    takes = [take for take in takes if chosen.intersection(take.words)]
    _check_room(model, chosen)
    known = {} if replace_known else _extended_words(model, takes, chosen)
    examples = read_examples(takes, config, streams, board, progress, report)
    if len(streams) > 1:
        _check_faces(examples)
    examples = _well_filed(model, usable(examples, streams, report), report)
    spans, vocabulary = word_spans(examples, config, streams), Vocabulary()
    vocabulary.words += [
        replace(word, states=vocabulary.new_states(len(word.states))) for word in known.values()
    ]
    examples, said = whole_words(examples, spans, model.settings, vocabulary).said(examples, spans, report)
    said = [_aligned(model, example, words, known) for example, words in zip(examples, said, strict=True)]
    dataset = TrainingSet(
        examples, said, vocabulary.states, config, streams, model.settings, front_end=model.front_end
    )
    learnt = preset(model.settings.preset).learner(dataset)(np.ones(len(examples), bool)).states
    counts, states, words = Counter(key for example in examples for key in example.keys), model.states, []
    for word in vocabulary.words:
        count, own = counts[word.label, word.speaker], learnt.picked(word.states)
        if word.label in chosen and count:
            if old := known.get((word.label, word.speaker)):
                own = pooled_states(model.states.picked(old.states), own, count / (count + old.takes))
                count += old.takes
            words.append(replace(word, states=tuple(range(len(states), len(states) + len(own))), takes=count))
            states = states.followed_by(own)
    grown = _with_words(_unignoring(replace(model, states=states), words, examples, report), words, report)
    if isinstance(grown.rule, LearntRule) and grown.rule.embedding:
        grown = with_templates(grown, dataset, progress, chosen)
    report_short_words(examples, grown, report)
    report_alike_words(trials_among_others(grown, examples), grown, report)
    if model.board_rule and (reason := obstacle(grown)):
        report.warn(f"a board can no longer run it by itself: {reason}")
    return with_board_rule(grown)


def _extended_words(model: Model, takes: Sequence[Take], chosen: set[str]) -> dict[Key, Word]:
    said = {(label, take.speaker) for take in takes for label in chosen.intersection(take.words)}
    known = {(word.label, word.speaker): word for word in model.words if (word.label, word.speaker) in said}
    if fixed := sorted({word.label for word in known.values() if not word.takes}):
        raise LipvoxError(
            f"no takes can be added to {listed(fixed)}, which lipvox 0.1.0 or a lexicon made; "
            "train again on all the takes, or use --replace to forget the old ones"
        )
    return known


def _check_faces(examples: Sequence[Example]) -> None:
    faceless = {word for example in examples for word in example.take.words}
    faceless -= {word for example in examples if example.has(VIDEO) for word in example.take.words}
    if faceless:
        raise LipvoxError(
            f"the model reads lips, and no take of {listed(sorted(faceless))} shows a face; use the camera"
        )


def _well_filed(model: Model, examples: list[Example], report: Report) -> list[Example]:
    """Without any take that is plainly another known word, when no other take of its own word is."""
    if model.hears_sentences or any(len(example.keys) > 1 for example in examples):
        return examples
    recogniser, kept = Recogniser(model), []
    results = [
        recogniser.decide(example.clip.encoded(model.front_end, model.streams)) for example in examples
    ]
    takes = Counter(example.take.label for example in examples)
    heard = Counter(
        (example.take.label, result.label) for example, result in zip(examples, results, strict=True)
    )
    for example, result in zip(examples, results, strict=True):
        label, is_sure = example.take.label, result.best and result.best.confidence >= _MISFILED_CONFIDENCE
        stands_out = heard[label, result.label] == 1 and takes[label] >= _FEWEST_TO_COMPARE
        if is_sure and stands_out and result.label not in (None, label):
            report.leave_out(example.take, f"it sounds like {result.label!r}, not {label!r}")
        else:
            kept.append(example)
    return kept


def _aligned(model: Model, example: Example, said: list[Said], known: dict[Key, Word]) -> list[Said]:
    """A known word's new takes start from the old states' alignment, so that the two can be pooled."""
    frames = example.clip.encoded(model.front_end, model.streams)
    for place, key in enumerate(example.keys):
        span = said[place].frames
        if frames and key in known and span.stop - span.start >= len(known[key].states):
            window = Window(Aligner(model, (known[key],)), frames)
            said[place] = said[place]._replace(path=window.aligned(known[key], span.start, span.stop).columns)
    return said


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


def _unignoring(model: Model, new: list[Word], examples: Sequence[Example], report: Report) -> Model:
    """Without whatever was taught to be ignored and is one of the new words, by its name or its sound."""
    if all(word.is_command for word in model.words):
        return model
    heeded = tuple(replace(word, is_command=True) for word in model.words)
    recogniser = Recogniser(replace(model, words=heeded, grammar=None), sensitivity=_TWIN_SENSITIVITY)
    takes = Counter(example.take.label for example in examples)
    matches: Counter[tuple[str, str]] = Counter()
    for example in examples:
        result = recogniser.decide(example.clip.encoded(model.front_end, model.streams))
        if result.reason in (None, Reason.TIE):  # two loose files of one word tie
            matches.update(
                (example.take.label, a.label) for a in result.alternatives if a.score >= _TWIN_SCORE
            )
    twins = {twin: said for (said, twin), count in matches.items() if count > takes[said] / 2}
    loose = {word.label for word in model.words if word.takes <= 1}
    twins |= {IGNORED + word.label: word.label for word in new}
    dropped = {word.label for word in model.words if not word.is_command and word.label in twins}
    for label in sorted(dropped):
        name = "a sound" if label in loose else repr(label.removeprefix(IGNORED))
        report.warn(f"{name} is no longer ignored, since it is like the new word {twins[label]!r}")
    return replace(model, words=tuple(word for word in model.words if word.label not in dropped))


def add_pronounced(model: Model, lexicon: PathLike, words: Iterable[str] = ()) -> Model:
    """A model that also knows these words of a lexicon, or all its new ones, from their phones alone."""
    if not model.phones:
        raise LipvoxError("the model has no phones to build words from; train it with a lexicon")
    entries = read_lexicon(lexicon)
    report = Report()
    labels = list(dict.fromkeys(_normalised(words))) or _pronounceable(model, entries, report)
    _check_room(model, set(labels))
    return _with_words(
        model, [word for label in labels for word in pronounced(label, entries, model.phones)], report
    )


def _pronounceable(model: Model, lexicon: Lexicon, report: Report) -> list[str]:
    """The new words whose phones the model has."""
    phones, known = {phone.name for phone in model.phones}, set(model.labels)
    new = {
        word: any(map(phones.issuperset, lexicon.pronunciations(word)))
        for word in lexicon.entries
        if word not in known
    }
    if lacking := [word for word, possible in new.items() if not possible]:
        report.warn(f"not added, for want of phones that no take held: {listed(lacking)}")
    return [word for word, possible in new.items() if possible]


def remove(model: Model, words: Iterable[str]) -> Model:
    """A model without these words. Every other word keeps its index."""
    labels = set(_normalised(words))
    if unknown := sorted(labels - set(model.labels)):
        raise LipvoxError(f"the model does not know {listed(unknown)}; it knows {listed(model.labels)}")
    if labels == set(model.labels):
        raise LipvoxError("that would leave the model without a word; delete its file instead")
    if model.grammar and not _has_sentences(model, labels):
        raise LipvoxError(
            f"every sentence of the grammar needs {listed(sorted(labels))}; train with another grammar"
        )
    return replace(with_board_rule(model.without(labels).compacted()), report=Report())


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


def _with_words(model: Model, new: list[Word], report: Report) -> Model:
    replaced = {(word.label, word.speaker) for word in new}
    thresholds = {word.label: word.threshold for word in model.words}
    new = [replace(word, threshold=thresholds.get(word.label, 0.0)) for word in new]
    words = [word for word in model.words if (word.label, word.speaker) not in replaced] + new
    words.sort(key=lambda word: (not word.is_command, model.indices.get(word.label, len(model.all_labels))))
    grown = replace(model, words=tuple(words), numbered=model.all_labels, report=report).compacted()
    for board in sorted(set(model.boards()) - set(grown.boards())):
        report.warn(f"the model no longer fits the {board}; train all its words again to shrink it")
    return grown
