"""Whether the words on a board's best path were really said. Takes and streams are both decided here."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

import numpy as np

from lipvox.decoder.alignment import Aligned, Aligner, Rating, Window
from lipvox.decoder.learnt_confidence import LearntConfidence
from lipvox.decoder.linear_confidence import linear_rating
from lipvox.decoder.results import Alternative, Candidate, Heard, Reason, TimedWord
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.frontend.encoder import AUDIO, STREAMS, VIDEO, Encoded
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.model.graph import DecodingGraph, WordSpan
from lipvox.model.linear_rule import LinearRule
from lipvox.model.model import Model
from lipvox_hw.errors import LipvoxError

HEARD_BEFORE = 400  #: frames before a command that a decision may listen to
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
        self._model, self._graph, self.aligner = model, graph, Aligner(model, graph.words)
        self.rate: Callable[..., Rating] = (
            partial(linear_rating, model.rule)
            if isinstance(model.rule, LinearRule)
            else LearntConfidence(model.rule, self.aligner)
        )

    def __call__(self, proposal: Proposal, *, wary: bool = False, lenience: float = 0) -> Decision | None:
        """None if it is no command, or no stream showed it. `wary` is for a find in a stream."""
        spans = [span for span in proposal.spans if self._graph.words[span.arc].is_command]
        if not spans:
            return None
        window, path, first = self.aligned(proposal._replace(spans=spans))
        rating = self.rate(window, path, wary=wary)
        if not rating.streams:
            return None
        if wary and (rating.is_learnt or VIDEO not in rating.streams):
            rating = rating._replace(odds=rating.odds - max(word.word.threshold for word in rating.path))
        rating = rating._replace(odds=rating.odds + lenience)
        lips_lead = sum((window.video[w.frames, -1] - window.video[w.frames, w.columns]).sum() for w in path)
        if self._model.decoder.doubts_lips and lips_lead <= 0 and rating.streams == STREAMS:
            rating = rating._replace(streams=(AUDIO,))  # a face was in view, but it did not say this
        heard = self._heard(window, rating, proposal.first_frame + first)
        lead, alternatives = min(
            self._rivals(window, rating, place, span.arc) for place, span in enumerate(spans)
        )
        reason = None
        if not self.sensitivity.accepts((word.label for word in heard.words), heard.confidence):
            reason = Reason.CLIPPED if _is_clipped(window.frames) else Reason.POOR_FIT
        elif lead < self._model.decoder.tie_margin and self.sensitivity.overall < 1:
            reason = Reason.TIE
        return Decision(Candidate(heard, reason, alternatives), rating, int(lips_lead))

    def aligned(self, proposal: Proposal) -> tuple[Window, list[Aligned], int]:
        """The window around a proposal, its words there, and the window's first frame."""
        spans, frames, _, free_from = proposal
        margin = self._model.decoder.surroundings
        first = min(max(free_from, spans[0].start - margin, 0), spans[0].start)
        near, free = frames.part(slice(first, spans[-1].end + margin)), max(first - max(free_from, 0), 0)
        window = Window(
            self.aligner, near, frames.sound[max(first - HEARD_BEFORE, 0) : first], min(free, HEARD_BEFORE)
        )
        words = self._graph.words
        return (
            window,
            [window.aligned(words[arc], start - first, end - first) for arc, start, end in spans],
            first,
        )

    def _heard(self, window: Window, rating: Rating, origin: float) -> Heard:
        path = rating.path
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
            Counter(word.word.speaker for word in path).most_common(1)[0][0] if rating.knows_voice else None,
            timed,
            *self._model.graph.tags.meaning([word.label for word in timed]),
        )

    def _rivals(
        self, window: Window, rating: Rating, place: int, arc: int
    ) -> tuple[float, tuple[Alternative, ...]]:
        """One word's lead over the others that the grammar allows in its place, and the best few of all."""
        path = rating.path
        start = path[place - 1].frames[-1] + 1 if place else 0
        end = path[place + 1].frames[0] if place + 1 < len(path) else None
        allowed = self._graph.following[self._graph.network.arcs[arc].source]

        def ranked(gains: np.ndarray) -> tuple[float, tuple[Alternative, ...]]:
            alternatives = self._best_few(gains, allowed)
            scores = dict(alternatives)
            own = scores.pop(path[place].word.label, 0.0)
            return abs(own - max(scores.values(), default=-1.0)), alternatives

        by_scorer = ranked(window.gains(start, end))
        if rating.gains is None or place + 1 < len(path):
            return by_scorer
        # Background talk narrows the verifier's margins, so a clear lead by the scorer settles a tie too.
        lead, alternatives = ranked(rating.gains)
        return max(lead, by_scorer[0] * self._model.decoder.scorer_lead_share), alternatives

    def _best_few(self, gains: np.ndarray, allowed: Collection[str]) -> tuple[Alternative, ...]:
        scores: dict[str, float] = {}
        words = self.aligner.words
        ranked = [n for n in np.argsort(-gains, kind="stable").tolist() if words[n].label in allowed]
        for number in ranked:
            if len(scores) < _ALTERNATIVES:
                score = max(gains[number], 0) / max(gains[ranked[0]], 1e-3)
                scores.setdefault(words[number].label, round(score, 3))
        return tuple(Alternative(label, float(score)) for label, score in scores.items())


def _is_clipped(frames: Encoded) -> bool:
    sizes = np.abs(frames.sound)
    return bool(np.mean(sizes > 0.999 * sizes.max()) > _CLIPPED_SHARE)
