"""The default lip feature: how the mouth's low spatial frequencies move, once the light is levelled."""

from functools import cache, partial

import numpy as np

from lipvox.frontend.mouth_dct import AFTER, COEFFICIENTS, SPACING, movements, small_warps, zigzag_basis
from lipvox.frontend.registry import LipFeature
from lipvox.frontend.sliding import Context, Floats
from lipvox.media.chunks import Picture
from lipvox.vision.mouth import PATCH_HEIGHT, PATCH_WIDTH, Mouth

STACK = 6
_BLACK = 4  # grey levels added, so that a dark patch is not amplified into noise
_COLUMNS = np.arange(PATCH_WIDTH, dtype=np.float32)
_ACROSS = (_COLUMNS - _COLUMNS.mean()) / (PATCH_WIDTH / 2)
#: Smooths the columns' brightness enough that the corners of the mouth do not pass for shadow.
_SMOOTHING = np.exp(-0.5 * ((_COLUMNS[:, None] - _COLUMNS) / 3) ** 2)
_SMOOTHING /= _SMOOTHING.sum(axis=0)
#: A turned head shows the room at the patch's sides, so they count less.
_TAPER = np.exp(-(_ACROSS**2)) / 8

#: Standard deviations of a second sitting: pixels of shift; relative distortion, shading and contrast.
_SHIFT, _DISTORTION, _SHADING, _CONTRAST = 1.0, 0.05, 0.15, 0.15
#: A sitting's sensor noise is up to this much in each coefficient, and new every so many frames.
_NOISE, _FRAMES_A_PICTURE = 0.004, (3, 8)


def _measure(_: Picture, mouth: Mouth) -> Floats:
    """Light from one side changes the columns' brightness, and speech hardly does."""
    patch = mouth.patch.astype(np.float32) + _BLACK
    levelled = (patch / (patch.mean(axis=0) @ _SMOOTHING) - 1) * _TAPER
    return zigzag_basis(COEFFICIENTS + 1)[1:] @ levelled.ravel()


@cache
def _small_changes() -> Floats:
    """[changes, coefficients, coefficients]: what each term of a warp, or of uneven contrast, adds."""
    basis = zigzag_basis(COEFFICIENTS + 1)[1:]
    down, across = np.meshgrid(np.linspace(-1, 1, PATCH_HEIGHT), _ACROSS, indexing="ij")
    shadings = [basis * (_SHADING * field.ravel()) @ basis.T for field in (across, down, across**2 - 1 / 3)]
    return np.concatenate([small_warps(_SHIFT, _DISTORTION), shadings], dtype=np.float32)


def _varied(coefficients: Floats, rng: np.random.Generator) -> Floats:
    change = np.tensordot(rng.standard_normal(len(_small_changes()), np.float32), _small_changes(), 1)
    changed = coefficients @ change
    pictures, onward = np.divmod(np.arange(len(coefficients)) / rng.uniform(*_FRAMES_A_PICTURE), 1)
    grain = rng.standard_normal((int(pictures[-1]) + 2, COEFFICIENTS), np.float32) * rng.uniform(0, _NOISE)
    before, after = grain[pictures.astype(int)], grain[pictures.astype(int) + 1]
    noise = before + onward[:, None].astype(np.float32) * (after - before)
    return (coefficients + changed + changed @ change / 2) * np.float32(rng.lognormal(0, _CONTRAST)) + noise


LEVELLED_DCT = LipFeature(
    COEFFICIENTS,
    lambda _: _measure,
    Context((STACK - 1) * SPACING - AFTER, AFTER, partial(movements, STACK)),
    _varied,
)
