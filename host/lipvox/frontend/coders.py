"""From feature vectors to the symbols that cross the link."""

from dataclasses import dataclass

import numpy as np

from lipvox.frontend.sliding import Floats
from lipvox_hw.contract.network import Bytes
from lipvox_hw.contract.numbers import SYMBOL_MAX


@dataclass(frozen=True, eq=False)
class Projection:
    """An affine map onto 4-bit symbols, for models that score by distance."""

    matrix: Floats  #: [features, symbols]
    offset: Floats  #: [symbols]

    def unrounded(self, features: Floats) -> Floats:
        return np.clip(features @ self.matrix + self.offset, 0, SYMBOL_MAX)

    def __call__(self, features: Floats) -> Bytes:
        return np.rint(self.unrounded(features)).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Codebook:
    """The number of the nearest entry, for models that score by table."""

    entries: Floats  #: [size, features]

    def __call__(self, features: Floats) -> Bytes:
        return half_distances(features, self.entries).argmin(axis=1).astype(np.uint8)[:, None]


Coder = Projection | Codebook


def half_distances(features: Floats, centres: Floats) -> Floats:
    """[frames, centres]: half the squared distance, which is a unit Gaussian's cost but for a constant."""
    costs = features @ -centres.T
    costs += 0.5 * np.einsum("ij,ij->i", centres, centres)
    costs += 0.5 * np.einsum("ij,ij->i", features, features)[:, None]
    return costs
