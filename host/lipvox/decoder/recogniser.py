"""Which commands one take holds, if any."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from lipvox.decoder.decision import Decider, Decision, Proposal
from lipvox.decoder.results import Heard, Reason, Result
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.frontend.clips import Clip, LipExtractor
from lipvox.frontend.encoder import VIDEO, Encoded
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.media.chunks import checked_samples
from lipvox.media.files import read_media
from lipvox.model.graph import WordSpan
from lipvox.model.model import Model
from lipvox.scorer.interface import Scorer
from lipvox.scorer.opening import open_board
from lipvox.storage import PathLike
from lipvox_hw.contract.network import Replies
from lipvox_hw.contract.numbers import DEAD

_ROOM_FOR_A_COMMAND = 50  # frames, with a pause
#: Each find has its stretch searched again, so longer ones are cut at a pause to keep the work linear.
_LONGEST_STRETCH = 2000


class BestPath(NamedTuple):
    """The board's best way through one take."""

    spans: list[WordSpan]
    cost: int | None
    replies: Replies


class _Try(NamedTuple):
    frames: Encoded
    path: BestPath
    decision: Decision | None


class Recogniser:
    """Keeps a model on a board, and recognises one take after another."""

    def __init__(
        self,
        model: Model,
        board: str | Scorer = "cpu",
        *,
        streams: str = "both",
        sensitivity: Sensitivity | float | None = None,
    ) -> None:
        self.model, self.streams, self.graph = model, model.front_end.usable(streams), model.decoding_graph()
        self.decider = Decider(model, self.graph, sensitivity)
        self._owns_board = isinstance(board, str)
        self.board = open_board(board) if isinstance(board, str) else board
        try:
            self.board.load(self.graph.network)
        except BaseException:
            self.close()
            raise

    def recognise(self, path: PathLike, start: float | None = None, end: float | None = None) -> Result:
        """A sound or video file, or the stretch of it between two times in seconds."""
        chunks = read_media(path, start, end, pictures=VIDEO in self.streams)
        clip = Clip.of(chunks, LipExtractor(self.model.front_end.config, self.streams, self.board), str(path))
        front_end, streams = self.model.front_end, self.streams
        others = clip.other_views(front_end, streams, self.model.decoder.other_lags)
        return self.decide(clip.encoded(front_end, streams), start or 0.0, every=True, others=others)

    def recognise_samples(self, samples: ArrayLike) -> Result:
        """Mono sound at 16 kHz, with full scale at 1."""
        return self.decide(
            Clip(checked_samples(samples), []).encoded(self.model.front_end, self.streams), every=True
        )

    def decide(
        self,
        frames: Encoded | None,
        start: float = 0.0,
        *,
        every: bool = False,
        others: Iterable[Encoded] = (),
    ) -> Result:
        """With `every`, commands are also sought before and after the best one. `others` are more views."""
        if frames is None:
            return Result(None, Reason.TOO_SHORT, None, ())
        first = start * FRAME_RATE
        frames, path, decision = self._surest(frames, others, first)
        commands = list(self._beside(path.spans, frames, first)) if every else []
        if decision is None and commands:
            surest = max(commands, key=lambda heard: heard.confidence)
            return Result(surest, None, path.cost, surest.streams, (), tuple(commands))
        if decision is None:
            too_short = len(frames.weight) < min(len(word.states) for word in self.graph.words)
            reason = Reason.TOO_SHORT if too_short else Reason.NO_SPEECH
            return Result(None, reason, path.cost, frames.streams, (), tuple(commands))
        best = decision.candidate
        commands = sorted(commands + [best.heard] * best.accepted, key=lambda heard: heard.start)
        return Result(
            best.heard, best.reason, path.cost, best.heard.streams, best.alternatives, tuple(commands)
        )

    def best_path(self, frames: Encoded) -> BestPath:
        replies = self.board.score(frames.for_board(self.model.decoder.filler_cost, restart=True))
        score, node = min((int(replies.score[-1, node]), node) for node in self.graph.finals)
        if score == DEAD:
            return BestPath([], None, replies)
        return BestPath(
            self.graph.traced(replies, node, len(replies)), score + int(replies.offset.sum()), replies
        )

    def _surest(
        self, frames: Encoded, others: Iterable[Encoded], first: float, *, wary: bool = False
    ) -> _Try:
        """The first view that gives a command, the sound alone being last. Failing that, the nearest miss."""
        hears_alone = self.model.decoder.doubts_lips and frames.seen.any() and frames.weight.any()
        lead, misses = self.model.decoder.view_lead, list[_Try]()
        for view in chain([frames], others, [frames.unwatched()] if hears_alone else []):
            path = self.best_path(view)
            decision = self.decider(Proposal(path.spans, view, first), wary=wary)
            # Each view is one more chance for a near miss, so other lips must fit better than the first did.
            first_try = misses[0].decision if misses and VIDEO in view.streams else None
            if decision and first_try and decision.lips_lead <= lead * first_try.lips_lead:
                decision = None
            if decision and decision.candidate.accepted:
                return _Try(view, path, decision)
            misses.append(_Try(view, path, decision))
        watched = misses[: -1 if hears_alone else None]
        return max(watched, key=lambda miss: miss.decision.rating.odds if miss.decision else -math.inf)

    def _beside(self, spans: list[WordSpan], frames: Encoded, first: float) -> Iterator[Heard]:
        """The commands on either side of these words, in order: the best of each stretch divides it again."""
        stretches, found = self._around(spans, 0, len(frames.weight)), []
        while stretches:
            start, end = stretches.pop()
            if end - start < _ROOM_FOR_A_COMMAND:
                continue
            part = frames.part(slice(start, end))
            if end - start > _LONGEST_STRETCH:
                pause = start + _pause_near_the_middle(part)
                stretches += [(start, pause), (pause, end)]
                continue
            _, path, decision = self._surest(part, (), first + start, wary=True)
            if decision and decision.candidate.accepted:
                found.append(decision.candidate.heard)
            if decision is None or np.any([word.score for word in decision.candidate.alternatives]):
                stretches += self._around(path.spans, start, end)
        yield from sorted(found, key=lambda heard: heard.start)

    def _around(self, spans: list[WordSpan], start: int, end: int) -> list[tuple[int, int]]:
        """What a path's command leaves of a stretch. An ignored sound there may cover another command."""
        spans = [span for span in spans if self.graph.words[span.arc].is_command] or spans[:1]
        return [(start, start + spans[0].start), (start + spans[-1].end, end)] if spans else []

    def close(self) -> None:
        """Close the board, if it was opened here."""
        if self._owns_board:
            self.board.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _pause_near_the_middle(frames: Encoded) -> int:
    quarter = len(frames.weight) // 4
    power = np.var(frames.sound[quarter:-quarter], axis=1)
    quietest = np.convolve(power, np.ones(_ROOM_FOR_A_COMMAND), "valid").argmin()
    return quarter + int(quietest) + _ROOM_FOR_A_COMMAND // 2
