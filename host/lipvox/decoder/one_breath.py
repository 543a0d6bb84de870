"""A wake word and its command in one breath. The scorer looks for lone words, and often parts them badly."""

import numpy as np

from lipvox.decoder.alignment import Aligner, Window, state_starts
from lipvox.decoder.decision import Proposal
from lipvox.model.graph import DecodingGraph, WordSpan

_SLOWEST = 1.5  # times the wake word's usual length


class OneBreath:
    def __init__(self, aligner: Aligner, graph: DecodingGraph, wake: str) -> None:
        self._aligner, self._settings = aligner, aligner.model.decoder
        self._arcs = [graph.words.index(word) for word in aligner.words]
        self._wakes = np.flatnonzero(aligner.labels == wake).tolist()
        self._commands = np.flatnonzero([word.is_command and word.label != wake for word in aligner.words])
        longest = max(aligner.usual[aligner.states(word)].sum() for word in self._wakes)
        self._reach = round(_SLOWEST * longest) + self._settings.breath_frames

    def joined(self, proposal: Proposal) -> Proposal | None:
        """The wake word and a command that ends about where the proposal does, if they fit best together."""
        last = proposal.spans[-1]
        first = max(last.start - self._reach, proposal.free_from, 0)
        window = Window(self._aligner, proposal.frames.part(slice(first, None)))
        gains = window.gains()
        wake = self._wakes[gains[self._wakes].argmax()]
        if gains[wake] <= 0 or not len(self._commands):
            return None
        together = window.gains_after(wake)
        command = self._commands[together[self._commands].argmax()]
        if together[command] <= gains.max():
            return None
        before, after = (window.costs[:, self._aligner.states(word)] for word in (wake, command))
        rest = window.rest[:, None]
        costs = np.hstack([rest, before, rest, after, rest])
        if len(costs) < costs.shape[1]:  # each state needs a frame
            return None
        starts = first + state_starts(costs)
        wake_start, wake_end, start, end = starts[[1, 1 + before.shape[1], 2 + before.shape[1], -1]].tolist()
        if start - wake_end > self._settings.breath_frames or end <= last.start:
            return None
        spans = WordSpan(self._arcs[wake], wake_start, wake_end), WordSpan(self._arcs[command], start, end)
        return proposal._replace(spans=list(spans))
