"""Speech as one vector every 20 ms, from Whisper's encoder, and how templates are matched to it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lipvox.frontend.sliding import Floats
from lipvox.frontend.spectrum import HOP
from lipvox.frontend.whisper import layer_outputs
from lipvox.media.chunks import Samples


class Parts(NamedTuple):
    """An embedding's three parts. Each keeps what some pairs of takes share, in whatever room or noise."""

    phonetic: Floats  #: two people's takes of one word
    personal: Floats  #: one person's takes of one word
    speaker: Floats  #: one person's takes of any words


@dataclass(frozen=True, eq=False)
class Embedding:
    """A vector is its `Parts` side by side, each of unit length."""

    projection: np.ndarray  #: [the four layers' outputs, dimensions]
    offsets: np.ndarray  #: [positions, dimensions]: what a position gives whatever is said there
    centres: np.ndarray  #: [count, phonetic dimensions]: typical vectors of general speech
    splits: tuple[int, ...]  #: the dimensions at which the second and the third part begin
    steps: tuple[float, ...]  #: what it costs to move on by 0, 1, 2... positions for one of a template's
    frames: int  #: in a window, unless a command is longer

    def __call__(self, samples: Samples, frames: int = 0) -> Floats:
        """[positions, dimensions] for the window that ends with these samples."""
        length = max(frames + frames % 2, self.frames) * HOP
        window = np.pad(samples[-length:], (max(length - len(samples), 0), 0))
        vectors = np.hstack(layer_outputs(window)) @ self._projection
        vectors -= self.offsets.take(np.arange(len(vectors)), axis=0, mode="clip")
        return np.hstack(list(map(unit, self.parts(vectors))))

    def parts(self, vectors: Floats) -> Parts:
        return Parts(*np.split(vectors, self.splits, axis=-1))

    def generality(self, vectors: Floats) -> Floats:
        """Each phonetic vector's distance to general speech. A template that is no nearer says nothing."""
        return 1 - (vectors @ self._centres).max(axis=1)

    @cached_property
    def _projection(self) -> Floats:
        return self.projection.astype(np.float32)

    @cached_property
    def _centres(self) -> Floats:
        return self.centres.T.astype(np.float32)


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9))


def warped_costs(distances: Floats, steps: tuple[float, ...]) -> Floats:
    """Dynamic time warping with free ends, over [a template's vectors, ..., positions]: the least sums."""
    sums = distances.copy()
    for before, row in pairwise(sums):
        best = before + np.float32(steps[0])
        for step, cost in enumerate(steps[1:], start=1):
            np.minimum(best[..., step:], before[..., :-step] + np.float32(cost), out=best[..., step:])
        row += best
    return sums


def warped_path(sums: Floats, steps: tuple[float, ...]) -> np.ndarray:
    """The position of each of one template's vectors, from its `warped_costs`."""
    path = [int(sums[-1].argmin())]
    for row in sums[-2::-1].tolist():
        here = path[-1]
        path.append(
            here - min(range(min(len(steps), here + 1)), key=lambda step: row[here - step] + steps[step])
        )
    return np.array(path[::-1])


def matched(template: Floats, vectors: Floats, steps: tuple[float, ...]) -> np.ndarray:
    return warped_path(warped_costs(1 - template @ vectors.T, steps), steps)
