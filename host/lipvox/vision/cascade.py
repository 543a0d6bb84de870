"""Looks for faces with the Viola-Jones cascade that OpenCV ships."""

import cmath
import threading
from pathlib import Path

import cv2
import cv2.data
import numpy as np

from lipvox.media.chunks import Pixels
from lipvox.vision.mouth import Box
from lipvox.vision.pose import Face

CASCADE = Path(cv2.data.haarcascades, "haarcascade_frontalface_alt2.xml")
WINDOW = 20  #: pixels: the smallest face that the cascade knows
SIZE_CHANGE = 1.4
SCALE_STEP = 1.1
VOTES = 1  #: few, because the caller checks each face against the sketch

_thread = threading.local()


def search_picture(grey: Pixels, smallest: float, largest: float, roll: float) -> list[Face]:
    """Faces from `smallest` to `largest` pixels wide, anywhere, with about this roll."""
    height, width = grey.shape
    least = Face(complex(width, height) / 2, cmath.rect(smallest, roll))
    return _search(grey, least, largest / smallest, width / smallest, height / smallest)


def search_around(grey: Pixels, face: Face, reach: float) -> list[Face]:
    """Faces of about this one's size and roll, within `reach` face widths of it."""
    side = (1 + 2 * reach) * SIZE_CHANGE
    return _search(grey, Face(face.centre, face.axis / SIZE_CHANGE), SIZE_CHANGE**2, side, side)


def _search(grey: Pixels, least: Face, growth: float, width: float, height: float) -> list[Face]:
    """Faces up to `growth` times the least, in a region about it that is measured in its widths."""
    # A cascade takes long to load and cannot serve two threads at once.
    if not hasattr(_thread, "cascade"):
        # On Windows, OpenCV cannot open a path with letters beyond ASCII, as in a user's name.
        stored = cv2.FileStorage(CASCADE.read_text("utf-8"), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        _thread.cascade = cv2.CascadeClassifier()
        _thread.cascade.read(stored.getFirstTopLevelNode())
    corner = -complex(width, height) / 2
    region = Box(corner.real, corner.imag, width, height)
    small = least.cut(grey, region, round(width * WINDOW), round(height * WINDOW))
    # The cascade skips windows of low contrast, so it would miss a dimly lit face.
    lifted = np.sqrt(small - small.min(), dtype=np.float32)
    boxes = _thread.cascade.detectMultiScale(
        cv2.convertScaleAbs(lifted, alpha=255 / max(float(lifted.max()), 1)),
        SCALE_STEP,
        VOTES,
        maxSize=(round(growth * WINDOW),) * 2,
    )
    return [
        least.moved(corner + complex(left + size / 2, top + size / 2) / WINDOW, float(size / WINDOW - 1))
        for left, top, size, _ in sorted(map(tuple, boxes))  # OpenCV's threads report in any order
    ]
