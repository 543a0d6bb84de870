"""The ways in which one stream is decoded at once: with each face, at another lag, and by sound alone.

A scorer follows one set of symbols, and wrong lips can hide a command from it altogether. So the first face
has the board, and each other view has a scorer on the host for as long as it may help.
"""

from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lipvox.decoder.decision import Proposal
from lipvox.decoder.endpointer import Endpointer
from lipvox.frontend.encoder import AUDIO, STREAMS, Encoder, Streams
from lipvox.frontend.lip_track import LipSample
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.frontend.spectrum import HOP
from lipvox.media.chunks import Samples, Sound
from lipvox.model.graph import DecodingGraph
from lipvox.model.model import Model
from lipvox.scorer.cpu import CpuScorer
from lipvox.scorer.interface import Scorer
from lipvox_hw.contract.numbers import FULL_WEIGHT

_HISTORY = 200  # frames: a new view starts this far back, and one that has not been needed for as long ends
_MOST_DOUBT = 3


class View(NamedTuple):
    face: int | None  #: its place; None for the sound alone
    later: float = 0.0  #: seconds, beyond the model's lag


MAIN, UNWATCHED = View(0), View(None)


class StreamDecoder:
    """One view, from samples and lips to proposals. It starts at the stream's frame `origin`."""

    def __init__(
        self, model: Model, graph: DecodingGraph, scorer: Scorer, streams: Streams, later: float, origin: int
    ) -> None:
        self.encoder = Encoder(model.front_end.delayed(later), streams)
        self.endpointer = Endpointer(graph, model.decoder)
        self.origin = self.needed = self.decoded = origin
        self.weight = 1.0  #: of the sound, in the latest frame
        self._scorer, self._filler = scorer, model.decoder.filler_cost

    def proposals(self, *, last: bool) -> list[Proposal]:
        found: list[Proposal] = []
        if frames := self.encoder.drain(last=last):
            replies = self._scorer.score(frames.for_board(self._filler, restart=self.decoded == self.origin))
            self.weight, self.decoded = int(frames.weight[-1]) / FULL_WEIGHT, self.decoded + len(replies)
            found += self.endpointer.push(frames, replies)
        found += self.endpointer.finish() if last else ()
        return [proposal._replace(first_frame=proposal.first_frame + self.origin) for proposal in found]


class Views:
    def __init__(
        self, model: Model, graph: DecodingGraph, board: Scorer, streams: Streams, *, need_lips: bool
    ) -> None:
        self._model, self._graph, self._streams = model, graph, streams
        self._hears_alone = model.decoder.doubts_lips and streams == STREAMS and not need_lips
        self.main = StreamDecoder(model, graph, board, streams, 0.0, 0)
        self._decoders = {MAIN: self.main}
        self._sounds: deque[Samples] = deque()
        self._kept = self._heard = 0  # samples
        self._waiting: list[tuple[float, View, Proposal]] = []
        self._doubt = 0  # of the model's lag

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting) or any(decoder.endpointer.is_busy for decoder in self._decoders.values())

    def hear(self, sound: Sound) -> None:
        for decoder in self._decoders.values():
            decoder.encoder.add(sound)
        self._sounds.append(sound.samples)
        self._kept, self._heard = self._kept + len(sound.samples), self._heard + len(sound.samples)
        while self._kept - len(self._sounds[0]) >= 2 * _HISTORY * HOP:
            self._kept -= len(self._sounds.popleft())

    def see(self, face: int, sample: LipSample) -> None:
        views = [View(face), *[UNWATCHED] * self._hears_alone]
        views += [View(face, later) for later in self._model.decoder.other_lags if self._doubt and not face]
        now = int(sample.time * FRAME_RATE)
        for view in views:
            decoder = self._decoders.get(view) or self._started(view, now - _HISTORY)
            decoder.encoder.add(replace(sample, time=sample.time - decoder.origin / FRAME_RATE))
            decoder.needed = now

    def proposals(self, *, last: bool = False) -> list[tuple[View, Proposal]]:
        """In the order in which to try them. The other views' wait a little for the board's."""
        for view, decoder in list(self._decoders.items()):
            wait = 0 if view == MAIN else self._model.decoder.view_wait * (2 if view == UNWATCHED else 1)
            if not last and view != MAIN and self.main.decoded - decoder.decoded < wait:
                continue  # nothing of it can be due yet, and frames cost less in large batches
            for proposal in decoder.proposals(last=last):
                self._waiting.append(
                    (proposal.first_frame + len(proposal.frames.weight) + wait, view, proposal)
                )
            if (
                view != MAIN
                and self.main.decoded - decoder.needed > _HISTORY
                and not decoder.endpointer.is_busy
            ):
                del self._decoders[view]
        self._waiting.sort(key=lambda entry: (entry[0], entry[1] != MAIN))
        due = [
            (view, proposal) for frame, view, proposal in self._waiting if last or frame <= self.main.decoded
        ]
        del self._waiting[: len(due)]
        return due

    def credit(self, view: View) -> None:
        """This view gave a command. Other lags are tried while the model's own keeps missing them."""
        self._doubt = min(max(self._doubt + (1 if view.later or view == UNWATCHED else -1), 0), _MOST_DOUBT)

    def _started(self, view: View, wanted: int) -> StreamDecoder:
        first = self._heard - self._kept
        origin = min(max(wanted, -(-first // HOP)), self._heard // HOP)
        scorer, streams = CpuScorer(), (AUDIO,) if view == UNWATCHED else self._streams
        scorer.load(self._graph.network)
        decoder = StreamDecoder(self._model, self._graph, scorer, streams, view.later, origin)
        if self._sounds:
            decoder.encoder.add(Sound(0.0, np.concatenate(self._sounds)[origin * HOP - first :]))
        self._decoders[view] = decoder
        return decoder
