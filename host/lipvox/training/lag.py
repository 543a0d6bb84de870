"""How much later than its sound a camera stamps its pictures."""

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
    pairs = [
        (example.power, example.lips) for example in examples if example.audible and example.lips is not None
    ]
    pairs = pairs[:: len(pairs) // _ENOUGH_TAKES + 1]
    if not pairs:
        return 0.0
    loudness = np.concatenate([_centred(_loudness(power)) for power, _ in pairs])
    explained = np.empty(len(_LAGS))
    for place, lag in enumerate(_LAGS.tolist()):
        shapes = np.concatenate([_centred(_advanced(lips, lag)) for _, lips in pairs])
        scatter, link = shapes.T @ shapes, shapes.T @ loudness
        ridge = (0.1 * np.trace(scatter) / len(scatter) + 1e-9) * np.eye(len(scatter))
        explained[place] = (link * np.linalg.solve(scatter + ridge, link)).sum()
    best = explained.argmax()
    clear = abs(_LAGS[best]) > _NATURAL and explained[best] > _LEAST_GAIN * explained[_LAGS == 0][0]
    return float(_LAGS[best]) / FRAME_RATE if clear else 0.0


def _advanced(frames: np.ndarray, lag: int) -> np.ndarray:
    return frames.take(np.arange(len(frames)) + lag, axis=0, mode="clip")


def _loudness(power: np.ndarray) -> np.ndarray:
    groups = grouped(power, 4)
    return np.log(groups + 1e-3 * groups.max())


def _centred(frames: np.ndarray) -> np.ndarray:
    return frames - frames.mean(axis=0)
