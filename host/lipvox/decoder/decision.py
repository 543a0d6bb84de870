"""Whether the words on a board's best path were really said. Takes and streams are both decided here."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipvox.decoder.alignment import Aligned, Aligner, Window
from lipvox.decoder.linear_confidence import Rating, rated
from lipvox.decoder.results import Alternative, Candidate, Heard, Reason, TimedWord
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.frontend.encoder import Encoded
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.model.graph import DecodingGraph, WordSpan
from lipvox.model.model import Model
from lipvox_hw.errors import LipvoxError

_ALTERNATIVES = 3
_CLIPPED_SHARE = 0.01  # of the samples, at the very peak


class Proposal(NamedTuple):
    """A command as a board proposes it."""

    spans: list[WordSpan]
    frames: Encoded  #: that hold it, with what is known of its surroundings
    first_frame: float = 0  #: the input's number for the first of them
    free_from: int = 0  #: the frames before belong to an earlier command


class Decision(NamedTuple):
    candidate: Candidate
    rating: Rating
    lips_lead: int  #: how much more the mouth looks like these words than like a mouth at rest


class Decider:
    def __init__(self, model: Model, graph: DecodingGraph, sensitivity: Sensitivity | float | None) -> None:
        self.sensitivity = Sensitivity.of(sensitivity)
        for word in self.sensitivity.words:
            if word not in model.labels:
                raise LipvoxError(f"a sensitivity is set for {word!r}, which the model does not know")
        self._model, self._graph, self._aligner = model, graph, Aligner(model, graph.words)

    def __call__(self, proposal: Proposal, *, wary: bool = False) -> Decision | None:
        """None if it is no command, or no stream showed it. `wary` is for a find in a stream."""
        spans = [span for span in proposal.spans if self._graph.words[span.arc].is_command]
        if not spans:
            return None
        margin = self._model.decoder.surroundings
        first = min(max(proposal.free_from, spans[0].start - margin, 0), spans[0].start)
        window = Window(self._aligner, proposal.frames.part(slice(first, spans[-1].end + margin)))
        path = [
            window.aligned(self._graph.words[arc], start - first, end - first) for arc, start, end in spans
        ]
        rating = rated(self._model.rule, window, path, wary=wary)
        if not rating.streams:
            return None
        heard = self._heard(window, path, rating, proposal.first_frame + first)
        lead, alternatives = min(
            self._rivals(window, path, place, spans[place].arc) for place in range(len(path))
        )
        reason = None
        if not self.sensitivity.accepts((word.label for word in heard.words), heard.confidence):
            reason = Reason.CLIPPED if _is_clipped(window.frames) else Reason.POOR_FIT
        elif lead < self._model.decoder.tie_margin and self.sensitivity.overall < 1:
            reason = Reason.TIE
        lips_lead = sum((window.video[w.frames, -1] - window.video[w.frames, w.columns]).sum() for w in path)
        return Decision(Candidate(heard, reason, alternatives), rating, int(lips_lead))

    def _heard(self, window: Window, path: Sequence[Aligned], rating: Rating, origin: float) -> Heard:
        timed = tuple(
            TimedWord(
                word.word.label, *(round((origin + frame) / FRAME_RATE, 3) for frame in word.spoken(window))
            )
            for word in path
        )
        return Heard(
            " ".join(word.label for word in timed),
            self._model.indices[timed[0].label],
            timed[0].start,
            timed[-1].end,
            0.5 + 0.5 * math.tanh(rating.odds / 2),
            rating.streams,
            Counter(word.word.speaker for word in path).most_common(1)[0][0],
            timed,
            *self._model.graph.tags.meaning([word.label for word in timed]),
        )

    def _rivals(
        self, window: Window, path: Sequence[Aligned], place: int, arc: int
    ) -> tuple[float, tuple[Alternative, ...]]:
        """One word's lead over the others that the grammar allows in its place, and the best few of all."""
        start = path[place - 1].frames[-1] + 1 if place else 0
        end = path[place + 1].frames[0] if place + 1 < len(path) else None
        gains, allowed = (
            window.gains(slice(start, end)),
            self._graph.following[self._graph.network.arcs[arc].source],
        )
        scores: dict[str, float] = {}
        for number in np.argsort(-gains, kind="stable").tolist():
            label = self._aligner.words[number].label
            if label in allowed and len(scores) < _ALTERNATIVES:
                scores.setdefault(label, round(max(gains[number], 0) / max(gains.max(), 1), 3))
        alternatives = tuple(Alternative(label, float(score)) for label, score in scores.items())
        own = scores.pop(path[place].word.label, 0.0)
        return abs(own - max(scores.values(), default=-1.0)), alternatives


def _is_clipped(frames: Encoded) -> bool:
    sizes = np.abs(frames.sound)
    return bool(np.mean(sizes > 0.999 * sizes.max()) > _CLIPPED_SHARE)
