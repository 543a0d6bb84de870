"""A second look at what a board has found, which gives only each word's ends: its states, and its rivals."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipvox.frontend.encoder import Encoded, Streams
from lipvox.frontend.sliding import Floats
from lipvox.media.chunks import Samples
from lipvox.model.model import Model
from lipvox.model.parts import Word
from lipvox_hw.contract.network import Bytes, Integers
from lipvox_hw.contract.numbers import FULL_WEIGHT
from lipvox_sim.emissions import emission_costs

_LONGEST_STAY = 3  # times a state's usual frames, and as many more: beyond that it only soaks up a pause


class Aligned(NamedTuple):
    """One word's best way through some of a window's frames."""

    word: Word
    frames: np.ndarray  #: their numbers in the window
    columns: np.ndarray  #: each frame's state, among the window's
    lasted: np.ndarray  #: each state's frames
    usual: np.ndarray  #: and how many it usually has

    def spoken(self, window: Window) -> tuple[int, int]:
        """The word's first frame and its end, had no state outstayed its time around the clearest frame."""
        gains = window.background[self.frames] - window.costs[self.frames, self.columns]
        clearest = self.lasted.cumsum().searchsorted(gains.argmax(), "right")
        excess = np.maximum(self.lasted - _LONGEST_STAY * (self.usual + 1), 0).astype(int)
        return int(self.frames[0] + excess[:clearest].sum()), int(
            self.frames[-1] + 1 - excess[clearest + 1 :].sum()
        )


class Rating(NamedTuple):
    """What a confidence rule makes of a path."""

    odds: float  #: the logarithm of the odds of the command; 0 is the border at the usual sensitivity
    path: Sequence[Aligned]  #: the verifier may have found another word
    streams: Streams
    snr: float
    misfit: float | None = None  #: of the linear rule, whose thresholds training sets by it
    is_learnt: bool = False
    knows_voice: bool = True
    gains: np.ndarray | None = None  #: of every word in the path's last place, by the verifier
    joint: float | None = None  #: the joint network's log odds, before the model's own shift


class Aligner:
    """The states of some words side by side, and the background after them."""

    def __init__(self, model: Model, words: tuple[Word, ...]) -> None:
        self.model, self.words = model, tuple(dict.fromkeys(words))
        states = [state for word in self.words for state in word.states]
        self.emissions = emission_costs([model.states.picked(states).emissions, model.background])
        self.usual, self.sizes = model.states.frames[states], np.array([len(w.states) for w in self.words])
        self.labels = np.array([word.label for word in self.words])
        self.firsts = self.sizes.cumsum() - self.sizes
        #: [step, word]: the background, the word's states, and the background again to the longest's length.
        steps = np.arange(-1, self.sizes.max())[:, None]
        inside = (steps >= 0) & (steps < self.sizes)
        self.chains = np.where(inside, self.firsts + steps, len(states))
        self.reversed = np.where(inside, self.firsts + self.sizes - 1 - steps, len(states))

    def states(self, word: int) -> np.ndarray:
        return np.arange(self.firsts[word], self.firsts[word] + self.sizes[word])


class Window:
    """The frames around a command, with what each costs in every state."""

    def __init__(
        self, aligner: Aligner, frames: Encoded, earlier: Samples | None = None, free: int = 0
    ) -> None:
        """`earlier` is the sound before these frames, of which the last `free` belong to no other command."""
        self.aligner, self.frames, self.free = aligner, frames, free
        self.earlier = frames.sound[:0] if earlier is None else earlier
        self.audio, self.video = aligner.emissions(frames.symbols, frames.weight)
        self._gains: dict[tuple[int, int | None], np.ndarray] = {}
        self.costs: Integers = self.audio + self.video
        self.least, self.background = self.costs.min(axis=1), self.costs[:, -1]

    def by_sound(self) -> Window:
        return self.weighed(np.full_like(self.frames.weight, FULL_WEIGHT))

    def weighed(self, weight: Bytes) -> Window:
        """With another weight for each frame's sound."""
        if np.array_equal(weight, self.frames.weight):
            return self
        return Window(self.aligner, self.frames._replace(weight=weight), self.earlier, self.free)

    def again(self, word: Aligned) -> Aligned:
        """Between the same ends, by this window's costs."""
        return self.aligned(word.word, word.frames[0], word.frames[-1] + 1)

    def aligned(self, word: Word, start: int, end: int) -> Aligned:
        states = self.aligner.states(self.aligner.words.index(word))
        starts = state_starts(self.costs[start:end, states])
        lasted = np.diff(starts, append=end - start)
        return Aligned(word, np.arange(start, end), states.repeat(lasted), lasted, self.aligner.usual[states])

    @cached_property
    def rest(self) -> Integers:
        """What each frame costs outside any word."""
        return np.minimum(self.background, self.least + self.aligner.model.decoder.filler_cost)

    def gains(self, start: int = 0, end: int | None = None) -> np.ndarray:
        """How much each word saves at its best place between these frames, against no word at all."""
        if (start, end) not in self._gains:
            self._gains[start, end] = self._gains_in(slice(start, end))
        return self._gains[start, end]

    def gains_after(self, word: int) -> np.ndarray:
        """How much each word saves together with this one before it."""
        return self._gains_in(slice(None), self.aligner.chains[: self.aligner.sizes[word] + 1, word])

    def _gains_in(self, near: slice, before: Sequence[int] | np.ndarray = ()) -> np.ndarray:
        sizes, chains = self.aligner.sizes, self.aligner.chains
        leading = np.repeat(np.array(before, np.intp)[:, None], len(sizes), axis=1)
        costs = _path_costs(self._excess(near), np.vstack([leading, chains]))
        return -costs[:, len(before) + sizes, np.arange(len(sizes))].min(axis=0).astype(float)

    def spliced_gain(self, label: str, cuts: Sequence[float]) -> float:
        """The most that this word's start saves with another word's end, or its end with another's start.

        Both words are cut at the same share of their states, which is one of `cuts`.
        """
        aligner, excess = self.aligner, self._excess(slice(None))
        words, own = np.arange(len(aligner.sizes)), aligner.labels == label
        before = np.rint(np.outer(cuts, aligner.sizes)).astype(int)
        # [frames, cuts, words]: what the states before the cut cost up to a frame, and the rest after it.
        starts = _path_costs(excess, aligner.chains)[:-1, before, words]
        ends = _path_costs(excess[::-1], aligner.reversed)[-2::-1, aligner.sizes - before, words]
        spliced = (
            starts[..., first].min(axis=2, initial=np.inf) + ends[..., ~first].min(axis=2, initial=np.inf)
            for first in (own, ~own)
        )
        return -min(float(costs.min()) for costs in spliced)

    def _excess(self, near: slice) -> Floats:
        """[frames + 2, states]: each state's cost above that outside any word."""
        # A free frame at each end lets a word reach the edge.
        excess = np.zeros((len(self.rest[near]) + 2, self.costs.shape[1]), np.float32)  # exact below 2**24
        excess[1:-1, :-1] = self.costs[near, :-1] - self.rest[near, None]
        return excess


def state_starts(costs: np.ndarray) -> NDArray[np.intp]:
    """Where each state begins on the cheapest way through [frames, states] that visits all in order.

    It takes one pass a state, not a frame, since staying in a state costs a difference of its running sums.
    """
    spent = np.zeros((costs.shape[1], len(costs) + 1))
    np.cumsum(costs.T, axis=1, out=spent[:, 1:])
    entering = np.full_like(spent, np.inf)  # the cost to enter each state, less its own sum
    entering[0, 0], entering[1:, 1:] = 0, spent[:-1, 1:] - spent[1:, 1:]
    for before, after in zip(entering[:-1, :-1], entering[1:, 1:], strict=True):
        after += np.minimum.accumulate(before)
    starts, end = np.zeros(len(spent), np.intp), len(costs)
    for state in range(len(spent) - 1, 0, -1):
        starts[state] = end = int(entering[state, :end].argmin())
    return starts


def _path_costs(excess: Floats, chains: np.ndarray) -> Floats:
    """Viterbi through all chains at once: [frames, steps, words], the least cost of being at each step.

    Each chain begins outside any word, where waiting is free.
    """
    costs = excess.take(chains, axis=1)
    costs[0, 1:] = np.inf
    for advancing, staying, now in zip(costs[:-1, :-1], costs[:-1, 1:], costs[1:, 1:], strict=True):
        now += np.minimum(advancing, staying)
    return costs
