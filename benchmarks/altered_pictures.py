"""What a real room and a cheap camera do to the pictures of GRID's first speaker."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from lipvox.media.chunks import Picture, Pixels
from lipvox.vision.pose import Face

FACE_X, FACE_Y, FACE_WIDTH = 160, 170, 140  #: where he sits, in pixels

Pictures = Sequence[Picture]
Alteration = Callable[[Pictures], Pictures]


def picture(time: float, bgr: Pixels) -> Picture:
    return Picture(time, cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), lambda: bgr)


def each(change: Callable[[Pixels], Pixels]) -> Alteration:
    return lambda pictures: [picture(one.time, change(one.bgr())) for one in pictures]


def lit(darkest: float, brightest: float, degrees: float = 0) -> Alteration:
    """A gain that rises across the face, in a direction clockwise from left to right."""
    y, x = np.indices((288, 360))
    along = (x - FACE_X) * math.cos(math.radians(degrees)) + (y - FACE_Y) * math.sin(math.radians(degrees))
    gain = np.interp(along / FACE_WIDTH, [-0.5, 0.5], [darkest, brightest]).astype(np.float32)
    gains = cv2.merge([gain] * 3)
    return each(lambda bgr: cv2.multiply(bgr, gains, dtype=cv2.CV_8U))


def turned(degrees: float) -> Alteration:
    """The picture as a flat card, three face widths from the camera, turned about the face's upright."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    shift = np.array([[1, 0, FACE_X], [0, 1, FACE_Y], [0, 0, 1]])
    warp = shift @ [[cos, 0, 0], [0, 1, 0], [sin / (3 * FACE_WIDTH), 0, 1]] @ np.linalg.inv(shift)
    return each(lambda bgr: cv2.warpPerspective(bgr, warp, bgr.shape[1::-1], borderMode=cv2.BORDER_REPLICATE))


def webcam(rate: float, gain: float, blur: float, noise: float, quality: int) -> Alteration:
    """Fewer pictures, dimmer, blurred, with noise of so many grey levels, as JPEG."""
    rng = np.random.default_rng(0)
    grain = rng.normal(0, noise, (600, 360, 1)).repeat(3, axis=2).astype(np.float32)

    def spoilt(bgr: Pixels) -> Pixels:
        top = rng.integers(len(grain) - len(bgr))
        blurred = cv2.GaussianBlur(bgr, (0, 0), blur)
        noisy = cv2.addWeighted(blurred, gain, grain[top : top + len(bgr)], 1, 0, dtype=cv2.CV_8U)
        return cv2.imdecode(cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1)

    def slower(pictures: Pictures) -> Iterator[Picture]:
        times = np.array([one.time for one in pictures])
        for time in np.arange(times[0], times[-1] + 0.02, 1 / rate):
            yield replace(pictures[np.abs(times - time).argmin()], time=float(time))

    return lambda pictures: each(spoilt)(list(slower(pictures)))


def still(pictures: Pictures) -> Pictures:
    return [replace(pictures[len(pictures) // 2], time=one.time) for one in pictures]


def beside(pictures: Pictures, others: Pictures, scale: float) -> Pictures:
    """With another face on the left, `scale` times as large."""
    joined = []
    for one, other in zip(pictures, others, strict=False):
        own, large = one.bgr(), cv2.resize(other.bgr(), None, fx=scale, fy=scale)
        top, left = len(large) - len(own), (large.shape[1] - own.shape[1]) // 2
        joined.append(picture(one.time, np.hstack([large[top:, left : left + own.shape[1]], own])))
    return joined


def with_glasses(bgr: Pixels, eyes: complex, axis: complex) -> Pixels:
    """Thick dark frames, around the point between the eyes of a face with this axis."""
    drawn, size = bgr.copy(), abs(axis)
    for side in -1, 1:
        corners = [eyes + axis * complex(side * x, y) for x, y in ((0, -0.03), (0.05, -0.08), (0.34, -0.08))]
        corners += [eyes + axis * complex(side * x, y) for x, y in ((0.32, 0.1), (0.07, 0.1), (0.04, -0.04))]
        points = np.rint([[point.real, point.imag] for point in corners]).astype(np.int32)
        cv2.polylines(drawn, [points], False, (20, 20, 20), max(round(0.035 * size), 1), cv2.LINE_AA)
    return drawn


def covered(grey: Pixels, head: Face, cover: str) -> Pixels:
    rows, columns = np.indices(grey.shape)
    place = (columns + 1j * rows - head.centre) / head.axis
    x, y = place.real, place.imag
    skin = np.median(grey[(abs(x) < 0.25) & (abs(y) < 0.04)])
    hand = (x / 0.38) ** 2 + ((y - 0.36) / 0.2) ** 2 < 1
    where, shade = {
        "palm": (hand, skin),
        "fingers": (hand, skin * (0.6 + 0.45 * abs(np.sin(y * np.pi / 0.11)) ** 0.4)),
        "mask": ((abs(x) < 0.38) & (y > 0.08) & (y < 0.6), 215 - 25 * (y / 0.08 % 1)),
        "black bar": ((abs(x) < 0.24) & (abs(y - 0.32) < 0.13), 0),
    }[cover]
    return np.where(where, shade, grey).clip(0, 255).astype(np.uint8)
