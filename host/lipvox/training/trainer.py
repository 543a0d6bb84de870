"""From recordings to a model."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from lipvox import limits
from lipvox.data.reading import Recordings
from lipvox.frontend.encoder import STREAMS, named_streams
from lipvox.frontend.sliding import Floats
from lipvox.language.grammar import read_grammar
from lipvox.language.graph import WordGraph
from lipvox.language.lexicon import Lexicon, read_lexicon
from lipvox.model.model import Model
from lipvox.model.parts import Settings
from lipvox.progress import Progress, quietly
from lipvox.training.calibration import calibrated
from lipvox.training.examples import Example, listed, streams_shown, usable
from lipvox.training.lag import measured_lag, without_lag
from lipvox.training.loading import (
    check_ignored,
    check_taught,
    command_takes,
    ignored_takes,
    is_command,
    read_examples,
    room_power,
)
from lipvox.training.options import Options
from lipvox.training.presets import Preset, preset
from lipvox.training.sentences import word_spans
from lipvox.training.sizing import sized, supported_centres
from lipvox.training.training_set import TrainingSet
from lipvox.training.vocabulary import Spans, Vocabulary, from_phones, whole_words
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)


def train(recordings: Recordings, options: Options | None = None, *, progress: Progress = quietly) -> Model:
    """Learn the words of a folder, a CSV list or a list of takes. Takes that are left out are logged."""
    options = options or Options()
    system = preset(options.preset)
    config = replace(system.config, lips=options.lips or system.config.lips)
    streams = named_streams(options.streams) if options.streams else system.streams
    takes = command_takes(recordings, per_speaker=options.per_speaker)
    words = {word for take in takes for word in take.words}
    limits.WORDS.check(len({(word, take.speaker) for take in takes for word in take.words}), "the recordings")
    grammar = read_grammar(options.grammar) if options.grammar else None
    lexicon = read_lexicon(options.lexicon) if options.lexicon else None
    _check_words(words, grammar, lexicon)
    if options.not_commands:
        takes = takes + ignored_takes(options.not_commands, words)
    room = room_power(options.noise, config)
    examples = read_examples(takes, config, streams, options.board, progress)
    check_ignored(examples)
    check_taught(takes, examples)
    return learn(
        examples, replace(system, config=config, streams=streams), options, grammar, lexicon, room, progress
    )


@threadpool_limits.wrap(1)  # the order of sums, and so the model's bytes, must not depend on the cores
def learn(
    examples: Sequence[Example],
    system: Preset,
    options: Options,
    grammar: WordGraph | None = None,
    lexicon: Lexicon | None = None,
    room: Floats | None = None,
    progress: Progress = quietly,
) -> Model:
    """`train`, for takes that are already measured with the system's senses."""
    progress("learning", 0, 1)
    takes = [example.take for example in examples]
    streams = streams_shown([e for e in examples if is_command(e.take.label)], system.streams)
    examples = usable(examples, streams)
    check_taught(takes, examples)
    config = replace(system.config, lag=measured_lag(examples))
    examples = [without_lag(example, config.lag) for example in examples]
    spans = word_spans(examples, config, streams)
    vocabulary_for = partial(_vocabulary, examples, spans, grammar, lexicon)
    settings = _settings(system.settings, options, examples, len(streams) == len(STREAMS))
    settings = sized(settings, options, replace(system, streams=streams), grammar, vocabulary_for)
    vocabulary = vocabulary_for(settings)
    examples, said = vocabulary.said(examples, spans)
    dataset = TrainingSet(examples, said, vocabulary.states, config, streams, settings, options.seed, room)
    learner = system.learner(dataset)

    def model_from(kept: np.ndarray) -> Model:
        words, phones = tuple(vocabulary.words), tuple(vocabulary.phones)
        return Model(*learner(kept), words, grammar, phones, settings=settings)

    return calibrated(dataset, model_from, progress).compacted()


def _check_words(taught: set[str], grammar: WordGraph | None, lexicon: Lexicon | None) -> None:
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
        log.warning("the grammar never uses %s", listed(sorted(taught - wanted)))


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
