"""Linear discriminant analysis: the directions in which states differ most, scaled to unit variance."""

from dataclasses import dataclass, replace

import numpy as np

from lipvox.frontend.coders import Projection, half_distances
from lipvox.frontend.sliding import Floats, dct_matrix
from lipvox.training.lattice import Indices, Shares
from lipvox_hw.contract.numbers import SYMBOL_MAX

#: One symbol step, in standard deviations within a state; and so what one nat costs on a board.
STEP = 0.6
COST_OF_NAT = 2 / STEP**2
_WIDEST_SPREAD = 2.8  # steps: wider symbols would often be clipped


@dataclass(frozen=True, eq=False)
class Lda:
    """One Gaussian a state, all with one covariance, in the best `dimensions` directions."""

    states: int
    dimensions: int
    shrinkage: float  #: how far the covariance is drawn towards a sphere
    directions: Floats | None = None  #: [features, dimensions]
    centres: Floats | None = None  #: [states, dimensions]

    def costs(self, features: np.ndarray, states: Indices) -> Floats:
        assert self.centres is not None
        return half_distances(features @ self.directions, self.centres[states])

    def refit(self, features: np.ndarray, shares: Shares) -> Lda:
        means, frames = shares.means(features, self.states)
        used = np.bincount(shares.frame, shares.weight, len(features)) > 0.5
        counted = features if used.all() else features[used]
        middle = frames @ means / frames.sum()
        spread = (means - middle).astype(np.float64)
        between = spread.T * frames @ spread / frames.sum()
        centred = counted - middle
        within = centred.T @ centred / len(counted) - between
        sphere = np.trace(within + 1e-3 * between) / len(within) + 1e-12
        rounding = 1e-7 * float(
            np.square(means).sum(axis=1).max()
        )  # or frames that never vary would break it
        within += max(self.shrinkage * sphere, rounding) * np.eye(len(within))
        whitening = np.linalg.inv(np.linalg.cholesky(within))
        axes = np.linalg.eigh(whitening @ between @ whitening.T).eigenvectors
        found = whitening.T @ axes[:, ::-1][:, : self.dimensions]
        directions = np.zeros((len(within), self.dimensions), np.float32)
        directions[:, : found.shape[1]] = found
        return replace(self, directions=directions, centres=means @ directions)

    def projection(self) -> Projection:
        """Onto symbols. A rotation keeps every distance, and spreads the range evenly over the symbols."""
        assert self.directions is not None and self.centres is not None
        rotation = dct_matrix(self.dimensions)
        centres = self.centres @ rotation
        step = max(STEP, float(np.sqrt(centres.var(axis=0).mean() + 1)) / _WIDEST_SPREAD)
        return Projection(self.directions @ rotation / step, SYMBOL_MAX / 2 - centres.mean(axis=0) / step)
