"""How one model turns sound and lips into frames. Training, files and devices all pass through `Encoder`."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from lipvox.frontend.coders import Coder, Projection
from lipvox.frontend.lip_track import LipSample, LipTrack
from lipvox.frontend.noise_floor import Levels
from lipvox.frontend.registry import lip_feature, sound_feature
from lipvox.frontend.sliding import Context, Floats, Sliding, running
from lipvox.frontend.snr_estimate import SNR_ESTIMATE, WeightCurve, with_hindsight
from lipvox.frontend.spectrum import HOP, Spectrometer
from lipvox.media.chunks import Samples, Sound
from lipvox_hw.contract.network import Bytes, Frames
from lipvox_hw.contract.numbers import FULL_WEIGHT, STREAM_SYMBOLS, SYMBOLS
from lipvox_hw.errors import LipvoxError

AUDIO, VIDEO = STREAMS = "audio", "video"
Streams = tuple[str, ...]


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
    bridged: float = 0.25  #: over a longer gap without a mouth, in seconds, the lips count as unseen

    def lip_track(self) -> LipTrack:
        return LipTrack(lip_feature(self.lips), self.lag, self.bridged)


class Encoded(NamedTuple):
    """A run of 10 ms frames."""

    symbols: Bytes
    weight: Bytes  #: of the sound, from 0 to FULL_WEIGHT
    snr: Floats  #: as estimated, in dB
    seen: np.ndarray  #: whether the lips were seen and used
    sound: Samples  #: [frames, HOP]

    def part(self, frames: slice) -> Encoded:
        return Encoded._make(column[frames] for column in self)

    def unwatched(self) -> Encoded:
        return self._replace(weight=np.full_like(self.weight, FULL_WEIGHT))

    def for_board(self, filler: int, *, restart: bool = False) -> Frames:
        return Frames(self.symbols, self.weight, np.full(len(self.weight), filler, np.uint8), restart)

    @property
    def streams(self) -> Streams:
        """Those that count in at least half of the frames."""
        used = self.weight > 0, self.seen & (self.weight < FULL_WEIGHT)
        return tuple(name for name, its in zip(STREAMS, used, strict=True) if 2 * its.sum() >= len(its))

    @staticmethod
    def joined(runs: list[Encoded]) -> Encoded:
        return runs[0] if len(runs) == 1 else Encoded(*map(np.concatenate, zip(*runs, strict=True)))


@dataclass(frozen=True, eq=False)
class FrontEnd:
    config: FrontEndConfig
    audio: Coder | None
    video: Coder | None

    @property
    def streams(self) -> Streams:
        return tuple(name for name, coder in zip(STREAMS, (self.audio, self.video), strict=True) if coder)

    def delayed(self, seconds: float) -> FrontEnd:
        """For a camera that lags by this much more."""
        return replace(self, config=replace(self.config, lag=self.config.lag + seconds))

    def usable(self, wanted: str) -> Streams:
        """Those of the streams that `--streams` names which the model has."""
        streams = tuple(stream for stream in self.streams if stream in named_streams(wanted))
        if not streams:
            raise LipvoxError(f"the model was trained on {self.streams[0]} alone; train it with both streams")
        return streams


def seen_throughout(context: Context, seen: np.ndarray) -> np.ndarray:
    """Whether the mouth was seen in all of each frame's context."""
    return running(np.minimum, seen, context.before + 1 + context.after)


class Encoder:
    """Encodes one stream. The frames do not depend on how it is cut up or when it is drained."""

    def __init__(self, front_end: FrontEnd, streams: Streams) -> None:
        self._weights, sound = front_end.config.weights, sound_feature(front_end.config.sound)
        self._by_distance = isinstance(front_end.audio or front_end.video, Projection)
        self._fresh: list[Samples] = [np.zeros(0, np.float32)]
        self._unframed = self._fresh[0]
        self._spectrometer, self._heard = Spectrometer(sound.bands), 0
        self.levels = Levels()
        self._snr = _Stage(SNR_ESTIMATE)
        self._meter = self._audio = self._video = self._track = None
        if (hear := front_end.audio) and AUDIO in streams:
            self._meter, self._audio = sound.meter and sound.meter(), _Stage(sound.context.then(hear))
        if (see := front_end.video) and VIDEO in streams:
            context = lip_feature(front_end.config.lips).context

            def symbols_and_seen(track: Floats) -> Bytes:
                seen = seen_throughout(context, track[:, -1] > 0)
                return np.column_stack([see(context.function(track[:, :-1])), seen])

            self._track = front_end.config.lip_track()
            self._video = _Stage(Context(context.before, context.after, symbols_and_seen))

    def add(self, sensed: Sound | LipSample) -> None:
        if isinstance(sensed, Sound):
            self._fresh.append(sensed.samples)
        elif self._track:
            self._track.add(sensed)

    def drain(self, *, last: bool = False, whole_take: bool = False) -> Encoded | None:
        """The frames that are complete, if any. With `last`, all that are left, which may be a whole take."""
        samples = np.concatenate(self._fresh)
        del self._fresh[1:]
        self._unframed = np.concatenate([self._unframed, samples])
        power = self._spectrometer.push(samples, last=last)
        self._heard += len(power)
        self.levels.add(power)
        ready = self._snr.push(power, last)
        if self._audio:
            measured = self._meter.push(samples, last=last) if self._meter else power
            ready = min(ready, self._audio.push(measured, last))
        if self._video and self._track:
            ready = min(ready, self._video.push(self._track.drain(self._heard, last=last), last))
        return self._frames(ready, whole_take) if ready else None

    def _frames(self, count: int, whole_take: bool) -> Encoded:
        """Join the symbols of the streams in use, and weigh them."""
        snr = with_hindsight(self._snr.take(count)) if whole_take else self._snr.take(count)
        audio, video = STREAM_SYMBOLS if self._by_distance else (slice(0, 1), slice(1, 2))
        symbols = np.zeros((count, SYMBOLS if self._by_distance else len(STREAMS)), np.uint8)
        weight, seen = np.zeros(count, np.uint8), np.zeros(count, bool)
        if self._video:
            watched = self._video.take(count)
            symbols[:, video], seen = watched[:, :-1], watched[:, -1] > 0
        if self._audio:
            symbols[:, audio], weight[:] = self._audio.take(count), FULL_WEIGHT
        if self._audio and self._video:
            np.copyto(weight, self._weights(snr), where=seen)
        sound, self._unframed = self._unframed[: count * HOP], self._unframed[count * HOP :]
        return Encoded(symbols, weight, snr, seen, sound.reshape(count, HOP))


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
