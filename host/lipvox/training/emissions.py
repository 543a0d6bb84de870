"""What each state of one stream emits, in floating point, and how that is learnt from shares of frames."""

from typing import Protocol, Self

import numpy as np
from scipy import sparse

from lipvox.frontend.sliding import Floats
from lipvox.training.lattice import Indices, Shares


class Emissions(Protocol):
    def costs(self, features: np.ndarray, states: Indices) -> Floats:
        """[frames, states] negative log probabilities."""

    def refit(self, features: np.ndarray, shares: Shares) -> Self:
        """The maximisation step. `features` holds the frames of all takes."""


def weighted_means(features: np.ndarray, shares: Shares, states: int) -> tuple[Floats, Floats]:
    """Each state's mean feature vector and its weight in frames."""
    members = sparse.coo_array((shares.weight, (shares.state, shares.frame)), (states, len(features)))
    frames = np.bincount(shares.state, shares.weight, states).astype(np.float32)
    return members @ features / np.maximum(frames, 1e-9)[:, None], frames
