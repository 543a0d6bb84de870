"""A trained model."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lipvox.frontend.clips import Clip
from lipvox.frontend.encoder import FrontEnd, Streams
from lipvox.frontend.spectrum import HOP
from lipvox.language.graph import WordGraph
from lipvox.model import schema
from lipvox.model.board_rule import BoardRule
from lipvox.model.file import reading_document, write_document
from lipvox.model.graph import DecodingGraph, decoding_graph
from lipvox.model.learnt_rule import LearntRule
from lipvox.model.linear_rule import LinearRule
from lipvox.model.parts import Phone, States, Word
from lipvox.model.report import Report
from lipvox.model.settings import DecoderSettings, Settings
from lipvox.storage import PathLike
from lipvox_hw.contract.image import fits
from lipvox_hw.contract.network import Centres, Network, Tables
from lipvox_hw.contract.sizes import SIZES
from lipvox_hw.errors import LipvoxError


@dataclass(frozen=True, eq=False)
class Model:
    """It never changes, so any number of sessions and threads may share it."""

    front_end: FrontEnd
    states: States
    background: Centres | Tables  #: one state, for everything between words
    words: tuple[Word, ...]
    grammar: WordGraph | None = None  #: None: one word at a time, unless `settings.sentences`
    phones: tuple[Phone, ...] = ()
    settings: Settings = field(default_factory=Settings)
    decoder: DecoderSettings = field(default_factory=DecoderSettings)
    rule: LinearRule | LearntRule = field(default_factory=LinearRule)
    numbered: tuple[str, ...] = ()  #: the labels that were given an index before, removed ones too
    accuracy: float | None = None  #: cross-validated; None with one take a word
    board_rule: BoardRule | None = None
    report: Report = field(default_factory=Report)  #: of the `train` or `add` that made it; it is not saved

    @staticmethod
    def load(path: PathLike) -> Model:
        with reading_document(path) as document:
            model = Model(**schema.parts_of(document))
            # The archive's checksums find accidents. Using each part once finds a description edited by hand.
            if not all(word.label.strip() and max(word.states) < len(model.states) for word in model.words):
                raise ValueError("a word has no label, or states that the model lacks")
            model.states.picked(model.words[0].states).chains()
            try:
                Clip(np.zeros(HOP, np.float32), []).encoded(model.front_end, model.streams)
            except LipvoxError as fault:
                raise LipvoxError(f"{path}: {fault}") from None
        return model

    def save(self, path: PathLike) -> None:
        """Write the model file, whole or not at all."""
        write_document(schema.document_of(vars(self) | {"numbered": self.all_labels}), path)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The commands, in the order of their indices."""
        return tuple(self.indices)

    @cached_property
    def all_labels(self) -> tuple[str, ...]:
        """Each command that the model has ever known, at its index."""
        return tuple(dict.fromkeys([*self.numbered, *(word.label for word in self.words if word.is_command)]))

    @cached_property
    def indices(self) -> dict[str, int]:
        """A command keeps its index for the model's life, and no other is ever given it."""
        known = {word.label for word in self.words if word.is_command}
        return {label: index for index, label in enumerate(self.all_labels) if label in known}

    @cached_property
    def speakers(self) -> tuple[str, ...]:
        return tuple(sorted({word.speaker for word in self.words if word.speaker is not None}))

    @property
    def streams(self) -> Streams:
        return self.front_end.streams

    @property
    def linear_rule(self) -> LinearRule | None:
        return self.rule if isinstance(self.rule, LinearRule) else self.rule.lips

    @property
    def hears_sentences(self) -> bool:
        return self.settings.sentences or self.grammar is not None

    @cached_property
    def graph(self) -> WordGraph:
        free = WordGraph.any_sequence if self.settings.sentences else WordGraph.one_of
        return self.grammar or free(self.labels)

    def decoding_graph(self, *, listening: bool = False) -> DecodingGraph:
        if listening not in self._graphs:
            # While listening, node 0 is where one command has ended and the next has not begun.
            graph = self.grammar.with_own_start() if self.grammar and listening else self.graph
            self._graphs[listening] = decoding_graph(
                graph, self.words, self.states, self.background, self.decoder, listening=listening
            )
        return self._graphs[listening]

    @cached_property
    def _graphs(self) -> dict[bool, DecodingGraph]:
        return {}

    def network(self, *, listening: bool = False) -> Network:
        """What a board is loaded with, to score one take or to listen without end."""
        return self.decoding_graph(listening=listening).network

    def fits(self, board: str) -> bool:
        """Whether the board of this name holds it."""
        return all(fits(self.network(listening=listening), SIZES[board]) for listening in (False, True))

    def boards(self) -> list[str]:
        return list(filter(self.fits, SIZES))

    def without(self, labels: set[str]) -> Model:
        words = tuple(word for word in self.words if word.label not in labels)
        return replace(self, words=words, numbered=self.all_labels)

    def compacted(self) -> Model:
        """Without the states that nothing uses."""
        used = sorted(
            {state for words in (self.words, self.phones) for word in words for state in word.states}
        )
        number = {state: place for place, state in enumerate(used)}
        words = tuple(
            replace(word, states=tuple(map(number.__getitem__, word.states))) for word in self.words
        )
        phones = tuple(replace(p, states=tuple(map(number.__getitem__, p.states))) for p in self.phones)
        return replace(self, states=self.states.picked(used), words=words, phones=phones)
