"""The listening loop: from a source of chunks to the commands that count."""

import logging
import math
from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from lipvox.apps.listen.near_misses import NearMisses
from lipvox.apps.listen.recovery import RecoveringListener
from lipvox.apps.listen.vocabulary import Commands
from lipvox.apps.listen.wake import WakeGate
from lipvox.apps.listen.watching import ModelFile, keep_old_model
from lipvox.decoder.results import Candidate, Heard, Reason
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.decoder.session import Session, Status
from lipvox.frontend.encoder import AUDIO, VIDEO, Streams
from lipvox.media.chunks import SAMPLE_RATE, Chunk, Picture, Sound
from lipvox.media.devices import Devices
from lipvox.media.sources import Playback, Source
from lipvox.model.model import Model
from lipvox.scorer.interface import Scorer
from lipvox.storage import PathLike
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

#: A camera takes a second to start, so it is rested only after the sound has been clean for this long.
CLEAN_SECONDS = 5.0
_FACELESS_SECONDS = _MUTED_SECONDS = 2.0
_FACE_NOTICE_SECONDS = 60.0
_PICTURE_SECONDS = 0.5
_CARE_SECONDS = 0.2
#: A new model waits this long at most for a command under way to end.
_SWITCH_SECONDS = 20.0


@dataclass(frozen=True)
class ListenSettings:
    board: str = "cpu"
    sensitivity: Sensitivity = field(default_factory=Sensitivity)
    wake: str | None = None  #: a command counts only as the first one after this word
    wake_seconds: float = 3.0  #: within which it must start
    wake_exempt: Collection[str] = ()  #: commands that need no wake word
    need_lips: bool = False  #: a command counts only from a visibly speaking mouth
    rest_camera: bool = False  #: close the camera while the sound is clean
    pictures: bool = False  #: take pictures even for a model that reads no lips
    streams: str = "both"  #: "audio" or "video" uses one alone


@dataclass(frozen=True)
class Moment:
    """How things stand after a chunk."""

    time: float  #: seconds of input
    commands: list[Heard]
    picture: Picture | None  #: the latest, unless they have stopped
    status: Callable[[], Status | None]  #: measures the listener as it is now; None while the board is lost
    awake: bool | None  #: whether a command would count; None without a wake word
    wakings: Sequence[Heard] = ()  #: the wake word, unless it only begins a sentence
    rejected: Sequence[Candidate] = ()
    model: Model | None = None  #: that is listening now


def listen(
    model: Model, source: Source | PathLike | None = None, settings: ListenSettings | None = None
) -> Generator[Heard]:
    """Each command as soon as it is heard: from a source, a file, or the default microphone and camera."""
    with closing(follow(model, source, settings)) as moments:
        for moment in moments:
            yield from moment.commands


def follow(
    model: Model | ModelFile,
    source: Source | PathLike | None = None,
    settings: ListenSettings | None = None,
    check: Callable[[Model], object] = lambda model: None,
) -> Generator[Moment]:
    """`listen`, with all that a display needs.

    A live source goes over to each new model in a `ModelFile`, unless `check` or the settings refuse it.
    """
    source = source if isinstance(source, Source) else Devices() if source is None else Playback(source)
    file, first = (model, model.model) if isinstance(model, ModelFile) else (None, model)
    with closing(_Follower(first, source, settings or ListenSettings())) as follower:
        with closing(source.chunks(sound=follower.hears, pictures=follower.sees)) as chunks:
            switch_by = None
            for chunk in chunks:
                if file and source.live and isinstance(chunk, Sound):
                    if file.changed():
                        switch_by = chunk.time + _SWITCH_SECONDS
                    if switch_by is not None and (not follower.listener.is_busy or chunk.time > switch_by):
                        switch_by = None
                        follower.switch(file, chunk.time, check)
                yield follower.push(chunk)
            yield follower.moment(follower.listener.finish(), is_last=True)


class _Follower:
    def __init__(self, model: Model, source: Source, settings: ListenSettings) -> None:
        self._model, self._source, self._settings, self._time = model, source, settings, 0.0
        streams = model.front_end.usable(settings.streams)
        _check(streams, source, settings)
        self.hears, self.sees = AUDIO in streams, VIDEO in streams or settings.pictures
        self._gate, self._camera = _gate(model, settings), _DeviceCare(source, streams, settings)
        self.listener = RecoveringListener(settings.board, self._starter(model), patient=source.live)
        self.close, self._misses = self.listener.close, NearMisses()

    def push(self, chunk: Chunk) -> Moment:
        if isinstance(chunk, Picture):
            self._camera.picture = chunk
        else:
            self._time = chunk.time + len(chunk.samples) / SAMPLE_RATE
        return self.moment(self.listener.push(chunk))

    def moment(self, candidates: list[Candidate], *, is_last: bool = False) -> Moment:
        gate, status = self._gate, self.listener.status
        commands, wakings, rejected = [], [], []
        for candidate in candidates:
            self._misses.add(candidate)
            if not candidate.accepted:
                continue
            if command := gate.admit(candidate.heard) if gate else candidate.heard:
                commands.append(command)
            elif gate and candidate.heard.label == gate.word:
                wakings.append(candidate.heard)
            else:
                rejected.append(replace(candidate, reason=Reason.ASLEEP))
        rejected += self._misses.due(math.inf if is_last else self._time)
        self._camera.update(self._time, status)
        awake = self._time <= gate.awake_until if gate else None
        return Moment(
            self._time, commands, self._camera.picture, status, awake, wakings, rejected, self._model
        )

    def switch(self, file: ModelFile, time: float, check: Callable[[Model], object]) -> None:
        model, settings = file.model, self._settings
        try:
            streams = model.front_end.usable(settings.streams)
            _check(streams, self._source, settings)
            if (AUDIO in streams) != self.hears:
                raise LipvoxError("the new one needs other devices; start lipvox again")
            gate = _gate(model, settings)
            check(model)
            self.listener.switch(self._starter(model), time)
        except LipvoxError as fault:
            return keep_old_model(fault)
        if gate and self._gate:
            gate.awake_until = self._gate.awake_until
        self._model, self._gate = model, gate
        blind = VIDEO in streams and not self.sees and self._source.has_pictures
        log.info("%s: listening with the new model%s", file.path, "; start again to read lips" * blind)

    def _starter(self, model: Model) -> Callable[[Scorer], Session]:
        settings, wake = self._settings, Commands(model, self._settings.wake).wake
        return lambda board: Session(
            model, board, settings.sensitivity, settings.need_lips, settings.streams, wake
        )


def _check(streams: Streams, source: Source, settings: ListenSettings) -> None:
    needs_pictures = settings.need_lips or AUDIO not in streams
    if needs_pictures and settings.rest_camera:
        raise LipvoxError("the camera cannot rest when every command needs the lips; leave out --rest-camera")
    if needs_pictures and not source.has_pictures:
        raise LipvoxError("every command needs the lips, but there are no pictures; use a camera or a video")


def _gate(model: Model, settings: ListenSettings) -> WakeGate | None:
    word = Commands(model, settings.wake).wake
    return WakeGate(word, settings.wake_seconds, model.indices, settings.wake_exempt) if word else None


class _DeviceCare:
    """Rests the camera, and says when it shows no mouth or the microphone gives nothing."""

    def __init__(self, source: Source, streams: Streams, settings: ListenSettings) -> None:
        self.picture: Picture | None = None
        self._source, self._rests, self._reads_lips = source, settings.rest_camera, VIDEO in streams
        by_sound = AUDIO in streams and not settings.need_lips
        self._outcome = "going on by sound alone" if by_sound else "no command can count"
        self._due = self._unclean_at = self._mouth_at = 0.0
        self._noticed_at = -math.inf
        self._sound_at, self._muted = 0.0, False

    def update(self, time: float, measure: Callable[[], Status | None]) -> None:
        if time < self._due:
            return
        self._due, status = time + _CARE_SECONDS, measure()
        if self.picture and time - self.picture.time > _PICTURE_SECONDS:
            self.picture = None
        self._mind_microphone(time, status is not None and status.is_muted)
        if not status or not self._reads_lips:
            self._mouth_at = time
            return
        if not (self._rests and status.sound_is_clean):
            self._unclean_at = time
        resting = time - self._unclean_at > CLEAN_SECONDS
        self._source.rest_camera(resting)
        if resting or (self.picture and status.mouth):
            self._mouth_at = time
        elif self._noticed_at < min(self._mouth_at, time - _FACE_NOTICE_SECONDS) and (
            time - self._mouth_at > _FACELESS_SECONDS
        ):
            self._noticed_at = time
            log.warning(
                "%s at %.0f s; %s", "no mouth in view" if self.picture else "no pictures", time, self._outcome
            )

    def _mind_microphone(self, time: float, is_muted: bool) -> None:
        if not is_muted:
            if self._muted:
                log.warning("the sound is back at %.0f s", time)
            self._sound_at, self._muted = time, False
        elif time - self._sound_at > _MUTED_SECONDS and not self._muted:
            self._muted = True
            log.warning(
                "no sound from %.0f s: the microphone is muted, lost or not permitted; no command counts",
                self._sound_at,
            )
