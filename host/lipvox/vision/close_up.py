"""The mouth finder for video of a mouth alone, as from a headset's camera or a cropped corpus."""

import cv2
import numpy as np

from lipvox.media.chunks import Picture
from lipvox.vision.mouth import PATCH_HEIGHT, PATCH_WIDTH, Box, Mouth
from lipvox.vision.pose import Face
from lipvox.vision.tracker import MOUTH

_LEAST_CONTRAST = 2.0  # grey levels: less is a lens cap or a dark room


class CloseUp:
    """Takes the whole picture for the mouth, so the camera must stay where it was in training."""

    def find(self, picture: Picture) -> Mouth | None:
        patch = cv2.resize(picture.grey, (PATCH_WIDTH, PATCH_HEIGHT), interpolation=cv2.INTER_AREA)
        if patch.std() < _LEAST_CONTRAST:
            return None
        height, width = picture.grey.shape
        size = width / MOUTH.width
        face = Face(complex(width / 2, height / 2 - size * (MOUTH.top + MOUTH.height / 2)), size)
        return Mouth(face.box, Box(0, 0, width, height), np.asarray(patch, np.uint8))
