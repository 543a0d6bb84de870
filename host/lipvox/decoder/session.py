"""Commands in an endless stream of sound and pictures."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from lipvox.decoder.decision import Decider, Decision, Proposal
from lipvox.decoder.one_breath import OneBreath
from lipvox.decoder.results import Candidate, Heard, Reason
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.decoder.views import MAIN, View, Views
from lipvox.frontend.clips import LipExtractor
from lipvox.frontend.encoder import AUDIO, VIDEO
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.frontend.spectrum import decibels
from lipvox.media.chunks import SAMPLE_RATE, Chunk, Samples, Sound
from lipvox.model.graph import WordSpan
from lipvox.model.model import Model
from lipvox.scorer.cpu import CpuScorer
from lipvox.scorer.interface import Scorer
from lipvox.vision.mouth import Mouth
from lipvox_hw.errors import LipvoxError

#: Frames are scored in small batches while a command may be under way, and in large ones otherwise.
_EAGER_SAMPLES, _IDLE_SAMPLES = SAMPLE_RATE * 30 // 1000, SAMPLE_RATE * 200 // 1000
_HUSHED_SHARE = 0.25  # what sound counts towards a large batch when it is too faint to begin a command
#: With commands this far above the noise, lips add nothing. Until one is heard, a usual level is assumed.
_CLEAN_DB, _USUAL_COMMAND_DB = 30.0, -20.0
_NO_SIGNAL_DB = -130.0  # far below the last bit of any microphone


@dataclass(frozen=True)
class Status:
    level_db: float  #: of full scale
    noise_db: float
    weight: float  #: of the sound, from 0 to 1
    mouth: Mouth | None
    sound_is_clean: bool
    is_muted: bool  #: the sound is exact zeros


class Session:
    """Decodes one stream on a scorer of its own, and gives every candidate, rejected ones too."""

    def __init__(
        self,
        model: Model,
        board: Scorer | None = None,
        sensitivity: Sensitivity | float | None = None,
        need_lips: bool = False,
        streams: str = "both",
        wake: str | None = None,
    ) -> None:
        """A command is heard more readily when it follows the `wake` word in one breath."""
        is_lone = wake in model.labels and not model.hears_sentences and model.rule is not model.linear_rule
        self._wake = wake if is_lone else None
        self._streams = model.front_end.usable(streams)
        if need_lips and VIDEO not in self._streams:
            raise LipvoxError(
                "only a model that reads lips can see who speaks; train it on takes with a face"
            )
        self._model, self._board, self._need_lips = model, board or CpuScorer(), need_lips
        self._graph = model.decoding_graph(listening=True)
        self._decide = Decider(model, self._graph, sensitivity)
        self._breath = OneBreath(self._decide.aligner, self._graph, self._wake) if self._wake else None
        self._board.load(self._graph.network)
        self.reset()

    def reset(self) -> None:
        """Forget the stream. The next chunk starts a new one, at time 0."""
        self._extractor = LipExtractor(self._model.front_end.config, self._streams, self._board)
        self._views = Views(self._model, self._graph, self._board, self._streams, need_lips=self._need_lips)
        self._waiting = 0.0  # samples
        self._given_until = 0  # the frame at which the last accepted word ended
        self._commanded_until = 0  # the same, leaving out wake words
        self._command_db = _USUAL_COMMAND_DB

    def push(self, chunk: Chunk) -> list[Candidate]:
        if isinstance(chunk, Sound):
            self._views.hear(chunk)
            self._waiting += len(chunk.samples) * (_HUSHED_SHARE if self._is_hushed(chunk.samples) else 1)
        else:
            for face, sample in self._extractor.watch(chunk).items():
                self._views.see(face, sample)
        if self._waiting < (_EAGER_SAMPLES if self.is_busy else _IDLE_SAMPLES):
            return []
        self._waiting = 0
        return self._decided(self._views.proposals())

    def finish(self) -> list[Candidate]:
        """The stream has ended."""
        return self._decided(self._views.proposals(last=True))

    @property
    def is_busy(self) -> bool:
        """A command may be under way."""
        return self._views.is_busy

    @property
    def status(self) -> Status:
        main = self._views.main
        level, noise = main.encoder.levels.level_db, main.encoder.levels.noise_db
        is_muted = level < _NO_SIGNAL_DB and AUDIO in self._streams and main.decoded > 0
        is_clean = self._command_db - noise >= _CLEAN_DB and not is_muted
        return Status(level, noise, main.weight, self._extractor.mouth, is_clean, is_muted)

    def _is_hushed(self, samples: Samples) -> bool:
        if self.is_busy or any(self._extractor.mouths):
            return False
        return float(samples @ samples) < len(samples) * 10 ** ((self._command_db - _CLEAN_DB) / 10)

    def _decided(self, proposals: Iterable[tuple[View, Proposal]]) -> list[Candidate]:
        candidates = []
        for view, proposal in proposals:
            free_from = self._given_until - int(proposal.first_frame)
            # A sentence may go on after its first words were given. The rest counts if it is a sentence too.
            spans = [
                span for span in proposal.spans if span.start >= free_from - self._model.decoder.shared_frames
            ]
            if spans != proposal.spans and not self._is_sentence(spans):
                continue
            proposal = proposal._replace(spans=spans, free_from=free_from)
            if not (candidate := self._candidate(proposal)):
                continue
            found = [candidate]
            is_woken = (
                self._given_until > self._commanded_until
                and spans[0].start - free_from <= self._model.decoder.breath_frames
            )
            if not (candidate.accepted and (is_woken or candidate.heard.label == self._wake)):
                found = self._in_one_breath(proposal) or found
            if found[-1].accepted:
                self._given_until = round(found[-1].heard.end * FRAME_RATE)
                if found[-1].heard.label != self._wake:
                    self._commanded_until = self._given_until
                self._views.credit(view)
                self._extractor.followed = self._extractor.followed if view.face is None else view.face
            if found[-1].accepted or view == MAIN:
                candidates += found
        return candidates

    def _candidate(self, proposal: Proposal, lenience: float = 0) -> Candidate | None:
        decision = self._decide(proposal, wary=True, lenience=lenience)
        if decision and decision.candidate.accepted:
            return replace(decision.candidate, reason=self._unspoken(proposal, decision))
        return decision and decision.candidate

    def _in_one_breath(self, proposal: Proposal) -> list[Candidate]:
        """Two words that run together spoil each other's surroundings, so they are rated as a sentence."""
        free_from = self._commanded_until - int(proposal.first_frame)
        joined = self._breath and self._breath.joined(proposal._replace(free_from=free_from))
        both = joined and self._candidate(joined, self._model.decoder.breath_odds)
        if not (both and both.accepted) or both.heard.words[-1].label == self._wake:
            return []
        indices = self._model.indices
        wake_is_given = self._given_until > max(self._commanded_until, both.heard.start * FRAME_RATE)
        each = (
            replace(both.heard, **word._asdict(), index=indices[word.label], words=(word,))
            for word in both.heard.words[wake_is_given:]
        )
        return [replace(both, heard=heard) for heard in each]

    def _is_sentence(self, spans: list[WordSpan]) -> bool:
        return self._model.graph.accepts(self._graph.words[span.arc].label for span in spans)

    def _unspoken(self, proposal: Proposal, decision: Decision) -> Reason | None:
        """A mouth that moves where a voice would be heard, and is not, is chewing, or muted on purpose."""
        if self._need_lips and decision.lips_lead <= 0:
            return Reason.UNSEEN
        settings, frames = self._model.decoder, proposal.frames.part(slice(proposal.spans[0].start, None))
        peak_db = float(decibels(np.var(frames.sound, axis=1).max()))
        if decision.rating.snr >= _CLEAN_DB and peak_db > _NO_SIGNAL_DB:
            self._command_db = peak_db
        drowned = peak_db >= max(settings.drowning_db, self._command_db - settings.drowning_margin_db)
        audible = decision.rating.snr >= settings.audible_snr_db and peak_db > _NO_SIGNAL_DB
        return None if audible or drowned or AUDIO not in self._streams else Reason.UNHEARD


class Listener:
    """A `Session` that gives only the commands that it accepts."""

    def __init__(
        self,
        model: Model,
        board: Scorer,
        sensitivity: Sensitivity | float | None = None,
        need_lips: bool = False,
        streams: str = "both",
    ) -> None:
        self._session = Session(model, board, sensitivity, need_lips, streams)
        self.reset = self._session.reset

    def push(self, chunk: Chunk) -> list[Heard]:
        return [candidate.heard for candidate in self._session.push(chunk) if candidate.accepted]

    def finish(self) -> list[Heard]:
        return [candidate.heard for candidate in self._session.finish() if candidate.accepted]

    @property
    def status(self) -> Status:
        return self._session.status
