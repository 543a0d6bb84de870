"""Steps that look a fixed way back and ahead, and give the same result however the input is cut up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FRAME_RATE = 100

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Context:
    """A function from ``before + n + after`` frames to n. Beyond a stream's ends, its end frames repeat."""

    before: int
    after: int
    function: Callable[[Floats], np.ndarray]

    def __call__(self, frames: Floats) -> np.ndarray:
        """The result for a whole stream of at least one frame."""
        return self.function(self.padded(frames))

    def padded(self, frames: np.ndarray) -> np.ndarray:
        return frames.take(np.arange(-self.before, len(frames) + self.after), 0, mode="clip")

    def then(self, step: Callable[[Floats], np.ndarray]) -> Context:
        return Context(self.before, self.after, lambda frames: step(self.function(frames)))


class Sliding:
    """A `Context` applied to a stream as it arrives."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._held: Floats | None = None

    def push(self, frames: Floats, *, last: bool = False) -> np.ndarray | None:
        """Results for the frames whose context is now complete, if there are any."""
        before, after = self._context.before, self._context.after
        if self._held is None:
            if not len(frames):
                return None
            self._held = frames[:1].repeat(before, axis=0)
        held = np.concatenate([self._held, frames])
        if last:
            held = np.concatenate([held, held[-1:].repeat(after, axis=0)])
        ready = max(len(held) - before - after, 0)
        self._held = held[ready:]
        return self._context.function(held) if ready else None


def running(extreme: np.ufunc, values: np.ndarray, width: int) -> np.ndarray:
    """The maximum or minimum of every `width` consecutive frames, in log2(width) passes."""
    covered = 1
    while covered < width:
        step = min(covered, width - covered)
        values = extreme(values[:-step], values[step:])
        covered += step
    return values


def stacked(frames: Floats, count: int, spacing: int) -> Floats:
    """[n, count, ...]: for every position, `count` frames that lie `spacing` apart."""
    positions = np.arange(len(frames) - (count - 1) * spacing)
    return frames[positions[:, None] + np.arange(count) * spacing]


def moving_mean(frames: Floats, width: int) -> Floats:
    """The mean of every `width` consecutive frames. Running sums would lose quiet frames after loud ones."""
    frames = np.ascontiguousarray(frames)
    # Whole shifted copies add up many times faster than short windows do.
    shape = width, len(frames) + 1 - width, *frames.shape[1:]
    shifted = np.ndarray(shape, frames.dtype, frames, strides=(frames.strides[0], *frames.strides))
    return np.add.reduce(shifted) / np.float32(width)


def dct_matrix(size: int) -> Floats:
    """The orthonormal DCT-II, one basis function a row. Importing SciPy for it would triple start-up time."""
    basis = np.cos(np.pi / size * np.outer(np.arange(size), np.arange(size) + 0.5))
    return (basis / np.linalg.norm(basis, axis=1, keepdims=True)).astype(np.float32)
