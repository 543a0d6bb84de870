"""Registers a face by fitting a sketch of brows, eyes and nose to it.

The sketch is the same for everybody and ends above the lips. So the fitted place depends on the picture
alone: not on when tracking began, nor on what the mouth is doing.
"""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lipvox.media.chunks import Pixels
from lipvox.vision.mouth import Box
from lipvox.vision.pose import Face

STEP = 0.025  #: face widths between the sketch's pixels
COLUMNS, ROWS = 28, 21
REGION = Box(-COLUMNS * STEP / 2, -0.3, COLUMNS * STEP, ROWS * STEP)
EDGE = 0.06  #: the sketch's weight fades over this distance

#: Soft spots, mirrored left and right: x, y, half width, half height, brightness.
SPOTS = (
    (0.18, -0.14, 0.10, 0.072, -1.0),  # eye socket
    (0.18, -0.115, 0.067, 0.035, -0.55),  # eye
    (0.18, -0.2, 0.10, 0.035, -0.55),  # brow
    (0.04, 0.14, 0.058, 0.04, -1.05),  # nostril
    (0.0, 0.0, 0.048, 0.14, 0.7),  # ridge of the nose
)

MOST_STEPS = 8
LONGEST_STEP = 0.06
SETTLED = 0.008  #: a Newton step this short leaves an error far below a pixel
DAMPING = 0.1


class SketchFit(NamedTuple):
    face: Face
    likeness: float  #: correlation with the sketch: faces give 0.55 to 0.9
    contrast: float  #: grey levels, root mean square


def fit_sketch(grey: Pixels, face: Face) -> SketchFit:
    """The place near `face` that is most like the sketch."""
    probes, shading, weights = _probes()
    for _ in range(MOST_STEPS):
        seen = face.cut(grey, REGION, COLUMNS, ROWS).ravel() * weights
        seen -= shading @ (seen @ shading)
        readings = probes @ seen
        strength = float(readings[0])
        if strength < 1:
            return SketchFit(face, 0.0, 0.0)
        readings /= strength
        x, y, grow, turn = _newton_step(readings[1:5], readings[5:].reshape(4, 4))
        length = math.hypot(x, y, 0.3 * grow, 0.3 * turn)  # about how far the mouth moves
        share = LONGEST_STEP / max(length, LONGEST_STEP)
        face = face.moved(share * complex(x, y), share * complex(grow, turn))
        if length < SETTLED:
            break
    energy = math.sqrt(seen @ seen)
    return SketchFit(face, strength / energy, energy / math.sqrt(weights @ weights))


def _newton_step(offset: NDArray, slope: NDArray) -> list[float]:
    """Far from the answer the slope misleads, and the plain offset is the better step."""
    if min(slope.diagonal()) > 2 * DAMPING and cv2.determinant(slope) > DAMPING**2:
        offset = cv2.solve(slope, offset)[1].ravel()
    return (-offset).tolist()


@cache
def _probes() -> tuple[NDArray, NDArray, NDArray]:
    """What one step needs, since all of it is linear in the pixels.

    The probes' rows measure how much of the sketch is there (1), its offset in x, y, scale and roll (4),
    and how those offsets change as the face is moved (16). `shading` spans the smooth light that is ignored.
    """
    y, x = (np.mgrid[:ROWS, :COLUMNS] + 0.5) * STEP + [[[REGION.top]], [[REGION.left]]]
    to_edge = np.minimum(REGION.width / 2 - abs(x), REGION.height / 2 - abs(y - y.mean()))
    weights = np.minimum(to_edge / EDGE, 1).ravel()
    sketch = sum(
        brightness * np.exp(-(((abs(x) - at_x) / across) ** 2) - ((y - at_y) / down) ** 2)
        for at_x, at_y, across, down, brightness in SPOTS
    )

    def motions(image: NDArray) -> NDArray:
        down, across = np.gradient(image.reshape(x.shape), STEP)
        return np.stack([across, down, across * x + down * y, down * x - across * y]).reshape(4, -1)

    shading = np.linalg.qr((np.stack([x**0, x, y, x**2]).reshape(4, -1) * weights).T)[0]
    basis = np.vstack([np.ravel(sketch), motions(np.asarray(sketch))]) * weights
    basis -= basis @ shading @ shading.T
    basis /= np.linalg.norm(basis[0])
    offsets = np.linalg.pinv(basis.T)[1:]
    # Moving the picture under a probe is moving the probe the other way.
    slopes = [-motions(probe * weights) / weights - np.outer((0, 0, 2, 0), probe) for probe in offsets]
    damping = DAMPING * np.outer(np.eye(4), basis[0])
    return np.vstack([basis[0], offsets, np.vstack(slopes) + damping]), shading, weights
