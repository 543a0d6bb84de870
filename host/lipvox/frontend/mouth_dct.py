"""The lip feature `dct`: how the low spatial frequencies of the grey mouth move."""

from functools import cache, partial

import numpy as np

from lipvox.frontend.registry import LipFeature
from lipvox.frontend.sliding import Context, Floats, dct_matrix, stacked
from lipvox.media.chunks import Picture
from lipvox.vision.mouth import PATCH_HEIGHT, PATCH_WIDTH, Mouth

COEFFICIENTS = 60
STACK, SPACING = 5, 4
AFTER = 6

#: Standard deviations of a second sitting: pixels of shift, and relative scale, turn and shear.
_SHIFT, _DISTORTION = 1.0, 0.03
_LEAST_CONTRAST = 2.0  # grey levels: a blank patch is not amplified into noise


@cache
def zigzag_basis(count: int) -> Floats:
    """[count, pixels]: the patch's 2-D DCT in zigzag order, starting with its mean."""
    down, across = np.indices((PATCH_HEIGHT, PATCH_WIDTH)).reshape(2, -1)
    diagonal = down + across
    first = np.lexsort((np.where(diagonal % 2, down, across), diagonal))[:count]
    basis = dct_matrix(PATCH_HEIGHT)[down[first], :, None] * dct_matrix(PATCH_WIDTH)[across[first], None, :]
    return basis.reshape(count, -1)


def _measure(_: Picture, mouth: Mouth) -> Floats:
    coefficients = zigzag_basis(COEFFICIENTS + 1)[1:] @ mouth.patch.ravel().astype(np.float32)
    contrast = np.sqrt(coefficients @ coefficients + _LEAST_CONTRAST**2 * mouth.patch.size)
    return np.divide(coefficients, contrast, dtype=np.float32)


def movements(stack: int, coefficients: Floats) -> Floats:
    """Differences within a stack: they need no running mean, so a take is the same alone and in a stream."""
    steps = stacked(coefficients[SPACING:] - coefficients[:-SPACING], stack - 1, SPACING)
    return steps.reshape(len(steps), -1)


@cache
def small_warps(shift: float, distortion: float) -> Floats:
    """[6, coefficients, coefficients]: what each term of a small affine warp adds to the coefficients."""
    basis = zigzag_basis(COEFFICIENTS + 1)[1:]
    slopes = np.gradient(basis.reshape(-1, PATCH_HEIGHT, PATCH_WIDTH), axis=(1, 2))
    down, across = np.indices((PATCH_HEIGHT, PATCH_WIDTH), np.float32)
    fields = shift, distortion * (down - down.mean()), distortion * (across - across.mean())
    return np.stack([(slope * field).reshape(basis.shape) @ basis.T for slope in slopes for field in fields])


def _varied(coefficients: Floats, rng: np.random.Generator) -> Floats:
    motion = np.tensordot(rng.standard_normal(6, np.float32), small_warps(_SHIFT, _DISTORTION), 1)
    moved = coefficients @ motion
    return np.multiply(coefficients + moved + moved @ motion / 2, rng.lognormal(0, 0.1), dtype=np.float32)


STACKED_DCT = LipFeature(
    COEFFICIENTS,
    lambda _: _measure,
    Context((STACK - 1) * SPACING - AFTER, AFTER, partial(movements, STACK)),
    _varied,
)
