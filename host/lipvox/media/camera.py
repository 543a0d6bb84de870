"""Cameras, through OpenCV."""

import os
import sys
import time
from collections import deque
from pathlib import Path

import cv2

from lipvox import limits
from lipvox.media.capture import START_SECONDS, Capture
from lipvox.media.chunks import Pixels
from lipvox.urls import masked
from lipvox_hw.errors import LipvoxError

#: Enough for a mouth at arm's length. Larger pictures only cost time, and often come at a lower rate.
_WISHES = {cv2.CAP_PROP_FRAME_WIDTH: 640, cv2.CAP_PROP_FRAME_HEIGHT: 480, cv2.CAP_PROP_FPS: 30}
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
        #: BGR pictures, each after the moment of its arrival. Those not taken in time are dropped.
        self.pictures: deque[tuple[float, Pixels]] = deque(maxlen=_HELD_PICTURES)
        self._choice, self._name = choice, f"the camera {masked(choice)}"

    def start(self, seconds: float = START_SECONDS) -> str | None:
        if sys.platform == "darwin" and self._choice.isdecimal():
            _open(self._choice).release()  # only from the main thread can OpenCV ask for permission
        return super().start(seconds)

    def _capture(self) -> None:
        if self.resting:
            self._stopping.wait(_RESTING_SECONDS)
            return
        camera = _open(self._choice)
        try:
            if not camera.isOpened():
                hint = " (macOS must allow it, under Privacy & Security)" * (sys.platform == "darwin")
                raise LipvoxError(f"cannot open {self._name}{hint}")
            self._film(camera)
        except cv2.error:
            raise LipvoxError(f"{self._name} gives pictures that cannot be read") from None
        finally:
            camera.release()

    def _film(self, camera: cv2.VideoCapture) -> None:
        is_file = os.path.isfile(self._choice)  # noqa: PTH113 (Path.is_file raises on a long URL)
        if not is_file:
            for setting, value in _WISHES.items():
                camera.set(setting, value)
        opened, filmed = time.perf_counter(), False
        while not (self.resting or self._stopping.is_set()):
            succeeded, bgr = camera.read()
            if not succeeded:
                if is_file and filmed:
                    return
                hint = " (a Raspberry Pi's ribbon camera must be given as a stream's URL)"
                raise LipvoxError(
                    f"{self._name} gives no pictures" + hint * (_is_v4l2(self._choice) and not filmed)
                )
            limits.PICTURE_PIXELS.check(bgr.shape[0] * bgr.shape[1], self._name)
            if is_file:
                self._stopping.wait(opened + camera.get(cv2.CAP_PROP_POS_MSEC) / 1000 - time.perf_counter())
            self.pictures.append((time.perf_counter(), bgr.astype("uint8", copy=False)))
            filmed = True
            self._delivered()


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
    level = _set_log_level(0)  # or OpenCV would complain at every retry, and quote the password
    try:
        return (
            cv2.VideoCapture(int(choice), back_end)
            if choice.isdecimal()
            else cv2.VideoCapture(choice, back_end)
        )
    finally:
        _set_log_level(level)
