"""Which states each word has, and where each word lies in each take to begin with."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from lipvox.language.lexicon import Lexicon
from lipvox.model.parts import Phone, Word
from lipvox.model.report import Report
from lipvox.model.settings import Settings
from lipvox.training.examples import Example, is_command, listed
from lipvox.training.training_set import PAUSE, Said
from lipvox_hw.errors import LipvoxError

PHONE_STATES = 3
FEWEST_STATES = 3
_FRAMES_A_STATE = 3
_COMMAND_STATES = 15  # a short command needs finer states, having no neighbours to tell it by

#: For each take, the frames of each of its words.
Spans = Sequence[Sequence[slice]]


@dataclass
class Vocabulary:
    words: list[Word] = field(default_factory=list)
    phones: list[Phone] = field(default_factory=list)
    states: int = PAUSE + 1

    def new_states(self, count: int) -> tuple[int, ...]:
        self.states += count
        return tuple(range(self.states - count, self.states))

    def said(
        self, examples: Sequence[Example], spans: Spans, report: Report
    ) -> tuple[list[Example], list[list[Said]]]:
        """The takes that are long enough for their words, and those words. First pronunciations count."""
        states = {(word.label, word.speaker): word.states for word in reversed(self.words)}
        kept, said = [], []
        for example, places in zip(examples, spans, strict=True):
            words = [Said(states[key], span) for key, span in zip(example.keys, places, strict=True)]
            needed = sum(len(word.states) for word in words)
            if len(example) < needed:
                report.leave_out(example.take, f"{len(example)} frames are too few for {needed} states")
            else:
                kept.append(example)
                said.append(words)
        lost = {key for example in examples for key in example.keys} - {key for e in kept for key in e.keys}
        if lost:
            labels = listed(sorted({label for label, _ in lost}))
            raise LipvoxError(
                f"every take of {labels} is shorter than its states; use fewer, or speak more slowly"
            )
        return kept, said


def even_spans(examples: Iterable[Example]) -> Spans:
    """Each take's speech, shared equally among its words."""
    cuts = (np.linspace(e.speech.start, e.speech.stop, len(e.take.words) + 1).astype(int) for e in examples)
    return [list(map(slice, cut[:-1].tolist(), cut[1:].tolist(), strict=True)) for cut in cuts]


def whole_words(
    examples: Sequence[Example], spans: Spans, settings: Settings, vocabulary: Vocabulary
) -> Vocabulary:
    """Give every word that `vocabulary` lacks states of its own: as many as its duration asks for."""
    durations = defaultdict(list)
    for example, places in zip(examples, spans, strict=True):
        for key, span in zip(example.keys, places, strict=True):
            durations[key].append(span.stop - span.start)
    lacking = set(durations) - {(word.label, word.speaker) for word in vocabulary.words}
    for label, speaker in sorted(lacking, key=lambda key: (not is_command(key[0]), key[0], key[1] or "")):
        usual = float(np.median(durations[label, speaker]))
        detailed = 0 if settings.sentences else min(usual / 2, _COMMAND_STATES)
        wanted = round(max(usual / _FRAMES_A_STATE, detailed, FEWEST_STATES))
        states = vocabulary.new_states(settings.states or min(wanted, settings.most_states))
        vocabulary.words.append(
            Word(label, states, speaker, is_command(label), len(durations[label, speaker]))
        )
    return vocabulary


def from_phones(examples: Sequence[Example], lexicon: Lexicon, untaught: Iterable[str]) -> Vocabulary:
    """Words built from the phones that the takes hold, and `untaught` words built from the same."""
    vocabulary = Vocabulary()
    taught = {key for example in examples for key in example.keys if is_command(key[0])}
    heard = {(phone, speaker) for label, speaker in taught for phone in lexicon.pronunciations(label)[0]}
    for phone, speaker in sorted(heard, key=lambda key: (key[0], key[1] or "")):
        vocabulary.phones.append(Phone(phone, vocabulary.new_states(PHONE_STATES), speaker))
    for label in sorted({*untaught, *(label for label, _ in taught)}):
        vocabulary.words += pronounced(label, lexicon, vocabulary.phones)
    return vocabulary


def pronounced(label: str, lexicon: Lexicon, phones: Sequence[Phone]) -> list[Word]:
    """Each pronunciation of a word, for each speaker who has taught all of its phones."""
    states = {(phone.name, phone.speaker): phone.states for phone in phones}
    words = [
        Word(label, tuple(state for name in names for state in states[name, speaker]), speaker)
        for speaker in dict.fromkeys(phone.speaker for phone in phones)
        for names in lexicon.pronunciations(label)
        if all((name, speaker) in states for name in names)
    ]
    if not words:
        wanted = lexicon.pronunciations(label)[0]
        missing = sorted(set(wanted) - {phone.name for phone in phones}) or wanted
        raise LipvoxError(
            f"{label!r} needs phones that no take holds: {listed(missing)}; record words with them"
        )
    return words
