"""How far a head has moved since one picture, by optical flow. It costs a tenth of fitting the mesh."""

import cv2
import numpy as np

from lipvox.media.chunks import Pixels
from lipvox.vision.mouth import Box
from lipvox.vision.pose import COARSE, Face

#: The eyes, nose and cheeks, in a view for the mesh. Speech does not move them.
_REGION, _SIDE = Box(-0.2, -0.27, 0.4, 0.4), 48
_MIDDLE, _COMPARED = np.array([[_SIDE / 2, _SIDE / 2]], np.float32), (37, 27)
#: Beyond these, in the region's pixels and as a share of its contrast, the head did more than slide.
_FURTHEST, _MOST_ERROR = 3.0, 0.4


class HeadShift:
    def __init__(self, grey: Pixels, view: Face) -> None:
        self._view, self._first = view, view.cut(grey, _REGION, _SIDE, _SIDE, COARSE)
        self._most_error = _MOST_ERROR * self._first.std()

    def to(self, grey: Pixels) -> complex | None:
        """In the picture's pixels. None if the head moved fast, turned or was covered."""
        now = self._view.cut(grey, _REGION, _SIDE, _SIDE, COARSE)
        moved, found, error = cv2.calcOpticalFlowPyrLK(
            self._first, now, _MIDDLE, _MIDDLE.copy(), winSize=_COMPARED, maxLevel=0
        )
        shift = complex(*(moved - _MIDDLE)[0])
        if not found.item() or abs(shift) > _FURTHEST or error.item() > self._most_error:
            return None
        return shift * self._view.axis * _REGION.width / _SIDE
