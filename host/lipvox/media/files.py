"""Sound and video files as streams of chunks.

Files are read from their start and never sought in: many formats seek inexactly, and passing over a
packet costs microseconds.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from lipvox import limits
from lipvox.media.chunks import SAMPLE_RATE, Chunk, Picture, Samples, Sound
from lipvox.media.container import MediaFile
from lipvox.media.sound_track import SoundTrack
from lipvox.storage import PathLike
from lipvox_hw.errors import LipvoxError

if TYPE_CHECKING:
    from lipvox.media.picture_track import PictureTrack

#: Start and end in seconds. None is the file's own.
Stretch = tuple[float | None, float | None]

_LONGEST_SOUND = 2 * SAMPLE_RATE
#: Seconds of one stream that are held while waiting for the other, or for an overlapping span.
_HELD_SECONDS = 5.0
#: Timestamps are rounded, so a picture this near a span's edge counts as on it.
_ROUNDING = 1e-6


def read_media(
    path: PathLike, start: float | None = None, end: float | None = None, *, pictures: bool = True
) -> Iterator[Chunk]:
    """A file's sound and pictures in time order, with times counted from `start`.

    Each picture follows the sound that leads up to it. Where the file has no sound, the sound is zeros.
    """
    for stretch in read_stretches(path, [(start, end)], pictures=pictures):
        yield from stretch


def read_sound(path: PathLike, start: float | None = None, end: float | None = None) -> Samples:
    """All of a file's sound at once."""
    chunks = read_media(path, start, end, pictures=False)
    return np.concatenate([chunk.samples for chunk in chunks if isinstance(chunk, Sound)])


def read_stretches(
    path: PathLike, spans: Iterable[Stretch], *, pictures: bool = True
) -> Iterator[Iterator[Chunk]]:
    """What `read_media` gives for each span, to be used in turn. Faults are raised by the span's iterator.

    Spans in order of their starts, overlapping or not, are read in one pass.
    """
    bounds = [(start or 0.0, math.inf if end is None else end) for start, end in spans]
    reader: _Reader | None = None

    def stretch(start: float, end: float, following: float) -> Iterator[Chunk]:
        nonlocal reader
        if not 0 <= start < end:
            raise LipvoxError(f"{path}: nothing lies between {start:g} and {end:g} s")
        if reader is None or start < reader.rewinds_to:
            files.close()
            reader = None
            reader = _Reader(files.enter_context(closing(MediaFile(path))), pictures)
        shares = following >= max(start, end - _HELD_SECONDS)
        yield from reader.read(start, end, following if shares else math.inf)

    with ExitStack() as files:
        for (start, end), (following, _) in zip(bounds, [*bounds[1:], (math.inf, 0)], strict=False):
            yield stretch(start, end, following)


def has_pictures(path: PathLike) -> bool:
    with closing(MediaFile(path)) as file:
        return file.video is not None


class _Reader:
    """One pass through a file."""

    def __init__(self, file: MediaFile, pictures: bool) -> None:
        self.rewinds_to = 0.0  #: the earliest start that can still be read
        self._file, self._packets = file, file.packets()
        self._sound = SoundTrack(file)
        self._pictures: PictureTrack | None = None
        if pictures and file.video:
            from lipvox.media import picture_track  # OpenCV takes longer to import than a take to hear

            self._pictures = picture_track.PictureTrack(file)
        self._shown: deque[Picture] = deque()  # pictures that the next span needs too
        self._filmed = 0.0  # how far the video's packets reach
        self._tick = float(file.video.time_base or 0) if file.video else 0.0
        self._needed = 0  # the earliest sound that is still to be given out

    def read(self, start: float, end: float, keep_from: float) -> Iterator[Chunk]:
        self.rewinds_to = math.inf
        first = position = _position(start)
        self._needed = first
        for time, picture in self._steps(start, end, keep_from):
            goal = _position(time)
            while position < goal:
                last = self._decode_until(min(goal, position + _LONGEST_SOUND))
                if last <= position:
                    break
                yield Sound((position - first) / SAMPLE_RATE, self._sound.between(position, last))
                position = last
                self._needed = min(position, _position(keep_from))
            if picture:
                yield replace(picture, time=max(time - start, 0.0))
        if position == first:
            raise LipvoxError(self._nothing_from(start))
        self.rewinds_to = keep_from

    def _steps(self, start: float, end: float, keep_from: float) -> Iterator[tuple[float, Picture | None]]:
        """Times up to which sound is due, each with the picture shown then, if any."""
        shown, self._shown = self._shown, deque()
        self._shown.extend(picture for picture in shown if picture.time >= keep_from - _ROUNDING)
        yield from ((p.time, p) for p in shown if start - _ROUNDING <= p.time < end - _ROUNDING)
        reached = start
        if track := self._pictures:
            track.wanted = start - _ROUNDING
        while track and reached < end:
            time = track.next_time()
            if time is None:
                if not self._advance():
                    break
                if self._sound.known / SAMPLE_RATE > reached + 2 * _HELD_SECONDS:  # the pictures have paused
                    reached = min(self._sound.known / SAMPLE_RATE - _HELD_SECONDS, end)
                    track.wanted = reached - _ROUNDING
                    yield reached, None
                continue
            if time >= end - _ROUNDING:
                break
            reached, picture = time, track.pop()
            if time >= keep_from - _ROUNDING:
                self._shown.append(picture)
            yield time, picture
        yield end, None

    def _decode_until(self, goal: int) -> int:
        """Read on until the sound before `goal` is settled. Returns `goal`, or the file's end if sooner."""
        lag = _HELD_SECONDS if self._file.audio else 0.0
        while max(self._sound.known, (self._filmed - lag) * SAMPLE_RATE) < goal:
            if not self._advance():
                return min(goal, max(self._sound.known, _position(self._filmed)))
        return goal

    def _advance(self) -> bool:
        """Hand the next packet to its track. False at the end of the file."""
        packet = next(self._packets, None)
        if packet is None:
            self._sound.finish()
            return False
        if packet.stream is self._file.audio:
            self._sound.forget(self._needed)
            self._sound.push(packet)
        elif packet.stream is self._file.video:
            stamp = packet.dts if self._file.format == "avi" else packet.pts
            if stamp is not None:
                end = (stamp + (packet.duration or 0)) * self._tick - self._file.origin
                limits.RECORDING_SECONDS.check(end, self._file.path)
                self._filmed = max(self._filmed, end)
            if self._pictures:
                self._pictures.push(packet)
        return True

    def _nothing_from(self, start: float) -> str:
        seconds = max(self._sound.known / SAMPLE_RATE, self._filmed)
        if not start or not seconds:
            return f"{self._file.path}: holds no sound or pictures"
        return f"{self._file.path}: ends at {seconds:.2f} s, before the start at {start:g} s"


def _position(seconds: float) -> int:
    return round(min(seconds, 2 * limits.RECORDING_SECONDS.most) * SAMPLE_RATE)
