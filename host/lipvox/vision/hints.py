"""What a user can change about light, distance and angle, when they would spoil the lips."""

import math
from collections import Counter, deque

import numpy as np

from lipvox.vision.mouth import PATCH_WIDTH, Mouth

_NARROWEST = 0.75 * PATCH_WIDTH  # pixels across the mouth's window: with fewer, detail is lost
_WIDEST_TURN = math.radians(35)
_DARKEST, _BURNT, _BURNT_SHARE = 30, 250, 0.25  # grey levels, and a share of the patch
_MOST_SIDE_LIGHT = 3.0  # one cheek's brightness over the other's
_MEMORY = 1.0  # seconds


def hint(mouth: Mouth) -> str | None:
    """The worst fault of this picture, then a colon and its remedy."""
    darker, brighter = sorted(float(half.mean()) for half in np.hsplit(mouth.patch, 4)[::3])
    if mouth.patch.mean() < _DARKEST:
        return "too dark: light your face"
    if np.mean(mouth.patch >= _BURNT) > _BURNT_SHARE:
        return "too bright: dim the light"
    if mouth.box.width < _NARROWEST:
        return "too far: move closer"
    if mouth.turn > _WIDEST_TURN:
        return "turned away: face the camera"
    if brighter > _MOST_SIDE_LIGHT * darker:
        return "lit from one side: face the light"
    return None


class Hints:
    """The hint that most of the last second's mouths call for, so that a glance aside shows none."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, str | None]] = deque()

    def update(self, time: float, mouth: Mouth | None) -> str | None:
        if not self._recent or time != self._recent[-1][0]:
            self._recent.append((time, hint(mouth) if mouth else None))
        while not 0 <= time - self._recent[0][0] <= _MEMORY:
            self._recent.popleft()
        return Counter(text for _, text in self._recent).most_common(1)[0][0]
