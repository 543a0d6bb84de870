"""The lip feature of Makhlouf, Lazli and Bensaker (2013): the first zigzag terms of the mouth's DCT."""

import numpy as np

from lipvox.frontend.mouth_dct import zigzag_basis
from lipvox.frontend.registry import LipFeature
from lipvox.frontend.sliding import Floats
from lipvox.media.chunks import Picture
from lipvox.vision.mouth import Mouth

COEFFICIENTS = 100


def _measure(_: Picture, mouth: Mouth) -> Floats:
    return zigzag_basis(COEFFICIENTS) @ mouth.patch.ravel().astype(np.float32)


PLAIN_DCT = LipFeature(COEFFICIENTS, lambda _: _measure)
