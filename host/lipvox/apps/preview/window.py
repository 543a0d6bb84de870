"""A window that shows pictures of one size.

It lives in a process of its own, which runs this file. PyAV brings its own copies of the X libraries, which
can hang a window in the same process, and an X server that goes away ends the process that draws on it.
"""

import os
import struct
import subprocess
import sys
from contextlib import suppress
from typing import Self

import numpy as np

from lipvox_hw.errors import LipvoxError
from lipvox_hw.extras import require

_SIZE = struct.Struct("<HH")
_READY = b"ready\n"
_CLOSING_KEYS = ord("q"), ord("\x1b")
_UNSEEN_DRIVERS = "offscreen", "dummy"  # what SDL falls back on where there is no display


def has_desktop() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


class Window:
    """A context manager. The user closes it with Q, Escape or its own button."""

    def __init__(self, title: str) -> None:
        require("window", "the preview", "use --no-preview")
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
    import pygame

    pygame.display.init()
    if pygame.display.get_driver() in _UNSEEN_DRIVERS:
        return
    pygame.display.set_caption(title)
    sys.stdout.buffer.write(_READY)
    sys.stdout.flush()
    screen = None
    while header := sys.stdin.buffer.read(_SIZE.size):
        height, width = _SIZE.unpack(header)
        picture = pygame.image.frombuffer(sys.stdin.buffer.read(height * width * 3), (width, height), "BGR")
        screen = screen or pygame.display.set_mode((width, height))
        screen.blit(picture, (0, 0))
        pygame.display.flip()
        for event in pygame.event.get():
            if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key in _CLOSING_KEYS):
                return


if __name__ == "__main__":
    _serve(sys.argv[1])
