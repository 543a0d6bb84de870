"""The twin of the microcode's decision: from the core's replies to commands."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.console import Line
from lipvox_hw.alone.flash_model import CONFIDENCE, FlashModel, Halves, Role
from lipvox_hw.contract.network import Replies
from lipvox_hw.contract.numbers import NO_ARC
from lipvox_sim.alone.arithmetic import held, log2, saturated


class Judgement(NamedTuple):
    """Of a word that ended."""

    frame: int  #: in which it was judged, counted from 0. The board itself keeps no such count
    arc: int
    logs: np.ndarray  #: of `numbers.SIGNS`
    misfit: int
    line: Line
    given: bool  #: as a command


class _Pending(NamedTuple):
    arc: int
    frames: int
    lead: int  #: over the pause
    margin: int  #: over the next best word


def misfits(logs: np.ndarray, tables: Mapping[str, Halves]) -> np.ndarray:
    """The judge: from [..., SIGNS] to the log odds of a wrong word, in Q8."""
    weights = tables["hidden"].astype(np.int64)
    hidden = saturated(held(logs @ weights[:, :-1].T + n.JUDGE_BIAS * weights[:, -1], 32) >> n.JUDGE_BITS, 0)
    return held(hidden @ tables["output"], 32) >> n.JUDGE_BITS


class Decision:
    def __init__(self, model: FlashModel) -> None:
        self._model = model
        self._costs = np.zeros((4, n.HISTORY), np.int64)  # excess, least, gain and cohort, of each frame
        self._first = -n.HISTORY  # the frame that they start with
        self._previous = self._waited = 0
        self._since_given, self._woken = n.HALF_MAX, False
        self._pending: _Pending | None = None

    def push(self, replies: Replies, restarts: np.ndarray) -> Iterator[Judgement]:
        """`restarts` tells which frames restarted the core."""
        pause, ended, background, cohort = replies.score.T
        steps = replies.offset - np.where(restarts, 0, np.concatenate([[self._previous], pause[:-1]]))
        self._previous = pause[-1]
        costs = [
            saturated(pause + steps - replies.least),
            held(replies.least),
            saturated(background + steps - replies.least, 0),
            saturated(cohort + steps - n.COHORT_BIAS, 0),
        ]
        self._first += self._costs.shape[1] - n.HISTORY
        self._costs = np.hstack([self._costs[:, -n.HISTORY :], costs])

        lengths = replies.age[:, n.Node.WORD]
        has_ended = (pause - ended > n.PROGRESS_COST) & (lengths <= n.LONGEST_WORD)
        states = zip(has_ended.tolist(), (-steps <= n.SETTLED_COST).tolist(), strict=True)
        for t, (ends, settled) in enumerate(states):
            self._waited = min(self._waited + 1, n.LONGEST_WAIT)
            self._since_given = min(self._since_given + 1, n.HALF_MAX)
            word = self._pending
            if ends:
                if word and lengths[t] < self._waited + min(word.frames - n.SHARED, n.SHARED):
                    yield from self._judged(word, n.HISTORY + t)
                self._pending, self._waited = self._ending(replies, t), 0
            elif word and self._waited >= (self._model.words[word.arc].hold if settled else n.LONGEST_WAIT):
                self._pending = None
                yield from self._judged(word, n.HISTORY + t)

    def _ending(self, replies: Replies, t: int) -> _Pending:
        at, words = (t, n.Node.WORD), self._model.words
        arc, rival, score, frames = (
            a.item(at) for a in (replies.arc, replies.second_arc, replies.score, replies.age)
        )
        margin = frames * n.MARGIN_COST
        if rival != NO_ARC and words[rival].number != words[arc].number:
            margin = min(replies.second_score.item(at) - score, margin)
        return _Pending(arc, frames, replies.score.item(t, n.Node.PAUSE) - score, margin)

    def _judged(self, pending: _Pending, now: int) -> Iterator[Judgement]:
        word, waited = self._model.words[pending.arc], self._waited
        gap = self._since_given - waited - pending.frames
        if gap < -n.SHARED:
            return
        logs = log2(self._signs(pending, now + 1 - waited, gap))
        misfit = int(misfits(logs, self._model.tables))
        place = (misfit - word.threshold >> n.CONFIDENCE_SHIFT) + n.CONFIDENCES // 2
        percent, given = int(CONFIDENCE.take(place, mode="clip")), False
        if percent >= word.needed:
            is_awake = self._woken and gap <= self._model.wake_frames
            given = word.role == Role.COMMAND or (word.role == Role.WOKEN and is_awake)
            self._since_given, self._woken = waited, word.role == Role.WAKE
        ended_ms = 10 * (waited + n.DELAY_FRAMES)
        line = Line(word.number, word.shown, percent, ended_ms + 10 * pending.frames, ended_ms)
        yield Judgement(self._first + now, pending.arc, logs, misfit, line, given)

    def _signs(self, pending: _Pending, end: int, gap: int) -> np.ndarray:
        start, steadying = end - pending.frames, 2 * pending.frames
        excess, least, gain, cohort = (self._costs[:, start:end].sum(axis=1) + steadying).tolist()
        excess = max(excess - pending.lead, steadying)

        def speech(first: int, stop: int) -> int:
            return np.maximum(self._costs[2, first:stop] - n.CHANCE_GAIN, 0).sum() + (gain >> 5) + 1

        signs = {
            "excess": excess,
            "least": least,
            "gain": gain,
            "own": excess - steadying + least,
            "cohort": cohort,
            "margin": pending.margin + steadying,
            "before": speech(start - min(gap, n.BEFORE), start),
            "after": speech(end, end + min(self._waited, n.HOLD)),
            "frames": pending.frames,
            "usual": self._model.words[pending.arc].usual,
        }
        return np.array([signs[name] for name in n.SIGNS])
