"""Mixtures: several centres a state, fitted to frames or pooled from two trainings."""

import numpy as np

from lipvox.frontend.sliding import Floats
from lipvox.model.parts import States
from lipvox.training.kmeans import kmeans
from lipvox.training.lattice import Indices
from lipvox.training.lda import COST_OF_NAT
from lipvox_hw.contract.network import Centres, Tables
from lipvox_hw.contract.numbers import BYTE_MAX, STREAM_SYMBOLS, SYMBOLS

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
    places = np.arange(min(count * _MOST_FRAMES_A_CENTRE, int(frames.max())))
    present = (places < frames[:, None]).astype(np.float32)
    picks = (np.cumsum(frames) - frames)[:, None] + places % np.maximum(frames, 1)[:, None]
    members = points[by_state.take(picks, mode="clip")]
    means = present[:, None] @ members / np.maximum(present.sum(axis=1), 1)[:, None, None]
    means[frames == 0] = points.mean(axis=0)
    members -= means
    guess = 0.1 * members[:, np.arange(count) % len(places)]
    centres, weights = kmeans(members, present, guess, _ROUNDS if count > 1 else 1, _PRIOR_FRAMES)
    return centres + means, np.log(weights.max(axis=1, keepdims=True) / weights)


def blank_centres(states: int, centres: int) -> Centres:
    return Centres(np.zeros((states, centres, SYMBOLS), np.uint8), np.zeros((states, centres, 2), np.uint8))


def store_centres(into: Centres, stream: int, centres: Floats, nats: Floats) -> None:
    into.symbols[..., STREAM_SYMBOLS[stream]] = np.rint(centres)
    into.biases[..., stream] = np.minimum(np.rint(nats * COST_OF_NAT), BYTE_MAX)


def pooled_states(old: States, new: States, share: float) -> States:
    """One word as if it had been learnt from the takes of both, of which the new are this share."""

    def pooled(first: np.ndarray, second: np.ndarray) -> Floats:
        chances = (1 - share) * np.exp(first / -COST_OF_NAT) + share * np.exp(second / -COST_OF_NAT)
        return (-COST_OF_NAT * np.log(chances)).astype(np.float32)

    emissions: Centres | Tables
    if isinstance(old.emissions, Centres) and isinstance(new.emissions, Centres):
        emissions = _pooled_centres(old.emissions, new.emissions, share)
    else:
        tables = map(pooled, vars(old.emissions).values(), vars(new.emissions).values(), strict=True)
        emissions = Tables(*(np.rint(table).astype(np.uint8) for table in tables))
    return States(emissions, pooled(old.leaving, new.leaving), old.frames + share * (new.frames - old.frames))


def _pooled_centres(old: Centres, new: Centres, share: float) -> Centres:
    """A bias tells its centre's weight. The nearest centres of both are merged, by Ward's criterion."""
    states, count, _ = old.symbols.shape
    result, rows = blank_centres(states, count), np.arange(states)
    for stream, part in enumerate(STREAM_SYMBOLS):
        centres = np.hstack([old.symbols[..., part], new.symbols[..., part]]).astype(np.float32)
        odds = (np.exp(side.biases[..., stream] / -COST_OF_NAT) for side in (old, new))
        chances = [each / each.sum(axis=1, keepdims=True) for each in odds]
        weights = np.hstack([(1 - share) * chances[0], share * chances[1]])
        while (size := weights.shape[1]) > count:
            distances = ((centres[:, :, None] - centres[:, None]) ** 2).sum(axis=3)
            losses = distances / (1 / weights[:, :, None] + 1 / weights[:, None])
            losses[:, *np.tril_indices(size)] = np.inf
            kept, gone = np.divmod(losses.reshape(states, -1).argmin(axis=1), size)
            weights[rows, kept] += weights[rows, gone]
            pull = (weights[rows, gone] / weights[rows, kept])[:, None]
            centres[rows, kept] += pull * (centres[rows, gone] - centres[rows, kept])
            centres[rows, gone], weights[rows, gone] = centres[:, -1], weights[:, -1]
            centres, weights = centres[:, :-1], weights[:, :-1]
        store_centres(result, stream, centres, np.log(weights.max(axis=1, keepdims=True) / weights))
    return result
