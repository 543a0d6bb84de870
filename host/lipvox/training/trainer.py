"""From recordings to a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from lipvox import limits, pretrained
from lipvox.data.reading import Recordings
from lipvox.frontend.clips import read_noise
from lipvox.frontend.encoder import STREAMS, Streams, named_streams
from lipvox.frontend.registry import sound_feature
from lipvox.frontend.sliding import Floats
from lipvox.language.grammar import read_grammar
from lipvox.language.graph import WordGraph
from lipvox.language.lexicon import Lexicon, read_lexicon
from lipvox.model.learnt_rule import LearntRule
from lipvox.model.model import Model
from lipvox.model.report import Report
from lipvox.model.settings import Settings
from lipvox.progress import Progress, quietly
from lipvox.training.board_thresholds import with_board_rule
from lipvox.training.calibration import (
    calibrated,
    misfiled_takes,
    report_alike_words,
    report_figures,
    report_short_words,
    with_learnt_rule,
)
from lipvox.training.cross_validation import Condition, FoldTrial, cross_validated
from lipvox.training.examples import Example, listed, streams_shown, usable
from lipvox.training.lag import measured_lag
from lipvox.training.loading import are_close_ups, command_takes, ignored_takes, read_examples
from lipvox.training.options import Options
from lipvox.training.presets import Preset, preset
from lipvox.training.sentences import word_spans
from lipvox.training.sizing import sized, supported_centres
from lipvox.training.templates import with_templates
from lipvox.training.thresholds import with_thresholds
from lipvox.training.training_set import TrainingSet
from lipvox.training.vocabulary import Spans, Vocabulary, from_phones, whole_words
from lipvox_hw.errors import LipvoxError


def train(recordings: Recordings, options: Options | None = None, *, progress: Progress = quietly) -> Model:
    """Learn the words of a folder, a CSV list or a list of takes. The model's `report` says how it went."""
    options, report = options or Options(), Report()
    system = preset(options.preset)
    chosen = {name: getattr(options, name) for name in ("sound", "lips", "finder") if getattr(options, name)}
    if system.config.finder == "mesh" and not options.pretrained:
        chosen.setdefault("finder", "tracker")
    streams = named_streams(options.streams) if options.streams else system.streams
    system = replace(system, config=replace(system.config, **chosen), streams=streams)
    takes = command_takes(recordings, per_speaker=options.per_speaker)
    words = {word for take in takes for word in take.words}
    limits.WORDS.check(len({(word, take.speaker) for take in takes for word in take.words}), "the recordings")
    grammar = read_grammar(options.grammar) if options.grammar else None
    lexicon = read_lexicon(options.lexicon) if options.lexicon else None
    _check_words(words, grammar, lexicon, report)
    if options.not_commands:
        takes = takes + ignored_takes(options.not_commands, words)
    room = sound_feature(system.config.sound).bands.of(read_noise(options.noise)) if options.noise else None
    if options.talk:
        read_noise(options.talk)  # a bad file is refused before the work
    examples = read_examples(takes, system.config, streams, options.board, progress, report)
    if system.config.finder == "mesh" and not options.finder and are_close_ups(examples):
        report.warn("the takes show no whole face, so each picture is read as a mouth alone")
        system = replace(system, config=replace(system.config, finder="close-up"))
        examples = read_examples(takes, system.config, streams, options.board, progress, Report())
    return Trainer(system, options, grammar, lexicon, room, progress, report).learn(examples)


@dataclass(frozen=True)
class Trainer:
    """`train`, for takes that are already measured with the system's front end."""

    system: Preset
    options: Options
    grammar: WordGraph | None = None
    lexicon: Lexicon | None = None
    room: Floats | None = None  #: mel power of the user's own noise
    progress: Progress = quietly
    report: Report = field(default_factory=Report)

    @threadpool_limits.wrap(1)  # the order of sums, and so the model's bytes, must not depend on the cores
    def learn(self, examples: Sequence[Example]) -> Model:
        self.progress("learning", 0, 1)
        streams = streams_shown(examples, self.system.streams, self.report)
        model, trials, dataset = self._tried(usable(examples, streams, self.report), streams)
        if misfiled := {example.take: reason for example, reason in misfiled_takes(trials, model).items()}:
            for take, reason in misfiled.items():
                self.report.leave_out(take, reason)
            kept = [example for example in examples if example.take not in misfiled]
            model, trials, dataset = self._tried(usable(kept, streams, self.report), streams)
        report_figures(trials, model, self.report)
        report_alike_words(trials, model, self.report)
        if self.options.pretrained and isinstance(model.rule, LearntRule):
            pretrained.download(check=False)
            model = with_templates(model, dataset, self.progress)
        if self.options.talk:
            model = with_thresholds(model, self.options.talk, self.report, self.progress)
        report_short_words(dataset.examples, model, self.report)
        if not self.system.doubts_lips:
            model = replace(model, decoder=replace(model.decoder, doubts_lips=False, other_lags=()))
        return replace(with_board_rule(model.compacted()), accuracy=self.report.accuracy, report=self.report)

    def _tried(self, examples: list[Example], streams: Streams) -> tuple[Model, list[FoldTrial], TrainingSet]:
        """A model, and its cross-validation on the takes as they are."""
        options, config = self.options, replace(self.system.config, lag=measured_lag(examples))
        examples = [example.watched(config) for example in examples]
        spans = word_spans(examples, config, streams)
        vocabulary_for = partial(_vocabulary, examples, spans, self.grammar, self.lexicon)
        settings = _settings(self.system.settings, options, examples, len(streams) == len(STREAMS))
        settings = sized(
            settings, options, replace(self.system, streams=streams), self.grammar, vocabulary_for
        )
        vocabulary = vocabulary_for(settings)
        examples, said = vocabulary.said(examples, spans, self.report)
        dataset = TrainingSet(
            examples, said, vocabulary.states, config, streams, settings, options.seed, self.room
        )
        learner = self.system.learner(dataset)

        def model_from(kept: np.ndarray) -> Model:
            front_end, states, background, cohort = learner(kept)
            model = Model(
                front_end,
                states,
                background,
                tuple(vocabulary.words),
                self.grammar,
                tuple(vocabulary.phones),
                settings,
            )
            # The learnt rule was fitted on whole words that were taught by themselves.
            return (
                with_learnt_rule(model, cohort)
                if cohort and not (settings.sentences or self.lexicon)
                else model
            )

        model, trials = cross_validated(dataset, model_from, self.progress)
        return calibrated(model, trials), [t for t in trials if t.condition == Condition(streams)], dataset


def _check_words(
    taught: set[str], grammar: WordGraph | None, lexicon: Lexicon | None, report: Report
) -> None:
    """Refuse at once what would otherwise show only after every take is read."""
    wanted = set(grammar.words) if grammar else set()
    if lexicon:
        for word in sorted(taught | wanted):
            lexicon.pronunciations(word)
    elif wanted - taught:
        raise LipvoxError(
            f"the grammar has words that no take holds: {listed(sorted(wanted - taught))}; "
            "record them, spell them as in the takes, or give a lexicon"
        )
    if grammar and taught - wanted:
        report.warn(f"the grammar never uses {listed(sorted(taught - wanted))}")


def _settings(usual: Settings, options: Options, examples: Sequence[Example], coupled: bool) -> Settings:
    said = [(word, example.take.speaker) for example in examples for word in example.take.words]
    centres = usual.centres if usual.codebook else supported_centres(len(said) / len(set(said)))
    return replace(
        usual,
        sentences=any(len(example.take.words) > 1 for example in examples),
        states=options.states or usual.states,
        band=(usual.band if options.band is None else options.band) if coupled else 0,
        centres=options.centres or centres,
        codebook=options.codebook or usual.codebook,
        trainer=options.trainer or usual.trainer,
    )


def _vocabulary(
    examples: Sequence[Example],
    spans: Spans,
    grammar: WordGraph | None,
    lexicon: Lexicon | None,
    settings: Settings,
) -> Vocabulary:
    vocabulary = from_phones(examples, lexicon, grammar.words if grammar else ()) if lexicon else Vocabulary()
    return whole_words(examples, spans, settings, vocabulary)
