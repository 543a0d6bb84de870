"""Sound and pictures for the page's work, from the browser's devices or the host's."""

import threading
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from functools import cache
from queue import Empty, SimpleQueue

import av
import numpy as np

from lipvox.apps.record.filing import Cut
from lipvox.apps.record.segmenter import Utterance
from lipvox.limits import Limit
from lipvox.media.chunks import SAMPLE_RATE, Chunk, Picture, Sound
from lipvox.media.pcm import Pcm
from lipvox.media.sources import Source
from lipvox.media.video_frames import bgr_of, grey_of
from lipvox_hw.errors import LipvoxError

LONGEST_SIDE = 1280
BACKLOG_BYTES = Limit(16_000_000, "bytes waiting", "the computer cannot keep up, so switch the camera off")
_SILENT_SECONDS = 20
#: The most pictures a second, and the most while the host is further behind than `_LATE_SECONDS`.
_PICTURE_RATE, _LATE_PICTURE_RATE, _LATE_SECONDS = 60, 12, 0.5
#: How far back an event can be cut out.
_RECENT_SECONDS = 8.0


class Stopped(Exception):
    """The user has stopped. Unlike the end of a stream, this makes no take of half a word."""


class BrowserFeed:
    """A source that is fed 16-bit mono sound and JPEG pictures, in the order in which they were taken."""

    live = True

    def __init__(self, rate: int, has_pictures: bool, ready: Callable[[], object]) -> None:
        """The browser waits for `ready`, so that what is said while models load does not pile up."""
        self.has_pictures, self._pcm, self._ready = has_pictures, Pcm(rate), ready
        self._waiting: SimpleQueue[tuple[bool, bytes] | None] = SimpleQueue()
        self._fed = self._taken = 0
        self._sample_rate, self._fed_seconds = rate, 0.0

    def feed(self, data: bytes, *, is_picture: bool) -> None:
        self._fed += len(data) + 100  # even an empty message takes room
        BACKLOG_BYTES.check(self._fed - self._taken, "the browser's sound and pictures")
        self._fed_seconds += 0 if is_picture else len(data) / 2 / self._sample_rate
        self._waiting.put((is_picture, data))

    def stop(self) -> None:
        self._waiting.put(None)

    def rest_camera(self, resting: bool) -> None:
        pass

    def chunks(self, *, sound: bool = True, pictures: bool = True) -> Generator[Chunk]:
        pictured_at = -1.0
        self._ready()
        while True:
            is_picture, data = self._next()
            if not is_picture:
                if len((heard := self._pcm.push(data)).samples):
                    yield heard
            elif pictures and self.has_pictures:
                now = self._pcm.seconds
                rate = _LATE_PICTURE_RATE if self._fed_seconds - now > _LATE_SECONDS else _PICTURE_RATE
                if int(now * rate) > int(pictured_at * rate):
                    pictured_at = now
                    yield _picture(now, data)

    def _next(self) -> tuple[bool, bytes]:
        try:
            message = self._waiting.get(timeout=_SILENT_SECONDS)
        except Empty:
            raise LipvoxError(
                "no sound comes from the browser; keep the page in view, and start again"
            ) from None
        if message is None:
            raise Stopped
        self._taken += len(message[1]) + 100
        return message


def _picture(time: float, jpeg: bytes) -> Picture:
    decoder = av.CodecContext.create("mjpeg", "r")
    decoder.options = {"max_pixels": str(LONGEST_SIDE**2), "threads": "1"}
    try:
        (frame,) = decoder.decode(av.Packet(jpeg))
    except av.FFmpegError, ValueError:
        raise LipvoxError(
            f"a picture from the browser is not a JPEG of at most {LONGEST_SIDE:,} x {LONGEST_SIDE:,} pixels"
        ) from None
    return Picture(time, grey_of(frame), cache(lambda: bgr_of(frame)))


class Tap:
    """Any source, which can be stopped from another thread and remembers its last seconds while `keeps`."""

    live = True

    def __init__(self, source: Source, keeps: Callable[[], bool]) -> None:
        self.stopping, self.rest_camera = threading.Event(), source.rest_camera
        self._source, self._keeps, self.has_pictures = source, keeps, source.has_pictures
        self._recent: deque[Chunk] = deque()

    def chunks(self, *, sound: bool = True, pictures: bool = True) -> Generator[Chunk]:
        with closing(self._source.chunks(sound=sound, pictures=pictures)) as chunks:
            for chunk in chunks:
                if self.stopping.is_set():
                    raise Stopped
                self.has_pictures = self._source.has_pictures
                self._recent.append(chunk)
                oldest = chunk.time - _RECENT_SECONDS if self._keeps() else np.inf
                while self._recent and self._recent[0].time < oldest:
                    self._recent.popleft()
                yield chunk

    def cut(self, start: float, end: float) -> Cut | None:
        """None unless it is remembered from its start."""
        sounds, start = [chunk for chunk in self._recent if isinstance(chunk, Sound)], max(start, 0)
        if not sounds or sounds[0].time > start:
            return None
        first, last = (round((time - sounds[0].time) * SAMPLE_RATE) for time in (start, end))
        samples = np.concatenate([sound.samples for sound in sounds])[first:last].copy()
        seen = [
            (each, True) for each in self._recent if isinstance(each, Picture) and start <= each.time < end
        ]
        return Cut.of(Utterance(start, samples, seen, peak_db=0, endless=False), filming=bool(seen))
