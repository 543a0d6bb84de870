"""A file's pictures: decoded only when they are wanted."""

import heapq
import math
from collections import deque

import av

from lipvox import limits
from lipvox.media.chunks import Picture
from lipvox.media.container import MediaFile
from lipvox.media.sound_track import RESTART
from lipvox.media.video_frames import View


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
        self._view: View | None = None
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
        self._view = self._view or View(self._stream, frame)
        return self._view.picture(time, frame)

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
