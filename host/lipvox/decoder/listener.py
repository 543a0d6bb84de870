"""Commands in an endless stream of sound and pictures."""

from collections.abc import Iterable
from dataclasses import dataclass

from lipvox.decoder.decision import Judge, Verdict
from lipvox.decoder.endpointer import SHARED_FRAMES, Endpointer, Spotted
from lipvox.decoder.results import Heard
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.frontend.clips import LipExtractor
from lipvox.frontend.encoder import AUDIO, VIDEO, Encoded, Encoder, named_streams
from lipvox.media.chunks import SAMPLE_RATE, Chunk, Sound
from lipvox.model.model import Model
from lipvox.scorer.interface import Scorer
from lipvox.vision.mouth import Mouth
from lipvox_hw.contract.numbers import FULL_WEIGHT
from lipvox_hw.errors import LipvoxError

#: Frames are scored in small batches while a command may be under way, and in large ones otherwise.
_EAGER_SAMPLES, _IDLE_SAMPLES = SAMPLE_RATE * 30 // 1000, SAMPLE_RATE * 200 // 1000
#: With commands this far above the noise, lips add nothing. Until one is heard, a usual level is assumed.
_CLEAN_DB, _USUAL_COMMAND_DB = 30.0, -20.0
_NO_SIGNAL_DB = -100.0


@dataclass(frozen=True)
class Status:
    level_db: float  #: of full scale
    noise_db: float
    weight: float  #: of the sound, from 0 to 1
    mouth: Mouth | None
    sound_is_clean: bool


class Listener:
    """Loads the board, and turns one stream's chunks into commands."""

    def __init__(
        self,
        model: Model,
        board: Scorer,
        sensitivity: Sensitivity | float | None = None,
        need_lips: bool = False,
        streams: str = "both",
    ) -> None:
        used = model.front_end.usable(named_streams(streams))
        if need_lips and VIDEO not in used:
            raise LipvoxError(
                "only a model that reads lips can see who speaks; train it on takes with a face"
            )
        routes = model.routes(listening=True)
        self._board, self._need_lips, self._hears = board, need_lips, AUDIO in used
        self._extractor = LipExtractor(model.front_end.config, used, board)
        self._encoder = Encoder(model.front_end, used)
        self._endpointer = Endpointer(routes)
        self._judge = Judge(model, routes, Sensitivity.of(sensitivity), wary=True)
        board.load(routes.network)
        self._waiting = self._given_until = 0
        self._weight, self._command_db = 1.0, _USUAL_COMMAND_DB

    def push(self, chunk: Chunk) -> list[Heard]:
        sensed = self._extractor.sense(chunk)
        if sensed:
            self._encoder.add(sensed)
        if isinstance(sensed, Sound):
            self._waiting += len(sensed.samples)
        if self._waiting < (_EAGER_SAMPLES if self._endpointer.is_busy else _IDLE_SAMPLES):
            return []
        self._waiting = 0
        return self._scored(self._encoder.drain())

    def finish(self) -> list[Heard]:
        """The stream has ended."""
        return self._scored(self._encoder.drain(last=True)) + self._judged(self._endpointer.finish())

    @property
    def status(self) -> Status:
        level, noise = self._encoder.levels.level_db, self._encoder.levels.noise_db
        return Status(
            level, noise, self._weight, self._extractor.mouth, self._command_db - noise >= _CLEAN_DB
        )

    def _scored(self, frames: Encoded | None) -> list[Heard]:
        if frames is None:
            return []
        self._weight = int(frames.weight[-1]) / FULL_WEIGHT
        return self._judged(self._endpointer.push(frames, self._board.score(frames.for_board())))

    def _judged(self, candidates: Iterable[Spotted]) -> list[Heard]:
        commands = []
        for spans, frames, least, first in candidates:
            if first + spans[0].start < self._given_until - SHARED_FRAMES:
                continue
            verdict = self._judge.verdict(spans, frames, least, first, self._given_until - first)
            if verdict and verdict.accepted and self._is_spoken(verdict):
                self._given_until = first + spans[-1].end
                self._command_db = self._encoder.levels.peak_db
                commands.append(verdict.heard)
        return commands

    def _is_spoken(self, verdict: Verdict) -> bool:
        if self._need_lips and verdict.fit.lips_lead <= 0:
            return False
        # A mouth that moves unheard in a quiet room is chewing or yawning, unless there is no sound at all.
        status = self.status
        could_be_heard = self._hears and status.sound_is_clean and status.noise_db > _NO_SIGNAL_DB
        return AUDIO in verdict.heard.streams or not could_be_heard
