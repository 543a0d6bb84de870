"""Where a face is, and how to cut upright pieces out of it."""

import cmath
import math
from dataclasses import dataclass

import cv2
import numpy as np

from lipvox.media.chunks import Pixels
from lipvox.vision.mouth import Box

MOST_OVERSAMPLING = 4
#: Pixels between samples: near enough to find a face by, for a fraction of the work.
COARSE = 2.5


@dataclass(frozen=True)
class Face:
    """A face's place in a picture. Points are complex numbers, x + iy with y downwards.

    Face coordinates put the eyes at (-0.18, -0.115) and (0.18, -0.115), and the mouth near (0, 0.3).
    Their unit, a face width, is about the side of the square that a Haar cascade draws round a face.
    """

    centre: complex  #: in pixels, from the picture's corner
    axis: complex  #: the face's x axis in pixels: its length is the face's size, its angle the roll

    @property
    def size(self) -> float:
        return abs(self.axis)

    @property
    def roll(self) -> float:
        """Radians, clockwise."""
        return cmath.phase(self.axis)

    @property
    def box(self) -> Box:
        return self.locate(Box(-0.5, -0.5, 1, 1))

    def locate(self, region: Box) -> Box:
        """The upright box in the picture with the centre and size of a region in face coordinates."""
        middle = complex(region.left + region.width / 2, region.top + region.height / 2)
        middle = self.centre + self.axis * middle
        width, height = region.width * self.size, region.height * self.size
        return Box(middle.real - width / 2, middle.imag - height / 2, width, height)

    def moved(self, shift: complex, stretch: complex = 0) -> Face:
        """This face shifted in its own coordinates, and scaled and turned by 1 + stretch."""
        return Face(self.centre + self.axis * shift, self.axis * (1 + stretch))

    def cut(self, pixels: Pixels, region: Box, width: int, height: int, spacing: float = 1) -> Pixels:
        """A region in face coordinates, upright, as `width` x `height` grey or colour pixels."""
        return cut_affine(pixels, self.centre, self.axis, self.axis * 1j, region, width, height, spacing)


def cut_affine(
    pixels: Pixels,
    origin: complex,
    x_axis: complex,
    y_axis: complex,
    region: Box,
    width: int,
    height: int,
    spacing: float = 1,
) -> Pixels:
    """A region in the coordinates that these axes span, as `width` x `height` pixels.

    Each averages samples that lie at most `spacing` pixels apart. At 1, the frame size leaves no trace.
    """
    over = min(math.ceil(region.width * abs(x_axis) / width / spacing), MOST_OVERSAMPLING)
    across = x_axis * region.width / (width * over)
    down = y_axis * region.height / (height * over)
    first = origin + (x_axis * region.left + y_axis * region.top) + (across + down - 1 - 1j) / 2
    fine = cv2.warpAffine(
        pixels,
        np.array([[across.real, down.real, first.real], [across.imag, down.imag, first.imag]]),
        (width * over, height * over),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
