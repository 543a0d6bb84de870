"""What the window shows: the picture with the lip contour, the level against the noise, and words."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from lipvox.apps.preview.lettering import Colour, write
from lipvox.apps.preview.window import Window
from lipvox.media.chunks import Picture, Pixels
from lipvox.vision.hints import Hints
from lipvox.vision.lip_window import LipWindow
from lipvox.vision.mouth import Mouth
from lipvox_sim.golden_lips import read_lips

WIDTH, PICTURE_HEIGHT, PANEL_HEIGHT = 640, 480, 112
QUIETEST_DB = -80

BACKGROUND, TROUGH, FAINT, BRIGHT = (32, 28, 26), (66, 60, 56), (170, 165, 160), (250, 250, 250)
CONTOUR, LEVEL, NOISE = (120, 255, 120), (230, 180, 70), (60, 170, 255)

_FRAME_SECONDS = 0.035
_EDGE, _HINT_HEIGHT = 16, 34
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Scene:
    picture: Picture | None
    mouth: Mouth | None
    level_db: float
    noise_db: float
    note: str
    words: Sequence[str]  #: the first is the one that matters


def meter_share(decibels: float) -> float:
    return min(max(1 - decibels / QUIETEST_DB, 0), 1)


class Painter:
    def __init__(self) -> None:
        self._lips, self._hints = LipWindow(), Hints()

    def paint(self, scene: Scene, view: Callable[[Pixels], Pixels] | None = None) -> Pixels:
        """`view` reframes the picture once the contour is on it."""
        canvas = np.empty((PICTURE_HEIGHT + PANEL_HEIGHT, WIDTH, 3), np.uint8)
        _fill(canvas, BACKGROUND)
        if scene.picture:
            bgr = self._picture(scene.picture, scene.mouth)
            top, left = (PICTURE_HEIGHT - bgr.shape[0]) // 2, (WIDTH - bgr.shape[1]) // 2
            canvas[top : top + bgr.shape[0], left : left + bgr.shape[1]] = view(bgr) if view else bgr
            if hint := self._hints.update(scene.picture.time, scene.mouth):
                _fill(canvas[:_HINT_HEIGHT], BACKGROUND)
                write(canvas, hint, _EDGE, 6, 18, NOISE)
        else:
            write(canvas, "no picture", WIDTH // 2 - 50, PICTURE_HEIGHT // 2 - 10, 20, FAINT)
        _panel(canvas[PICTURE_HEIGHT:], scene)
        return canvas

    def _picture(self, picture: Picture, mouth: Mouth | None) -> Pixels:
        height, width = picture.grey.shape
        scale = min(WIDTH / width, PICTURE_HEIGHT / height)
        bgr = cv2.resize(picture.bgr(), (max(round(width * scale), 1), max(round(height * scale), 1)))
        if mouth:
            left, top, across, down = (round(side * scale) for side in mouth.box)
            cv2.rectangle(bgr, (left, top, across, down), BRIGHT)
            if contour := read_lips(*self._lips.cut(picture, mouth)).contour:
                points = self._lips.locate(contour)
                fixed = np.rint((points * scale - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
                cv2.polylines(bgr, [fixed], True, CONTOUR, 1, cv2.LINE_AA, _SUBPIXEL_BITS)
        return np.asarray(bgr, np.uint8)


def _panel(panel: Pixels, scene: Scene) -> None:
    meter = panel[12:26, _EDGE:-_EDGE]
    level, noise = (round(meter_share(db) * (meter.shape[1] - 3)) for db in (scene.level_db, scene.noise_db))
    _fill(meter, TROUGH)
    meter[:, :level] = LEVEL
    panel[8:30, _EDGE + noise : _EDGE + noise + 3] = NOISE
    write(panel, f"level {max(scene.level_db, QUIETEST_DB):.0f} dB", _EDGE, 34, 14, LEVEL)
    write(panel, f"noise {max(scene.noise_db, QUIETEST_DB):.0f} dB", _EDGE + 110, 34, 14, NOISE)
    write(panel, scene.note, _EDGE + 224, 34, 14, FAINT)
    left = _EDGE
    for place, word in enumerate(scene.words):
        size, colour = (18, FAINT) if place else (30, BRIGHT)
        left = write(panel, word, left, 92 - size, size, colour) + 24


def _fill(area: Pixels, colour: Colour) -> None:
    area[:1] = colour
    area[1:] = area[:1]  # whole rows copy many times faster than pixels


class Preview(Window):
    def __init__(self, title: str) -> None:
        super().__init__(title)
        self._painter, self._shown_at = Painter(), -math.inf
        write(np.zeros((1, 1, 3), np.uint8), "", 0, 0, 14, BRIGHT)  # finds the fonts before listening starts

    def update(self, time: float, scene: Scene, view: Callable[[Pixels], Pixels] | None = None) -> bool:
        """Show the scene, unless one was shown just before. False once the window has been closed."""
        if time - self._shown_at < _FRAME_SECONDS:
            return True
        self._shown_at = time
        return self.show(self._painter.paint(scene, view))
