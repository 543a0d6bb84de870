"""A window that shows pictures.

It lives in a process of its own, which runs this file: OpenCV's window hangs in a process that imported
PyAV first, and aborts the process when there is no display.
"""

import os
import struct
import subprocess
import sys
from contextlib import suppress
from typing import Self

import numpy as np

from lipvox_hw.errors import LipvoxError

_SIZE = struct.Struct("<HH")
_READY = b"ready\n"
_CLOSING_KEYS = b"q\x1b"


def has_desktop() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


class Window:
    """A context manager. The user closes it with Q, Escape or its own button."""

    def __init__(self, title: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, title],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._process.stdin and self._process.stdout
        self._pipe = self._process.stdin
        with self._process.stdout as answers:
            if not any(line.endswith(_READY) for line in answers):
                self.close()
                raise LipvoxError("cannot open a window; run this on a desktop, or use --no-preview")

    def show(self, bgr: np.ndarray) -> bool:
        """False once the window has been closed."""
        try:
            self._pipe.write(_SIZE.pack(*bgr.shape[:2]))
            self._pipe.write(np.ascontiguousarray(bgr).data)
            self._pipe.flush()
        except OSError:
            return False
        return True

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._pipe.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _serve(title: str) -> None:
    import cv2

    cv2.namedWindow(title, cv2.WINDOW_AUTOSIZE | cv2.WINDOW_GUI_NORMAL)
    sys.stdout.buffer.write(_READY)
    sys.stdout.flush()
    while header := sys.stdin.buffer.read(_SIZE.size):
        height, width = _SIZE.unpack(header)
        pixels = np.frombuffer(sys.stdin.buffer.read(height * width * 3), np.uint8)
        cv2.imshow(title, pixels.reshape(height, width, 3))
        if cv2.waitKey(1) & 0xFF in _CLOSING_KEYS:
            return
        # On macOS the window has no close button, and is invisible when it is only minimised.
        if sys.platform != "darwin" and cv2.getWindowProperty(title, cv2.WND_PROP_VISIBLE) == 0:
            return


if __name__ == "__main__":
    _serve(sys.argv[1])
