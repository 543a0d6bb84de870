"""Cameras: devices through OpenCV, and streams and files through FFmpeg."""

import os
import sys
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer

from lipvox import limits
from lipvox.media.capture import START_SECONDS, Capture
from lipvox.media.chunks import Picture
from lipvox.media.video_frames import View
from lipvox.urls import masked
from lipvox_hw.errors import LipvoxError

#: Enough for a mouth at arm's length. Larger pictures only cost time, and often come at a lower rate.
_WISHES = {cv2.CAP_PROP_FRAME_WIDTH: 640, cv2.CAP_PROP_FRAME_HEIGHT: 480, cv2.CAP_PROP_FPS: 30}
_OPTIONS = {"rtsp_flags": "prefer_tcp", "threads": "1", "max_pixels": str(2 * limits.PICTURE_PIXELS.most)}
_SILENT_SECONDS = 30.0  # after which a stream counts as lost
_HELD_PICTURES = 30
_RESTING_SECONDS = 0.05
_PROBED_CAMERAS = 8
#: OpenCV 4.13 moved it.
_set_log_level = getattr(cv2.utils, "logging", cv2).setLogLevel


class Camera(Capture):
    """`choice` is a number, a device, a stream's URL, or a video file, which plays over and over."""

    def __init__(self, choice: str) -> None:
        super().__init__("camera")
        self.resting = False  #: while set, the camera is closed
        #: Each has the `time.perf_counter` of its arrival. Those not taken in time are dropped.
        self.pictures: deque[Picture] = deque(maxlen=_HELD_PICTURES)
        self._choice, self._name = choice, f"the camera {masked(choice)}"

    def start(self, seconds: float = START_SECONDS) -> str | None:
        if sys.platform == "darwin" and self._choice.isdecimal():
            _open(self._choice).release()  # only from the main thread can OpenCV ask for permission
        return super().start(seconds)

    def _capture(self) -> None:
        if self.resting:
            self._stopping.wait(_RESTING_SECONDS)
            return
        is_device = self._choice.isdecimal() or self._choice.startswith("/dev/")
        with closing(self._from_device() if is_device else self._from_stream()) as pictures:
            for picture in pictures:
                limits.PICTURE_PIXELS.check(picture.grey.size, self._name)
                self.pictures.append(picture)
                self._delivered()
                if self.resting or self._stopping.is_set():
                    return

    def _from_device(self) -> Generator[Picture]:
        camera, filmed = _open(self._choice), False
        try:
            if not camera.isOpened():
                hint = " (macOS must allow it, under Privacy & Security)" * (sys.platform == "darwin")
                raise LipvoxError(f"cannot open {self._name}{hint}")
            for setting, value in _WISHES.items():
                camera.set(setting, value)
            while (bgr := camera.read()[1]) is not None:
                arrival, filmed = time.perf_counter(), True
                grey = np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), np.uint8)
                yield Picture(arrival, grey, partial(np.asarray, bgr))
        except cv2.error:
            raise LipvoxError(f"{self._name} gives pictures that cannot be read") from None
        finally:
            camera.release()
        hint = " (a Raspberry Pi's ribbon camera must be given as a stream's URL)"
        raise LipvoxError(f"{self._name} gives no pictures" + hint * (_is_v4l2(self._choice) and not filmed))

    def _from_stream(self) -> Generator[Picture]:
        """OpenCV could read it too, but would turn every frame into colour, which few need."""
        is_file = os.path.isfile(self._choice)  # noqa: PTH113 (Path.is_file raises on a long URL)
        try:
            container = av.open("file:" * is_file + self._choice, options=_OPTIONS, timeout=_SILENT_SECONDS)
        except av.FFmpegError:
            raise LipvoxError(f"cannot open {self._name}") from None
        opened, view = time.perf_counter(), None
        with container, suppress(av.FFmpegError, IndexError):  # PyAV ends so if a new stream turns up
            for stream in container.streams.video[:1]:
                for number, frame in enumerate(_frames(container, stream)):
                    if is_file:
                        due = opened + _seconds_into(container, frame, number)
                        self._stopping.wait(due - time.perf_counter())
                    view = view or View(stream, frame)
                    yield view.picture(time.perf_counter(), frame)
        if not (is_file and view):
            raise LipvoxError(f"{self._name} gives no pictures")


def _seconds_into(container: InputContainer, frame: av.VideoFrame, number: int) -> float:
    if frame.time is None:  # a bare H.264 file has no times
        return number / _WISHES[cv2.CAP_PROP_FPS]
    return frame.time - (container.start_time or 0) / av.time_base


def _frames(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    for packet in container.demux(stream):
        with suppress(av.FFmpegError):  # a network loses packets, and the next key frame mends that
            yield from stream.decode(packet)


def list_cameras() -> dict[int, str]:
    if sys.platform == "linux":  # the only system that names cameras without OpenCV switching each one on
        nodes = Path("/sys/class/video4linux").glob("video*")
        firsts = (node for node in nodes if (node / "index").read_text().strip() == "0")
        return {int(node.name.removeprefix("video")): (node / "name").read_text().strip() for node in firsts}
    return {number: "camera" for number in range(_PROBED_CAMERAS) if _open(str(number)).isOpened()}


def _is_v4l2(choice: str) -> bool:
    return sys.platform == "linux" and (choice.isdecimal() or choice.startswith(("/dev/video", "/dev/v4l/")))


def _open(choice: str) -> cv2.VideoCapture:
    # Left to choose, OpenCV gives /dev/video2 to FFmpeg, which ignores the size and rate that are asked for.
    back_end = cv2.CAP_V4L2 if _is_v4l2(choice) else cv2.CAP_ANY
    level = _set_log_level(0)  # or OpenCV would complain at every retry
    try:
        return (
            cv2.VideoCapture(int(choice), back_end)
            if choice.isdecimal()
            else cv2.VideoCapture(choice, back_end)
        )
    finally:
        _set_log_level(level)
