"""How one model turns sound and lips into frames. Files and devices both pass through `Encoder`."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lipvox.frontend.coders import Coder, Projection
from lipvox.frontend.lip_track import LipSample, LipTrack
from lipvox.frontend.noise_floor import Levels
from lipvox.frontend.registry import lip_feature, sound_feature
from lipvox.frontend.sliding import Context, Floats, Sliding, running
from lipvox.frontend.snr_estimate import CLARITY, WeightCurve, with_hindsight
from lipvox.frontend.spectrum import Spectrometer
from lipvox.media.chunks import Samples, Sound
from lipvox_hw.contract.network import Bytes, Frames
from lipvox_hw.contract.numbers import FULL_WEIGHT, STREAM_SYMBOLS, SYMBOLS
from lipvox_hw.errors import LipvoxError

AUDIO, VIDEO = STREAMS = "audio", "video"
Streams = tuple[str, ...]

#: What a frame costs, above its least emission, as part of some sound that is no word.
_FILLER_COST = 55


def named_streams(name: str) -> Streams:
    """What `--streams NAME` means."""
    if name not in ("both", *STREAMS):
        raise LipvoxError(f"there are no streams {name!r}; choose from both, audio, video")
    return STREAMS if name == "both" else (name,)


@dataclass(frozen=True)
class FrontEndConfig:
    """What is measured, by the names in `lipvox.frontend.registry`, and how the two streams are joined."""

    sound: str = "cepstra"
    lips: str = "dct"
    finder: str = "tracker"
    weights: WeightCurve = field(default_factory=WeightCurve)
    lag: float = 0.0  #: seconds by which the pictures are stamped later than their sound


class Encoded(NamedTuple):
    """A run of 10 ms frames."""

    symbols: Bytes
    weight: Bytes
    clarity: Floats  #: dB
    seen: np.ndarray  #: whether the lips were seen and used

    def part(self, frames: slice) -> "Encoded":
        return Encoded._make(column[frames] for column in self)

    def for_board(self, *, restart: bool = False) -> Frames:
        return Frames(self.symbols, self.weight, np.full(len(self.weight), _FILLER_COST, np.uint8), restart)

    @staticmethod
    def joined(runs: "list[Encoded]") -> "Encoded":
        return runs[0] if len(runs) == 1 else Encoded(*map(np.concatenate, zip(*runs, strict=True)))


@dataclass(frozen=True, eq=False)
class FrontEnd:
    config: FrontEndConfig
    audio: Coder | None
    video: Coder | None

    @property
    def streams(self) -> Streams:
        return tuple(name for name, coder in zip(STREAMS, (self.audio, self.video), strict=True) if coder)

    def usable(self, wanted: Streams) -> Streams:
        streams = tuple(stream for stream in self.streams if stream in wanted)
        if not streams:
            raise LipvoxError(f"the model was trained on {self.streams[0]} alone; train it with both streams")
        return streams

    def frames(self, audio: Bytes | None, video: Bytes | None, clarity: Floats, seen: np.ndarray) -> Encoded:
        """Join the symbols of the streams in use, and weigh them."""
        by_distance = isinstance(self.audio or self.video, Projection)
        symbols = np.zeros((len(clarity), SYMBOLS if by_distance else len(STREAMS)), np.uint8)
        places = STREAM_SYMBOLS if by_distance else (slice(0, 1), slice(1, 2))
        for place, stream in zip(places, (audio, video), strict=True):
            if stream is not None:
                symbols[:, place] = stream
        weight = np.full(len(clarity), 0 if audio is None else FULL_WEIGHT, np.uint8)
        if audio is not None and video is not None:
            np.copyto(weight, self.config.weights(clarity), where=seen)
        return Encoded(symbols, weight, clarity, seen)


def seen_throughout(context: Context, seen: np.ndarray) -> np.ndarray:
    """Whether the mouth was seen in all of each frame's context."""
    return running(np.minimum, seen, context.before + 1 + context.after)


class Encoder:
    """Encodes one stream. The frames do not depend on how it is cut up or when it is drained."""

    def __init__(self, front_end: FrontEnd, streams: Streams) -> None:
        self._front_end, config = front_end, front_end.config
        sound = sound_feature(config.sound)
        self._samples: list[Samples] = [np.zeros(0, np.float32)]
        self._spectrometer = Spectrometer(sound.bands)
        self._heard = 0
        self.levels = Levels()
        self._clarity = _Stage(CLARITY)
        self._audio = self._video = self._track = None
        if (hear := front_end.audio) and AUDIO in streams:
            self._audio = _Stage(sound.context.then(hear))
        if (see := front_end.video) and VIDEO in streams:
            lips = lip_feature(config.lips)
            context = lips.context

            def symbols_and_seen(track: Floats) -> Bytes:
                seen = seen_throughout(context, track[:, -1] > 0)
                return np.column_stack([see(context.function(track[:, :-1])), seen])

            self._track = LipTrack(lips, config.lag)
            self._video = _Stage(Context(context.before, context.after, symbols_and_seen))

    def add(self, sensed: Sound | LipSample) -> None:
        if isinstance(sensed, Sound):
            self._samples.append(sensed.samples)
        elif self._track:
            self._track.add(sensed)

    def drain(self, *, last: bool = False, whole_take: bool = False) -> Encoded | None:
        """The frames that are complete, if any. With `last`, all that are left, which may be a whole take."""
        power = self._spectrometer.push(np.concatenate(self._samples), last=last)
        del self._samples[1:]
        self._heard += len(power)
        self.levels = self.levels.after(power)
        ready = self._clarity.push(power, last)
        if self._audio:
            ready = min(ready, self._audio.push(power, last))
        if self._video and self._track:
            ready = min(ready, self._video.push(self._track.drain(self._heard, last=last), last))
        if not ready:
            return None
        audio = self._audio.take(ready) if self._audio else None
        video, seen = None, np.zeros(ready, bool)
        if self._video:
            watched = self._video.take(ready)
            video, seen = watched[:, :-1], watched[:, -1] > 0
        clarity = self._clarity.take(ready)
        return self._front_end.frames(audio, video, with_hindsight(clarity) if whole_take else clarity, seen)


class _Stage:
    """A sliding step whose results wait until the other steps have caught up."""

    def __init__(self, context: Context) -> None:
        self._sliding = Sliding(context)
        self._waiting = np.zeros(0)

    def push(self, frames: Floats, last: bool) -> int:
        results = self._sliding.push(frames, last=last)
        if results is not None:
            self._waiting = np.concatenate([self._waiting, results]) if len(self._waiting) else results
        return len(self._waiting)

    def take(self, count: int) -> np.ndarray:
        taken, self._waiting = self._waiting[:count], self._waiting[count:]
        return taken
