"""Cutting utterances out of a stream by their loudness. It serves recording, which is done in quiet."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lipvox.frontend.noise_floor import Levels
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.frontend.spectrum import HOP, MelBands, Spectrometer, decibels
from lipvox.media.chunks import Picture, Samples

LONGEST_SECONDS = 6

_SPEECH_BAND = MelBands(count=8, low_hz=150)
#: In frames: the quiet that is kept on each side, the quiet that ends an utterance, and the least speech.
_MARGIN, _PAUSE, _SHORTEST = 30, 45, 10
_NOISE_FRAMES = 300
_QUIETEST_NOISE_DB = -85.0
#: Speech peaks at least this far above the noise, and lasts while it is above the other two.
_PEAK_OVER_NOISE_DB, _EDGE_OVER_NOISE_DB, _EDGE_UNDER_PEAK_DB = 14, 7, 30


@dataclass(frozen=True, eq=False)
class Utterance:
    start: float  #: seconds from the start of the stream
    samples: Samples
    pictures: list[tuple[Picture, bool]]  #: each with whether it shows a mouth
    peak_db: float
    endless: bool  #: it is part of a sound with no pause in sight


class Segmenter:
    def __init__(self) -> None:
        self.level_db = self.noise_db = _QUIETEST_NOISE_DB
        self.speaking = False
        self._spectrometer, self._tracker = Spectrometer(_SPEECH_BAND), Levels()
        self._first = 0  # the frame at which everything held starts
        self._fresh = 0  # the first held frame that belongs to no earlier utterance
        self._overrun_until = 0  # what starts before this frame is the rest of an endless utterance
        self._samples = self._levels = np.zeros(0, np.float32)
        self._pictures: deque[tuple[Picture, bool]] = deque()

    def see(self, picture: Picture, shows_mouth: bool) -> None:
        self._pictures.append((picture, shows_mouth))

    def hear(self, samples: Samples) -> Iterator[Utterance]:
        """The utterances that these samples complete."""
        for first in range(0, len(samples), _SHORTEST * HOP):
            block = samples[first : first + _SHORTEST * HOP]
            self._samples = np.concatenate([self._samples, block])
            power = self._spectrometer.push(block)
            if len(power):
                self._tracker.add(power)
                self._levels = np.concatenate([self._levels, decibels(power.sum(axis=1))])
                self.level_db = self._tracker.level_db
                self.noise_db = max(self._tracker.noise_db, _QUIETEST_NOISE_DB)
                yield from self._cut(_PAUSE)

    def finish(self) -> Iterator[Utterance]:
        """The utterance with which the stream ends, if there is one."""
        return self._cut(0)

    def _cut(self, pause: int) -> Iterator[Utterance]:
        """Judge all that is held afresh, since the noise is known better now than when it came."""
        while span := self._first_loud_span():
            start, end, loud_frames = span
            endless = end - start > LONGEST_SECONDS * FRAME_RATE
            if len(self._levels) - end < pause and not endless:
                break
            if loud_frames >= _SHORTEST:
                yield self._utterance(start, end, endless or self._first + start < self._overrun_until)
            if endless:
                self._overrun_until = self._first + end + 2 * _PAUSE
            self._fresh = min(end + _PAUSE, len(self._levels))  # its echo is no new utterance
        self.speaking = span is not None
        self._forget(min(len(self._levels) - _NOISE_FRAMES, span[0] - _MARGIN if span else len(self._levels)))

    def _first_loud_span(self) -> tuple[int, int, int] | None:
        """Its first frame, its end, and how many of its frames are loud."""
        levels = self._levels[self._fresh :]
        if not len(levels) or levels.max() < self.noise_db + _PEAK_OVER_NOISE_DB:
            return None
        edge = max(self.noise_db + _EDGE_OVER_NOISE_DB, float(levels.max()) - _EDGE_UNDER_PEAK_DB)
        loud = np.flatnonzero(levels > edge)
        runs = np.split(loud, np.flatnonzero(np.diff(loud) > _PAUSE) + 1)
        run = next(run for run in runs if levels[run].max() >= self.noise_db + _PEAK_OVER_NOISE_DB)
        return self._fresh + int(run[0]), self._fresh + int(run[-1]) + 1, len(run)

    def _utterance(self, start: int, end: int, endless: bool) -> Utterance:
        first, last = max(start - _MARGIN, 0), end + _MARGIN
        begins, ends = ((self._first + frame) / FRAME_RATE for frame in (first, last))
        pictures = [seen for seen in self._pictures if begins <= seen[0].time < ends]
        peak = float(self._levels[start:end].max())
        return Utterance(begins, self._samples[first * HOP : last * HOP], pictures, peak, endless)

    def _forget(self, frames: int) -> None:
        if frames > 0:
            self._first, self._fresh = self._first + frames, max(self._fresh - frames, 0)
            self._samples, self._levels = self._samples[frames * HOP :], self._levels[frames:]
        while self._pictures and self._pictures[0][0].time < self._first / FRAME_RATE:
            self._pictures.popleft()
