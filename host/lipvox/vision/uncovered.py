"""Whether a mouth's patch shows lips, rather than a hand or a mask."""

import cv2
import numpy as np

from lipvox.media.chunks import Pixels

# Parts of the patch, each left and right.
LIP_ROWS = slice(8, 16)
LIPS = slice(17, 24), slice(24, 31)
CHEEKS = slice(4, 9), slice(39, 44)

THICKEST_LINE = np.ones((7, 1), np.uint8)
LEAST_LINES = 0.026  #: as a fraction of the skin's brightness; mouths give 0.05 to 0.2
LINES_OVER_CHEEKS = 2.7
BENEFIT_OF_DOUBT = 0.8  #: for a mouth that was there a picture ago


class LipCheck:
    """For one face in one stream."""

    def __init__(self) -> None:
        self._shown = False

    def shows_lips(self, patch: Pixels) -> bool:
        needed = BENEFIT_OF_DOUBT if self._shown else 1
        self._shown = _sign_of_lips(patch) > needed
        return self._shown


def _sign_of_lips(patch: Pixels) -> float:
    """Above 1 for a mouth: lips and teeth make level lines that end before the cheeks.

    A palm has no such lines, and those of fingers or a pleated mask run right across.
    """
    smooth = cv2.blur(patch.astype(np.float32), (5, 1))
    lines = cv2.subtract(
        cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, THICKEST_LINE),
        cv2.morphologyEx(smooth, cv2.MORPH_OPEN, THICKEST_LINE),
    )
    brightness = cv2.mean(patch[: LIP_ROWS.stop])[0] + 4
    columns = (lines[LIP_ROWS].mean(axis=0) / brightness).tolist()
    on_lips = min(sum(columns[side]) / (side.stop - side.start) for side in LIPS)
    on_cheeks = min(min(columns[side]) for side in CHEEKS)
    return on_lips / max(LEAST_LINES, LINES_OVER_CHEEKS * (on_cheeks + 0.003))
