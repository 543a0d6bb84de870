"""The listening loop: from a source of chunks to the commands that count."""

import logging
import math
from collections.abc import Callable, Collection, Generator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from lipvox.apps.listen.recovery import RecoveringListener
from lipvox.apps.listen.vocabulary import Commands
from lipvox.apps.listen.wake import WakeGate
from lipvox.decoder.results import Heard
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.decoder.session import Listener, Status
from lipvox.frontend.encoder import AUDIO, VIDEO, Streams
from lipvox.media.chunks import SAMPLE_RATE, Picture
from lipvox.media.devices import Devices
from lipvox.media.sources import Playback, Source
from lipvox.model.model import Model
from lipvox.storage import PathLike
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

#: A camera takes a second to start, so it is rested only after the sound has been clean for this long.
CLEAN_SECONDS = 5.0
_FACELESS_SECONDS = _MUTED_SECONDS = 2.0
_FACE_NOTICE_SECONDS = 60.0
_PICTURE_SECONDS = 0.5
_CARE_SECONDS = 0.2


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


def listen(
    model: Model, source: Source | PathLike | None = None, settings: ListenSettings | None = None
) -> Generator[Heard, None, None]:
    """Each command as soon as it is heard: from a source, a file, or the default microphone and camera."""
    with closing(follow(model, source, settings)) as moments:
        for moment in moments:
            yield from moment.commands


def follow(
    model: Model, source: Source | PathLike | None = None, settings: ListenSettings | None = None
) -> Generator[Moment, None, None]:
    """`listen`, with all that a display needs."""
    settings = settings or ListenSettings()
    source = source if isinstance(source, Source) else Devices() if source is None else Playback(source)
    streams = model.front_end.usable(settings.streams)
    _check(streams, source, settings)
    gate = _gate(model, settings)
    camera = _DeviceCare(source, streams, settings)

    def moment(time: float, events: list[Heard]) -> Moment:
        commands = [command for heard in events if (command := gate.admit(heard))] if gate else events
        camera.update(time, listener.status)
        awake = time <= gate.awake_until if gate else None
        return Moment(time, commands, camera.picture, listener.status, awake)

    start = partial(
        Listener,
        model,
        sensitivity=settings.sensitivity,
        need_lips=settings.need_lips,
        streams=settings.streams,
    )
    pictures = VIDEO in streams or settings.pictures
    with (
        closing(RecoveringListener(settings.board, start, patient=source.live)) as listener,
        closing(source.chunks(sound=AUDIO in streams, pictures=pictures)) as chunks,
    ):
        time = 0.0
        for chunk in chunks:
            if isinstance(chunk, Picture):
                camera.picture = chunk
            else:
                time = chunk.time + len(chunk.samples) / SAMPLE_RATE
            yield moment(time, listener.push(chunk))
        yield moment(time, listener.finish())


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
