"""A trained model."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from lipvox.frontend.encoder import FrontEnd, Streams
from lipvox.language.graph import WordGraph
from lipvox.model.graph import DecodingGraph, routes_of
from lipvox.model.parts import Phone, Rejection, Settings, States, Word
from lipvox.storage import PathLike
from lipvox_hw.contract.image import fits
from lipvox_hw.contract.network import Centres, Network, Tables
from lipvox_hw.contract.sizes import SIZES


@dataclass(frozen=True, eq=False)
class Model:
    front_end: FrontEnd
    states: States
    background: Centres | Tables  #: one state, for everything between words
    words: tuple[Word, ...]
    grammar: WordGraph | None = None  #: None: one word at a time, unless `settings.sentences`
    phones: tuple[Phone, ...] = ()
    rejection: Rejection = field(default_factory=Rejection)
    settings: Settings = field(default_factory=Settings)

    @staticmethod
    def load(path: PathLike) -> "Model":
        from lipvox.model.file import read_model

        return read_model(path)

    def save(self, path: PathLike) -> None:
        """Write the model file, whole or not at all."""
        from lipvox.model.file import write_model

        write_model(self, path)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The commands. A result's index is a place in this list."""
        return tuple(dict.fromkeys(word.label for word in self.words if word.is_command))

    @cached_property
    def speakers(self) -> tuple[str, ...]:
        return tuple(sorted({word.speaker for word in self.words if word.speaker is not None}))

    @property
    def streams(self) -> Streams:
        return self.front_end.streams

    @property
    def hears_sentences(self) -> bool:
        return self.settings.sentences or self.grammar is not None

    @cached_property
    def graph(self) -> WordGraph:
        free = WordGraph.any_sequence if self.settings.sentences else WordGraph.one_of
        return self.grammar or free(self.labels)

    def misfit_limit(self, streams: Streams, clarity_db: float) -> float:
        return self.rejection.limit(streams, clarity_db, len(self.labels))

    def routes(self, *, listening: bool = False) -> DecodingGraph:
        # While listening, node 0 is where one command has ended and the next has not begun.
        graph = self.grammar.with_own_start() if self.grammar and listening else self.graph
        return routes_of(graph, self.words, self.states, self.background, listening=listening)

    def network(self, *, listening: bool = False) -> Network:
        """What a board is loaded with, to score one take or to listen without end."""
        return self.routes(listening=listening).network

    def fits(self, board: str) -> bool:
        """Whether the board of this name holds it."""
        return all(fits(self.network(listening=listening), SIZES[board]) for listening in (False, True))

    def boards(self) -> list[str]:
        return list(filter(self.fits, SIZES))

    def compacted(self) -> "Model":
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
