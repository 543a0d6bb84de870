"""The pieces in which files and devices deliver sound and pictures."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lipvox_hw.errors import LipvoxError

SAMPLE_RATE = 16_000

Samples = NDArray[np.float32]
Pixels = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Sound:
    """Mono samples at SAMPLE_RATE, full scale 1. A stream's sounds start at 0 and follow on without gaps."""

    time: float  #: seconds from the start of the stream to the first sample
    samples: Samples


@dataclass(frozen=True, eq=False)
class Picture:
    """One upright picture with square pixels. Colour is converted on demand: most uses need only grey."""

    time: float  #: seconds from the start of the stream
    grey: Pixels  #: [height, width]
    bgr: Callable[[], Pixels]  #: [height, width, 3]


Chunk = Sound | Picture


def checked_samples(samples: ArrayLike) -> Samples:
    """Sound that a program hands over."""
    mono = np.atleast_1d(np.squeeze(np.asarray(samples, np.float32)))
    if mono.ndim > 1 or not np.isfinite(mono).all():
        raise LipvoxError(f"samples of shape {np.shape(samples)} are not one channel of finite numbers")
    return mono
