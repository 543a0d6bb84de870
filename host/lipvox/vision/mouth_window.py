"""From a face's landmarks to its mouth."""

import math

import numpy as np

from lipvox.media.chunks import Picture
from lipvox.vision.fading import FadingMean
from lipvox.vision.mediapipe import LANDMARKS, Landmarks
from lipvox.vision.mouth import PATCH_HEIGHT, PATCH_WIDTH, Mouth
from lipvox.vision.pose import Face, cut_affine
from lipvox.vision.tracker import MOUTH
from lipvox.vision.uncovered import LipCheck

# Numbers of the mesh's landmarks. The first two sets lie on the skull, so speech does not move them.
_ACROSS = [33, 116, 117, 118, 50], [263, 345, 346, 347, 280]
_DOWN = [151, 9, 108, 337], [2, 98, 327, 94]
_LIPS = [0, 13, 14, 17, 37, 267, 39, 269, 61, 291, 78, 308, 81, 311, 178, 402, 84, 314, 181, 405]
_NOSE = [2, 98, 327, 129, 358, 205, 425]
#: In face widths: how far apart the `_ACROSS` and `_DOWN` sets lie, and the lips and nose below the centre.
_SPAN, _DROP, _LIPS_BELOW, _NOSE_BELOW = 0.58, 0.45, 0.316, 0.145
_POSE_MEMORY = 0.2  # seconds: the landmarks tremble more than a head turns


def _mean_of(points: list[int]) -> np.ndarray:
    return np.bincount(points, minlength=LANDMARKS) / len(points)


#: From the landmarks to the face's two axes, and to the middle of the lips and of the nose.
_TO_AXES = np.array([_mean_of(to) - _mean_of(start) for start, to in (_ACROSS, _DOWN)]) / [[_SPAN], [_DROP]]
_TO_MIDDLES = np.array([_mean_of(_LIPS), _mean_of(_NOSE)])


class MouthWindow:
    """A window with the head's size, roll and foreshortening, so a turned mouth looks much as from ahead."""

    def __init__(self) -> None:
        self._axes, self._check = FadingMean(_POSE_MEMORY), LipCheck()

    def cut(self, picture: Picture, landmarks: Landmarks) -> Mouth | None:
        """None if the lips are covered, or outside the picture."""
        across, down = self._axes.add(picture.time, _TO_AXES @ landmarks).tolist()
        x_axis, y_axis = complex(*across[:2]), complex(*down[:2])
        lips, nose = (complex(x, y) for x, y, _ in (_TO_MIDDLES @ landmarks).tolist())
        height, width = picture.grey.shape
        if not (0 < lips.real < width and 0 < lips.imag < height):
            return None
        # Fixed to the nose, the window would show the jaw best; fixed to the lips, it would bear a turn best.
        centre = (lips + nose - (_LIPS_BELOW + _NOSE_BELOW) * y_axis) / 2
        patch = cut_affine(picture.grey, centre, x_axis, y_axis, MOUTH, PATCH_WIDTH, PATCH_HEIGHT)
        if not self._check.shows_lips(patch):  # the mesh draws lips on a mask too
            return None
        axis = x_axis * math.hypot(*across) / abs(x_axis)
        face = Face(centre + _LIPS_BELOW * (y_axis - 1j * axis), axis)
        # The axes' cross product, which is the way the face looks: beside the camera, and towards it.
        aside, ahead = abs(x_axis * down[2] - y_axis * across[2]), abs((x_axis.conjugate() * y_axis).imag)
        return Mouth(face.box, face.locate(MOUTH), patch, math.atan2(aside, ahead))
