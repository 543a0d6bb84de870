"""When a command is over. The board decodes all the time, and says each frame what would end there."""

import itertools
import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lipvox.frontend.encoder import Encoded
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.model.graph import DecodingGraph, WordSpan
from lipvox_hw.contract.network import Integers, Replies

log = logging.getLogger(__name__)

#: Frames for which nothing better may be under way before a command is over; more if it could go on.
_HOLD, _LONG_HOLD = 3, 45
_SETTLED_COST = 60  # node 0 is this near to the best path of all when nothing better is under way
_PROGRESS_COST = 15  # an ending that beats the one before by less has only soaked up the pause
SHARED_FRAMES = 10  # two commands said in one breath may both claim this many
_KEPT_FRAMES = 20 * FRAME_RATE


class Spotted(NamedTuple):
    spans: list[WordSpan]
    frames: Encoded  #: the recent ones, up to where the command was known to be over
    least: Integers
    first_frame: int  #: the stream's number for the first of them


class Endpointer:
    def __init__(self, routes: DecodingGraph) -> None:
        self.is_busy = False  #: a command may be under way
        self._routes = routes
        self._kept: tuple[Encoded, Replies] | None = None
        self._first = self._warned_at = 0
        self._pending: list[WordSpan] = []
        self._due = 0  # the frame at which the pending command is over

    def push(self, frames: Encoded, replies: Replies) -> Iterator[Spotted]:
        kept = self._keep(frames, replies)
        new = len(kept) - len(replies)
        leads = kept.score[max(new - 1, 0) : -1, 0] - kept.offset[max(new, 1) :]
        unsettled = [False] * (new == 0) + (leads > _SETTLED_COST).tolist()
        arcs = replies.arc[:, 0].tolist()
        for end, arc, under_way in zip(itertools.count(new + 1), arcs, unsettled):
            if arc in self._routes.closing and self._improves(arc, kept, end):
                yield from self._ended(
                    arc, self._routes.traced(kept, 0, end, one_command=True), end, under_way
                )
            if self._pending and end >= self._due and not under_way:
                yield self._spotted(end)
        self.is_busy = unsettled[-1] or bool(self._pending)

    def finish(self) -> Iterator[Spotted]:
        """The stream has ended."""
        if self._pending and self._kept:
            yield self._spotted(len(self._kept[1]))

    def _ended(self, arc: int, spans: list[WordSpan], end: int, under_way: bool) -> Iterator[Spotted]:
        """Take these spans as the pending command. If they follow the one before, that one is over."""
        if not spans:
            if self._first + end > self._warned_at + _KEPT_FRAMES:
                log.warning("a command of over %d s is ignored", _KEPT_FRAMES // FRAME_RATE)
            self._pending, self._warned_at = [], self._first + end
            return
        if self._pending:
            _, last_start, last_end = self._pending[-1]
            if spans[0].start >= max(last_end - SHARED_FRAMES, last_start + SHARED_FRAMES):
                yield self._spotted(end)
        if under_way or not self._pending or arc != self._pending[-1].arc:
            self._due = end + (_LONG_HOLD if arc in self._routes.continuable else _HOLD)
        self._pending = spans

    def _improves(self, arc: int, replies: Replies, end: int) -> bool:
        """Whether this ending is more than the last one, drawn out over a frame of background."""
        if replies.second_arc[end - 1, 0] < len(self._routes.words) or replies.arc[end - 2, 0] != arc:
            return True
        return bool(replies.second_score[end - 1, 0] - replies.score[end - 1, 0] >= _PROGRESS_COST)

    def _spotted(self, end: int) -> Spotted:
        assert self._kept
        frames, replies = self._kept
        spans, self._pending = self._pending, []
        return Spotted(spans, frames.part(slice(end)), replies.least[:end], self._first)

    def _keep(self, frames: Encoded, replies: Replies) -> Replies:
        if self._kept:
            old_frames, old = self._kept
            dropped = max(len(old) - _KEPT_FRAMES, 0)
            if self._pending and self._pending[0].start < dropped:
                self._pending = []
            frames = Encoded.joined([old_frames.part(slice(dropped, None)), frames])
            pairs = zip(vars(old).values(), vars(replies).values(), strict=True)
            replies = Replies(*(np.concatenate([before[dropped:], after]) for before, after in pairs))
            self._first += dropped
            self._due -= dropped
            self._pending = [
                WordSpan(arc, start - dropped, end - dropped) for arc, start, end in self._pending
            ]
        self._kept = frames, replies
        return replies
