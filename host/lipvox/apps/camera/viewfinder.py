"""Pan, tilt and zoom without motors: a moving part of the picture."""

import cv2
import numpy as np

from lipvox.apps.camera.moves import CameraMove
from lipvox.media.chunks import Pixels

#: It starts a little zoomed in, or there would be nowhere to pan to.
HOME_ZOOM, MOST_ZOOM = 1.5, 6.0

#: For each second: views to the right, views down, and doublings of the zoom.
_SPEEDS = {
    CameraMove.LEFT: (-0.2, 0, 0),
    CameraMove.RIGHT: (0.2, 0, 0),
    CameraMove.UP: (0, -0.2, 0),
    CameraMove.DOWN: (0, 0.2, 0),
    CameraMove.ZOOM_IN: (0, 0, 0.5),
    CameraMove.ZOOM_OUT: (0, 0, -0.5),
}


class Viewfinder:
    """A move lasts for `seconds` of the stream, or until the next."""

    def __init__(self, seconds: float) -> None:
        self.centre, self.zoom = np.full(2, 0.5), HOME_ZOOM  #: x and y are fractions of the picture
        self._seconds = seconds
        self._move, self._left, self._time = CameraMove.STOP, 0.0, 0.0

    def move(self, move: CameraMove) -> None:
        self._move, self._left = move, self._seconds
        if move is CameraMove.HOME:
            self.centre, self.zoom = np.full(2, 0.5), HOME_ZOOM

    def advance(self, time: float) -> None:
        passed = min(max(time - self._time, 0), self._left)
        self._time, self._left = max(time, self._time), self._left - passed
        *sideways, doublings = np.multiply(_SPEEDS.get(self._move, (0, 0, 0)), passed)
        self.zoom = float(np.clip(self.zoom * 2**doublings, 1, MOST_ZOOM))
        self.centre = np.clip(
            self.centre + np.divide(sideways, self.zoom), 0.5 / self.zoom, 1 - 0.5 / self.zoom
        )

    def view(self, bgr: Pixels) -> Pixels:
        """What is in view, at the picture's own size."""
        height, width = bgr.shape[:2]
        left, top = (0.5 - self.centre * self.zoom) * (width - 1, height - 1)
        matrix = np.array([[self.zoom, 0, left], [0, self.zoom, top]])
        return np.asarray(cv2.warpAffine(bgr, matrix, (width, height)), np.uint8)
