"""Lip measurements, made whenever a picture comes, brought to one every 10 ms."""

from dataclasses import dataclass

import numpy as np

from lipvox.frontend.registry import LipFeature
from lipvox.frontend.sliding import FRAME_RATE, Floats


@dataclass(frozen=True, eq=False)
class LipSample:
    time: float  #: seconds from the start of the stream
    values: Floats


class LipTrack:
    """Gives each frame's measurements, followed by 1 if the mouth was seen and 0 if not."""

    def __init__(self, feature: LipFeature, lag: float, bridged: float) -> None:
        self._feature, self._lag, self._bridged = feature, lag, bridged
        self._times: list[float] = []
        self._values: list[Floats] = []
        self._done = 0

    def add(self, sample: LipSample) -> None:
        time = sample.time - self._lag
        if not self._times:  # a stream may open a little before its first picture
            self._times, self._values = [min(time - 1e-3, 0.0)], [sample.values]
        if time > self._times[-1]:
            self._times.append(time)
            self._values.append(sample.values)

    def drain(self, heard: int, *, last: bool = False) -> Floats:
        """The frames, among the `heard` so far, that no later picture can change."""
        latest = self._times[-1] if self._times else 0.0
        lost = heard / FRAME_RATE - self._lag - latest > self._bridged
        ready = heard if last or lost else min(heard, int(latest * FRAME_RATE + 0.5))
        moments = (np.arange(self._done, ready) + 0.5) / FRAME_RATE
        self._done += len(moments)
        if not self._times or not len(moments):
            return np.zeros((len(moments), self._feature.size + 1), np.float32)
        # Past the last picture its values are held, as if one more came with the latest sound.
        times = np.array([*self._times, max(heard / FRAME_RATE - self._lag, latest + 1e-3)])
        values = np.array([*self._values, self._values[-1]])
        before = np.searchsorted(times[1:-1], moments)
        gaps = times[before + 1] - times[before]
        seen = gaps <= self._bridged
        onward = ((moments - times[before]) / gaps * seen).astype(np.float32)[:, None]
        onward = np.minimum(onward, 1) if self._feature.continuous else onward > 0.5
        del self._times[: before[-1]], self._values[: before[-1]]
        between = values[before] + onward * (values[before + 1] - values[before])
        return np.column_stack([between, seen])
