"""Draws the talker. Lengths are in face widths from the centre of the face, as in `vision.pose.Face`."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipvox.media.chunks import Pixels
from lipvox.talker.phones import Articulation
from lipvox.talker.voices import Voice
from lipvox.vision.pose import Face

UNIT = 160  #: pixels of the portrait to a face width
SIDE = 2 * UNIT
WALL = (196, 188, 176)
LIP_LINE = 0.28
SUBPIXEL_BITS = 4


def draw_talker(voice: Voice, mouth: Articulation, face: Face, width: int, height: int) -> Pixels:
    """The talker in front of a wall, [height, width, 3]."""
    portrait = _still_parts(voice).copy()
    _draw_mouth(portrait, voice, mouth)
    axis = face.axis / UNIT
    if abs(axis) < 0.6:
        portrait = np.asarray(cv2.GaussianBlur(portrait, (0, 0), 0.4 / abs(axis)), np.uint8)
    corner = face.centre - (axis * UNIT + 0.5) * (1 + 1j)
    placing = np.array([[axis.real, -axis.imag, corner.real], [axis.imag, axis.real, corner.imag]])
    return np.asarray(cv2.warpAffine(portrait, placing, (width, height), borderMode=cv2.BORDER_REPLICATE))


def _fill(canvas: NDArray, x: NDArray, y: NDArray, colour: ArrayLike) -> None:
    points = np.rint((np.stack([x, y], axis=1) + 1) * (UNIT << SUBPIXEL_BITS)).astype(np.int32)
    cv2.fillPoly(canvas, [points], np.asarray(colour, float).tolist(), cv2.LINE_AA, SUBPIXEL_BITS)


def _oval(canvas: NDArray, x: float, y: float, across: float, down: float, colour: ArrayLike) -> None:
    angles = np.linspace(0, 2 * np.pi, 60)
    _fill(canvas, x + across * np.cos(angles), y + down * np.sin(angles), colour)


def _draw_mouth(canvas: Pixels, voice: Voice, mouth: Articulation) -> None:
    across = np.linspace(-1, 1, 25)
    arch = (1 - across**2) ** 0.7
    half_width = voice.mouth_width / 2 * (1 + 0.2 * mouth.spread)
    thickness = 1 - 0.22 * mouth.spread

    def band(half: float, top: NDArray, bottom: NDArray, colour: ArrayLike) -> None:
        _fill(canvas, np.r_[across, across[::-1]] * half, LIP_LINE + np.r_[top, bottom[::-1]], colour)

    top, bottom = -0.018 * mouth.gap * arch, 0.075 * mouth.gap * arch
    bow = 1 - 0.25 * np.exp(-((across / 0.15) ** 2))
    lower_edge = bottom + 0.04 * thickness * arch
    band(half_width * 0.7, bottom, lower_edge + 0.012 * arch, np.multiply(voice.skin, 0.86))
    band(half_width, top - 0.03 * thickness * arch * bow, 0 * arch, np.multiply(voice.lips, 0.88))
    band(half_width, 0 * arch, lower_edge, voice.lips)
    inner = half_width * (0.8 + 0.12 * mouth.spread)
    band(inner, top, bottom, (28, 24, 48))
    if mouth.tongue * mouth.gap > 0.05:
        floor = bottom.max() * (1 - (0.55 * across) ** 2) ** 0.7
        band(inner * 0.55, floor - bottom * 0.85 * min(mouth.tongue, 1), floor, (125, 115, 215))
    if mouth.teeth * mouth.gap > 0.04:
        edge = np.minimum(top + (0.008 + 0.018 * mouth.teeth) * arch**0.5, bottom)
        band(inner * 0.65, top, edge, (222, 230, 235))


@cache
def _still_parts(voice: Voice) -> Pixels:
    canvas = np.full((SIDE, SIDE, 3), WALL, np.uint8)
    _oval(canvas, 0, 1.08, 0.85, 0.46, voice.shirt)
    _oval(canvas, 0, -0.2, 0.45, 0.5, voice.hair)
    _oval(canvas, 0, 0.5, 0.23, 0.3, np.multiply(voice.skin, 0.75))
    for side in (-1, 1):
        _oval(canvas, side * 0.39, 0.0, 0.05, 0.11, np.multiply(voice.skin, 0.85))
    head = np.zeros((SIDE, SIDE), np.uint8)
    _oval(head, 0, 0.01, 0.385, 0.54, [255])
    cover = head[:, :, None] / 255
    canvas = (canvas * (1 - cover) + cover * (_shading()[:, :, None] * voice.skin).clip(0, 255)).astype(
        np.uint8
    )
    _oval(canvas, 0.04, -0.52, 0.33, 0.12, voice.hair)
    for side in (-1, 1):
        _draw_eye(canvas, voice, side)
        _oval(canvas, side * 0.042, 0.135, 0.024, 0.012, np.multiply(voice.skin, 0.4))
    return np.asarray(cv2.GaussianBlur(canvas, (0, 0), 0.7), np.uint8)


def _shading() -> NDArray[np.float64]:
    """The light on the skin, which is most of what a Haar cascade looks at."""
    y, x = np.abs(np.mgrid[:SIDE, :SIDE] / UNIT - [[[0]], [[1]]]) - [[[1]], [[0]]]

    def spot(at_x: float, at_y: float, across: float, down: float) -> NDArray[np.float64]:
        return np.exp(-(((x - at_x) / across) ** 2) - ((y - at_y) / down) ** 2)

    sockets, ridge, cheeks = (
        spot(0.16, -0.12, 0.11, 0.07),
        spot(0, 0, 0.035, 0.13),
        spot(0.2, 0.05, 0.1, 0.07),
    )
    under_nose, beside_nose = spot(0, 0.145, 0.085, 0.028), spot(0.085, 0.09, 0.025, 0.06)
    rounding = 1 - 0.22 * (x / 0.385) ** 4
    return rounding - 0.33 * sockets + 0.1 * ridge + 0.06 * cheeks - 0.25 * under_nose - 0.14 * beside_nose


def _draw_eye(canvas: Pixels, voice: Voice, side: int) -> None:
    x, y = side * 0.175, -0.11
    along = np.linspace(-1, 1, 15)
    brow = y - 0.075 - 0.022 * (1 - along**2)
    _fill(canvas, x + 0.095 * np.r_[along, -along], np.r_[brow, brow - 0.022 * (1.1 - along**2)], voice.hair)
    _oval(canvas, x, y - 0.005, 0.072, 0.031, np.multiply(voice.skin, 0.3))
    _oval(canvas, x, y + 0.002, 0.06, 0.021, np.add(voice.skin, (215, 200, 160)) / 2.1)
    _oval(canvas, x, y, 0.028, 0.027, (40, 48, 62))
    _oval(canvas, x, y, 0.012, 0.012, (12, 12, 12))
    if voice.glasses:
        centre = round((1 + x) * UNIT), round((1 + y) * UNIT)
        cv2.ellipse(canvas, centre, (UNIT // 8, UNIT // 12), 0, 0, 360, (50, 45, 45), 2, cv2.LINE_AA)
        cv2.line(canvas, (UNIT, centre[1] - 3), (UNIT + side * UNIT // 20, centre[1] - 2), (50, 45, 45), 2)
