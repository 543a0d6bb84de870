"""A file's pictures: decoded only when wanted, upright, and with square pixels."""

import heapq
import math
from collections import deque
from functools import cache

import av
import cv2
import numpy as np

from lipvox import limits
from lipvox.media.chunks import Picture, Pixels
from lipvox.media.container import MediaFile
from lipvox.media.mono import plane_values
from lipvox.media.sound_track import RESTART

_GREY_FIRST = {"nv12", "nv21", *(f"yuv{j}{n}p" for j in ("", "j") for n in (411, 420, 422, 440, 444))}
_FULL_RANGE = 2  # AVCOL_RANGE_JPEG
_BLACK, _TO_FULL_RANGE = 16, 255 / 219
_WIDEST_PIXEL = 4


class PictureTrack:
    """Holds packets until their pictures are asked for. Times are seconds from the start of the file."""

    def __init__(self, file: MediaFile) -> None:
        assert file.video
        self.wanted = 0.0  #: pictures before this time are decoded only if later ones depend on them
        self._file, self._stream = file, file.video
        decoder = self._stream.codec_context
        decoder.thread_count = 1  # starting threads costs more than a take's pictures
        self._tick = float(self._stream.time_base or 0)
        self._origin = file.origin
        self._packets: deque[av.Packet] = deque()
        self._due = -math.inf  # the latest time among the packets so far
        self._frames: deque[tuple[float, av.VideoFrame]] = deque()
        self._period = 1 / float(self._stream.guessed_rate or 25)
        self._latest = -self._period
        # AVI stores no times of display, only a slot for each packet: pictures take the slots in order.
        self._slots: list[int] | None = [] if file.format == "avi" else None
        self._view: _View | None = None
        limits.PICTURE_PIXELS.check(decoder.width * decoder.height, file.path)

    def push(self, packet: av.Packet) -> None:
        time = self._time_of(packet)
        # A key frame behind the packets held means that the clock restarted, and none may be dropped.
        if packet.is_keyframe and self._packets and self._time_of(self._packets[-1]) < time <= self.wanted:
            self._packets.clear()
            self._stream.codec_context.flush_buffers()
            if self._slots:
                self._slots.clear()
        self._packets.append(packet)
        self._due = max(self._due, time)

    def next_time(self) -> float | None:
        """When the next wanted picture is shown, or None if that takes more packets."""
        while self._frames or (self._packets and self._due >= self.wanted):
            if not self._frames:
                self._decode(self._packets.popleft())
            elif self._frames[0][0] < self.wanted:
                self._frames.popleft()
            else:
                return self._frames[0][0]
        return None

    def pop(self) -> Picture:
        time, frame = self._frames.popleft()
        view = self._view = self._view or _View(frame, float(self._stream.sample_aspect_ratio or 1))
        return Picture(
            time, view.of(grey_of(frame)), cache(lambda: view.of(frame.to_ndarray(format="bgr24")))
        )

    def _time_of(self, packet: av.Packet) -> float:
        """Never too early, so that a packet without a timestamp is decoded."""
        stamp = packet.pts if self._slots is None else packet.dts
        return math.inf if stamp is None else stamp * self._tick - self._origin

    def _decode(self, packet: av.Packet) -> None:
        if self._slots is not None and packet.dts is not None:
            heapq.heappush(self._slots, packet.dts)
        for frame in self._file.decode(packet):
            limits.PICTURE_PIXELS.check(frame.width * frame.height, self._file.path)
            stamp = heapq.heappop(self._slots) if self._slots else frame.pts
            time = self._latest + self._period if stamp is None else stamp * self._tick - self._origin
            if time < self._latest - RESTART:
                self._origin -= self._latest + self._period - time
                time = self._latest + self._period
            if time > self._latest:
                limits.RECORDING_SECONDS.check(time, self._file.path)
                self._latest = time
                self._frames.append((time, frame))


class _View:
    """Turns stored pixels into what a player shows."""

    def __init__(self, frame: av.VideoFrame, pixel_width: float) -> None:
        self._pixel_width = pixel_width if 1 / _WIDEST_PIXEL <= pixel_width <= _WIDEST_PIXEL else 1.0
        # The angle alone would show a mirrored picture upside down.
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        self._flips = [code for code, sign in enumerate((b, c) if self._transposed else (d, a)) if sign < 0]

    def of(self, pixels: np.ndarray) -> Pixels:
        if self._pixel_width != 1:
            height, width = pixels.shape[:2]
            pixels = cv2.resize(pixels, (max(round(width * self._pixel_width), 1), height))
        if self._transposed:
            pixels = cv2.transpose(pixels)
        for axis in self._flips:
            pixels = cv2.flip(pixels, axis)
        return np.ascontiguousarray(pixels)


def grey_of(frame: av.VideoFrame) -> np.ndarray:
    """Brightness from 0 to 255. Most video holds it as a plane of its own, from 16 to 235."""
    name = frame.format.name
    if name not in _GREY_FIRST:
        return cv2.cvtColor(frame.to_ndarray(format="bgr24"), cv2.COLOR_BGR2GRAY)
    luma = plane_values(frame.planes[0], np.uint8).reshape(frame.height, -1)[:, : frame.width]
    if name.startswith("yuvj") or frame.color_range == _FULL_RANGE:
        return luma.copy()
    return cv2.addWeighted(luma, _TO_FULL_RANGE, luma, 0, -_BLACK * _TO_FULL_RANGE)  # faster than cv2.LUT
