"""How well a mouth explains the loudness of a take, and so how late a camera stamps its pictures."""

from collections.abc import Sequence

import numpy as np

from lipvox.frontend.sliding import FRAME_RATE
from lipvox.frontend.spectrum import grouped
from lipvox.training.examples import Example

_LAGS = np.arange(-16, 31, 2)  # frames
_NATURAL = 3  # lips and sound are never exactly together, and the band takes up this much
_ENOUGH_TAKES = 120
_LEAST_GAIN = 1.1  # over no lag at all


def measured_lag(examples: Sequence[Example]) -> float:
    """The delay, in seconds, at which the shape of the mouth best explains the loudness of the sound."""
    both = _heard_and_seen(examples)
    if not both:
        return 0.0
    loudness = np.concatenate([_loudness(example) for example in both])
    explained = np.empty(len(_LAGS))
    for place, lag in enumerate(_LAGS.tolist()):
        shapes = np.concatenate([_shapes(example, lag) for example in both])
        explained[place] = (shapes.T @ loudness * _regression(shapes, loudness)).sum()
    best = explained.argmax()
    clear = abs(_LAGS[best]) > _NATURAL and explained[best] > _LEAST_GAIN * explained[_LAGS == 0][0]
    return float(_LAGS[best]) / FRAME_RATE if clear else 0.0


def explained_loudness(taught: Sequence[Example], tried: Sequence[Example], lag: float) -> list[float]:
    """For each of `tried`, the share of its loudness's variance that its mouth explains, as in `taught`."""
    both, frames = _heard_and_seen(taught), round(lag * FRAME_RATE)
    weights = _regression(
        np.concatenate([_shapes(example, frames) for example in both]),
        np.concatenate([_loudness(example) for example in both]),
    )
    return [
        1 - float((_loudness(example) - _shapes(example, frames) @ weights).var() / _loudness(example).var())
        for example in tried
    ]


def _heard_and_seen(examples: Sequence[Example]) -> list[Example]:
    both = [example for example in examples if example.audible and example.lips is not None]
    return both[:: len(both) // _ENOUGH_TAKES + 1]


def _regression(shapes: np.ndarray, loudness: np.ndarray) -> np.ndarray:
    scatter = shapes.T @ shapes
    ridge = (0.1 * np.trace(scatter) / len(scatter) + 1e-9) * np.eye(len(scatter))
    return np.linalg.solve(scatter + ridge, shapes.T @ loudness)


def _shapes(example: Example, lag: int) -> np.ndarray:
    assert example.lips is not None
    return _centred(example.lips.take(np.arange(len(example)) + lag, axis=0, mode="clip"))


def _loudness(example: Example) -> np.ndarray:
    groups = grouped(example.power, 4)
    return _centred(np.log(groups + 1e-3 * groups.max()))


def _centred(frames: np.ndarray) -> np.ndarray:
    return frames - frames.mean(axis=0)
