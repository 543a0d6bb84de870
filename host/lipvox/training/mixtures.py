"""Several centres a state, by k-means for all states at once."""

import numpy as np

from lipvox.frontend.sliding import Floats
from lipvox.training.lattice import Indices

_ROUNDS = 8
_MOST_FRAMES_A_CENTRE = 100
_PRIOR_FRAMES = 4  # at the state's mean: steadies a centre with few frames


def fitted_centres(
    points: Floats, states: Indices, pool: int, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """[pool, count, dimensions] centres, and the [pool, count] nats that choosing each one costs."""
    frames = np.bincount(states, minlength=pool)
    shuffled = rng.permutation(len(states))
    by_state = shuffled[np.argsort(states[shuffled], kind="stable")]
    places = np.arange(min(count * _MOST_FRAMES_A_CENTRE, frames.max()))
    present = (places < frames[:, None]).astype(np.float32)
    picks = (np.cumsum(frames) - frames)[:, None] + places % np.maximum(frames, 1)[:, None]
    members = points[by_state.take(picks, mode="clip")]
    means = present[:, None] @ members / np.maximum(present.sum(axis=1), 1)[:, None, None]
    means[frames == 0] = points.mean(axis=0)
    members -= means
    centres = 0.1 * members[:, np.arange(count) % len(places)]
    for _ in range(_ROUNDS if count > 1 else 1):
        nearness = centres @ members.swapaxes(1, 2) - 0.5 * (centres**2).sum(axis=2, keepdims=True)
        chosen = (nearness == nearness.max(axis=1, keepdims=True)) * present[:, None]
        weights = chosen.sum(axis=2) + _PRIOR_FRAMES
        centres = chosen @ members / weights[..., None]
    return centres + means, np.log(weights.max(axis=1, keepdims=True) / weights)
