"""Gaussian-mixture emissions in which every component has its own variances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lipvox.frontend.sliding import Floats
from lipvox.training.kmeans import cluster_means
from lipvox.training.lattice import Indices, Shares

#: Of the variance over all states. Ten takes would otherwise give some components none.
LEAST_VARIANCE = 0.3
_PRIOR_FRAMES = 0.01  # a component without frames becomes the Gaussian of all frames


@dataclass(frozen=True, eq=False)
class Mixtures:
    weights: Floats  #: [states, components]
    means: Floats  #: [states, components, features]
    variances: Floats

    @staticmethod
    def seeded(
        features: Floats, states: Indices, pool: int, components: int, rng: np.random.Generator
    ) -> Mixtures:
        """By k-means on each state's frames."""
        members = (features[states == state] for state in range(pool))
        means = np.stack([cluster_means(own if len(own) else features, components, rng) for own in members])
        return Mixtures(
            np.full(means.shape[:2], 1 / components, np.float32),
            means,
            np.broadcast_to(_least_variances(features), means.shape),
        )

    def costs(self, features: np.ndarray, states: Indices) -> Floats:
        logs = np.tensordot(_moments(features), self._terms[states], (1, 2))
        return -np.logaddexp.reduce(logs, axis=2)

    def refit(self, features: np.ndarray, shares: Shares) -> Mixtures:
        pool, components, size = self.means.shape
        moments = _moments(features)
        logs = np.einsum("nf,ncf->nc", moments[shares.frame], self._terms[shares.state])
        parts = np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
        split = Shares(
            shares.frame.repeat(components),
            (shares.state[:, None] * components + np.arange(components)).ravel(),
            (shares.weight[:, None] * parts).ravel(),
        )
        own, frames = split.means(moments, pool * components)
        usual = np.average(moments[shares.frame], axis=0, weights=shares.weight)
        own += (usual - own) * (_PRIOR_FRAMES / (frames + _PRIOR_FRAMES))[:, None]
        means, squares = own[:, :size], own[:, size:-1]
        weights = frames.reshape(pool, components) + _PRIOR_FRAMES
        return Mixtures(
            weights / weights.sum(axis=1, keepdims=True),
            means.reshape(self.means.shape),
            np.maximum(squares - means**2, _least_variances(features)).reshape(self.means.shape),
        )

    @cached_property
    def _terms(self) -> np.ndarray:
        """What each of a frame's `_moments` adds to each component's weighted log density."""
        means, precisions = self.means.astype(np.float64), 1 / self.variances
        constant = np.log(self.weights) - (means**2 * precisions + np.log(2 * np.pi / precisions)).sum(2) / 2
        return np.dstack([means * precisions, -precisions / 2, constant])


def _moments(features: np.ndarray) -> np.ndarray:
    return np.column_stack([features, features**2, np.ones(len(features))])


def _least_variances(features: np.ndarray) -> np.ndarray:
    return LEAST_VARIANCE * features.var(axis=0) + np.float32(1e-6)
