"""Whether the words on a board's best path were really said."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from lipvox.decoder.confidence import Fit, Fitter
from lipvox.decoder.results import Heard, TimedWord
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.frontend.encoder import STREAMS, VIDEO, Encoded, Streams
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.model.graph import DecodingGraph, WordSpan
from lipvox.model.model import Model
from lipvox_hw.contract.network import Integers
from lipvox_hw.contract.numbers import FULL_WEIGHT
from lipvox_hw.errors import LipvoxError

#: Confidence is flatter than the odds, so that sensitivities from 0.1 to 0.9 span all useful settings.
_MISFIT_SCALE = 2.0
#: A stream offers thousands of sounds an hour that are no command. So one that nobody is seen to make must
#: fit better than a take: at these clarities in dB, by this much.
_WARINESS = (5, 12), (3.5, 1.3)
#: From this clarity up, the sound may vouch for a word by itself.
_VOUCHING_DB = 22.0


class Verdict(NamedTuple):
    heard: Heard
    accepted: bool
    fit: Fit
    clarity: float  #: dB


class _Weighed(NamedTuple):
    over: float  #: misfit above the threshold
    streams: Streams
    fit: Fit
    clarity: float


class Judge:
    def __init__(
        self, model: Model, routes: DecodingGraph, sensitivity: Sensitivity, *, wary: bool = False
    ) -> None:
        for word in sensitivity.words:
            if word not in model.labels:
                raise LipvoxError(f"a sensitivity is set for {word!r}, which the model does not know")
        self._model, self._routes, self._sensitivity = model, routes, sensitivity
        self._fitter, self._wary = Fitter(model, routes), wary

    def verdict(
        self, spans: list[WordSpan], frames: Encoded, least: Integers, first_frame: float, free_from: int = 0
    ) -> Verdict | None:
        """On the command in these spans of the frames, if they hold one and a stream showed it."""
        spans = [span for span in spans if self._routes.words[span.arc].is_command]
        if not spans:
            return None
        words = [self._routes.words[span.arc] for span in spans]
        weighed = self._weighed(spans, frames, least, free_from)
        if not weighed.streams:
            return None
        if weighed.over < math.inf and weighed.streams == STREAMS and weighed.clarity >= _VOUCHING_DB:
            # Another camera or light must not cost a command that is plain to hear.
            unwatched = frames._replace(weight=np.full_like(frames.weight, FULL_WEIGHT))
            by_sound = self._weighed(spans, unwatched, self._fitter.least(spans, unwatched), free_from)
            if by_sound.over < weighed.over:
                weighed = by_sound if weighed.over > 0 else weighed._replace(over=by_sound.over)
        over, streams, fit, clarity = weighed
        confidence = 0.5 - 0.5 * math.tanh(over / _MISFIT_SCALE / 2)
        timed = tuple(
            TimedWord(word.label, *(round((first_frame + frame) / FRAME_RATE, 3) for frame in span[1:]))
            for word, span in zip(words, spans, strict=True)
        )
        heard = Heard(
            " ".join(word.label for word in words),
            self._model.labels.index(words[0].label),
            timed[0].start,
            timed[-1].end,
            confidence,
            streams,
            Counter(word.speaker for word in words).most_common(1)[0][0],
            timed,
        )
        return Verdict(heard, self._sensitivity.accepts((w.label for w in words), confidence), fit, clarity)

    def _weighed(self, spans: list[WordSpan], frames: Encoded, least: Integers, free_from: int) -> _Weighed:
        spoken = frames.part(slice(spans[0].start, spans[-1].end))
        streams, clarity = streams_used(spoken), float(spoken.clarity.max())
        fit = self._fitter(spans, frames, least, free_from)
        over = fit.misfit - self._model.misfit_limit(streams, clarity)
        if self._wary and VIDEO not in streams:
            over += float(np.interp(clarity, *_WARINESS))
        return _Weighed(over, streams, fit, clarity)


def streams_used(frames: Encoded) -> Streams:
    used = frames.weight > 0, frames.seen & (frames.weight < FULL_WEIGHT)
    return tuple(
        name for name, its in zip(STREAMS, used, strict=True) if 2 * np.count_nonzero(its) >= len(its)
    )
