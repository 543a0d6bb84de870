"""When a command is over. The board decodes all the time, and says each frame what would end there."""

import itertools
import logging
from collections import deque
from collections.abc import Iterator

import numpy as np

from lipvox.decoder.decision import HEARD_BEFORE, Proposal
from lipvox.frontend.encoder import Encoded
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.model.graph import DecodingGraph, WordSpan
from lipvox.model.settings import DecoderSettings
from lipvox_hw.contract.network import Replies

log = logging.getLogger(__name__)


class Endpointer:
    """Frames are counted from the first of the replies that are kept."""

    def __init__(self, graph: DecodingGraph, settings: DecoderSettings) -> None:
        self.is_busy = False  #: a command may be under way
        self._graph, self._settings = graph, settings
        self._replies: Replies | None = None
        self._runs: deque[tuple[int, Encoded]] = deque()  # each after the stream's number for its first frame
        self._first = self._warned_at = 0
        self._pending: list[WordSpan] = []
        self._due = 0  # the frame at which the pending command is over

    def push(self, frames: Encoded, replies: Replies) -> Iterator[Proposal]:
        kept = self._keep(frames, replies)
        new = len(kept) - len(replies)
        leads = kept.score[max(new - 1, 0) : -1, 0] - kept.offset[max(new, 1) :]
        unsettled = [False] * (new == 0) + (leads > self._settings.settled_cost).tolist()
        arcs = replies.arc[:, 0].tolist()
        for end, arc, under_way in zip(itertools.count(new + 1), arcs, unsettled):
            if arc in self._graph.closing and self._improves(arc, kept, end):
                yield from self._ended(
                    arc, self._graph.traced(kept, 0, end, one_command=True), end, under_way
                )
            if self._pending and end >= self._due and not under_way:
                yield self._proposal(end)
        self.is_busy = unsettled[-1] or bool(self._pending)

    def finish(self) -> Iterator[Proposal]:
        """The stream has ended."""
        if self._pending and self._replies:
            yield self._proposal(len(self._replies))

    def _ended(self, arc: int, spans: list[WordSpan], end: int, under_way: bool) -> Iterator[Proposal]:
        """Take these spans as the pending command. If they follow the one before, that one is over."""
        settings = self._settings
        if not spans:
            if self._first + end > self._warned_at + settings.longest_command:
                log.warning("a command of over %d s is ignored", settings.longest_command // FRAME_RATE)
            self._pending, self._warned_at = [], self._first + end
            return
        if self._pending:
            _, last_start, last_end = self._pending[-1]
            if spans[0].start >= max(last_end - settings.shared_frames, last_start + settings.shared_frames):
                yield self._proposal(end)
        if under_way or [span.arc for span in spans] != [span.arc for span in self._pending]:
            self._due = end + (settings.long_hold if arc in self._graph.continuable else settings.hold)
        self._pending = spans

    def _improves(self, arc: int, replies: Replies, end: int) -> bool:
        """Whether this ending is more than the last one, drawn out over a frame of background."""
        if replies.second_arc[end - 1, 0] < len(self._graph.words) or replies.arc[end - 2, 0] != arc:
            return True
        return bool(
            replies.second_score[end - 1, 0] - replies.score[end - 1, 0] >= self._settings.progress_cost
        )

    def _proposal(self, end: int) -> Proposal:
        """The pending command, with its frames up to `end`."""
        spans, self._pending = self._pending, []
        wanted = self._first + spans[0].start - self._settings.surroundings - HEARD_BEFORE
        runs = [(first, run) for first, run in self._runs if first + len(run.weight) > wanted]
        skipped = runs[0][0] - self._first
        frames = Encoded.joined([run for _, run in runs]).part(slice(end - skipped))
        return Proposal([span.shifted(-skipped) for span in spans], frames, runs[0][0])

    def _keep(self, frames: Encoded, replies: Replies) -> Replies:
        old = self._replies
        self._runs.append((self._first + len(old or ()), frames))
        if old:
            dropped = max(len(old) - self._settings.longest_command, 0)
            if self._pending and self._pending[0].start < dropped:
                self._pending = []
            pairs = zip(vars(old).values(), vars(replies).values(), strict=True)
            replies = Replies(*(np.concatenate([before[dropped:], after]) for before, after in pairs))
            self._first += dropped
            self._due -= dropped
            self._pending = [span.shifted(-dropped) for span in self._pending]
            while self._runs[1][0] <= self._first:
                self._runs.popleft()
        self._replies = replies
        return replies
