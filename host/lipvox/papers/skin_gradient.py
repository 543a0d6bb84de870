"""The mouth finder of Makhlouf, Lazli and Bensaker (2013): skin, then a face, then its strongest edges."""

import math
from dataclasses import replace

import cv2
import numpy as np

from lipvox.media.chunks import Picture, Pixels
from lipvox.papers.projection import CELLS, MEMORY, cut_cells, cut_mouth, find_peak
from lipvox.vision.faces import FaceTracker
from lipvox.vision.fading import FadingMean
from lipvox.vision.mouth import Box, Mouth

SKIN_ROWS = 72  #: skin is sought in a copy of about this height
#: Y, Cr and Cb. Wider than the usual box, for dark skin and yellow light.
SKIN_LOW, SKIN_HIGH = np.array([20, 131, 40], np.uint8), np.array([255, 190, 130], np.uint8)
SPECK = np.ones((3, 3), np.uint8)
MARGIN = 0.25  #: of a skin region's size: the cascade needs to see round the face

LOWER_FACE = Box(-0.25, 0.2, 0.5, 0.25)  #: between nostrils and chin, in face coordinates
LIPS_WIDTH, LIPS_HEIGHT = 0.25, 0.08
BOX_WIDTH = 0.5


class SkinGradientFinder:
    """A `MouthFinder`: light compensation, skin regions, Viola-Jones on them, projected Sobel gradient.

    It needs colour: a grey picture has no skin.
    """

    def __init__(self) -> None:
        self._faces = FaceTracker()
        self._gradient = FadingMean(MEMORY)

    def find(self, picture: Picture) -> Mouth | None:
        step = max(len(picture.grey) // SKIN_ROWS, 1)
        curve = _compensate(picture.grey[::step, ::step])
        grey = np.asarray(cv2.LUT(picture.grey, curve), np.uint8)
        on_skin = np.zeros_like(grey)
        for left, top, width, height in step * _find_skin(curve[picture.bgr()[::step, ::step]]):
            margin = round(MARGIN * max(width, height))
            rows = slice(max(top - margin, 0), top + height + margin)
            columns = slice(max(left - margin, 0), left + width + margin)
            on_skin[rows, columns] = grey[rows, columns]
        face = self._faces.find(replace(picture, grey=on_skin))
        if face is None:
            return None

        edges = np.abs(cv2.Sobel(cut_cells(grey, face, LOWER_FACE), cv2.CV_32F, 0, 1))
        gradient = self._gradient.add(picture.time, edges)
        level = find_peak(gradient.sum(axis=1), LOWER_FACE.top, LIPS_HEIGHT)
        profile = gradient[: round((level + LIPS_HEIGHT - LOWER_FACE.top) * CELLS)].sum(axis=0)
        return cut_mouth(
            grey, face, complex(find_peak(profile, LOWER_FACE.left, LIPS_WIDTH), level), BOX_WIDTH
        )


def _compensate(grey: Pixels) -> Pixels:
    """The gamma curve, as a table, that takes an under- or over-exposed picture's mean to mid-grey."""
    mean = min(max(float(grey.mean()) / 255, 0.03), 0.8)
    return (255 * np.linspace(0, 1, 256) ** math.log(0.5, mean) + 0.5).astype(np.uint8)


def _find_skin(bgr: Pixels) -> np.ndarray:
    """Left, top, width and height of each region of skin colour, less the specks."""
    skin = cv2.inRange(cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb), SKIN_LOW, SKIN_HIGH)
    _, _, regions, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(skin, cv2.MORPH_OPEN, SPECK))
    return regions[1:, : cv2.CC_STAT_AREA]
