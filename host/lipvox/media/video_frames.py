"""From FFmpeg's frames to pictures: upright, with square pixels, and in colour only on demand."""

from functools import cache

import av
import cv2
import numpy as np

from lipvox.media.chunks import Picture, Pixels
from lipvox.media.mono import plane_values

#: The bytes from one pixel's brightness to the next, in formats whose first plane begins with it.
_LUMA_STEPS = {"yuyv422": 2} | dict.fromkeys(
    ["nv12", "nv21", *(f"yuv{j}{n}p" for j in ("", "j") for n in (411, 420, 422, 440, 444))], 1
)
_FULL_RANGE = 2  # AVCOL_RANGE_JPEG
_BLACK, _TO_FULL_RANGE = 16, 255 / 219
_WIDEST_PIXEL = 4


class View:
    """Turns stored pixels into what a player shows."""

    def __init__(self, stream: av.VideoStream, frame: av.VideoFrame) -> None:
        pixel_width = float(stream.sample_aspect_ratio or 1)
        self._pixel_width = pixel_width if 1 / _WIDEST_PIXEL <= pixel_width <= _WIDEST_PIXEL else 1.0
        # The angle alone would show a mirrored picture upside down.
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        self._flips = [code for code, sign in enumerate((b, c) if self._transposed else (d, a)) if sign < 0]

    def picture(self, time: float, frame: av.VideoFrame) -> Picture:
        return Picture(time, self._shown(grey_of(frame)), cache(lambda: self._shown(bgr_of(frame))))

    def _shown(self, pixels: np.ndarray) -> Pixels:
        if self._pixel_width != 1:
            height, width = pixels.shape[:2]
            pixels = cv2.resize(pixels, (max(round(width * self._pixel_width), 1), height))
        if self._transposed:
            pixels = cv2.transpose(pixels)
        for axis in self._flips:
            pixels = cv2.flip(pixels, axis)
        return np.ascontiguousarray(pixels)


def bgr_of(frame: av.VideoFrame) -> Pixels:
    return np.asarray(frame.to_ndarray(format="bgr24", threads=1), np.uint8)  # threads cost more to start


def grey_of(frame: av.VideoFrame) -> np.ndarray:
    """Brightness from 0 to 255. Most video holds it as a plane of its own, from 16 to 235."""
    name = frame.format.name
    if not (step := _LUMA_STEPS.get(name)):
        return cv2.cvtColor(bgr_of(frame), cv2.COLOR_BGR2GRAY)
    # A pixel's low byte is its brightness. Casting picks it several times faster than a slice would.
    stored = plane_values(frame.planes[0], f"<u{step}").reshape(frame.height, -1)
    luma = stored[:, : frame.width].astype(np.uint8, copy=False)
    if name.startswith("yuvj") or frame.color_range == _FULL_RANGE:
        return luma.copy()
    return cv2.addWeighted(luma, _TO_FULL_RANGE, luma, 0, -_BLACK * _TO_FULL_RANGE)  # faster than cv2.LUT
