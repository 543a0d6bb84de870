"""Viterbi and forward-backward through the coupled lattices of many takes at once, in floating point.

Costs are negative log probabilities. States are numbers in a pool that words may share.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipvox.frontend.sliding import Floats
from lipvox_hw.contract.network import Move, origin

Indices = NDArray[np.intp]

IMPOSSIBLE = np.float32(1e30)
_BATCH_CELL_FRAMES = 2_000_000
_NEGLIGIBLE_SHARE = 1e-3


class Segment(NamedTuple):
    """A word or a pause. Two optional segments never follow each other."""

    states: tuple[int, ...]
    optional: bool = False


#: What one take holds, in order.
Script = tuple[Segment, ...]

#: From a take's number and states to their weighted audio and video costs, each [frames, states].
TakeCosts = Callable[[int, Indices], Sequence[Floats]]


class Shares(NamedTuple):
    """How much of which frame belongs to which state. Frames are numbered through all takes."""

    frame: Indices
    state: Indices
    weight: Floats

    @staticmethod
    def whole(states: Indices) -> Shares:
        """Every frame in one state."""
        return Shares(np.arange(len(states)), states, np.ones(len(states), np.float32))

    def means(self, features: np.ndarray, states: int) -> tuple[Floats, Floats]:
        """Each state's mean feature vector and its weight in frames."""
        ends = np.bincount(self.state, minlength=states).cumsum()
        members = np.split(np.argsort(self.state, kind="stable"), ends[:-1])
        sums = [(features[self.frame[own]] * self.weight[own, None]).sum(axis=0) for own in members]
        frames = np.bincount(self.state, self.weight, states).astype(np.float32)
        return np.stack(sums) / np.maximum(frames, 1e-9)[:, None], frames

    def likeliest(self) -> Indices:
        """Each frame's state with the largest share."""
        states = np.zeros(self.frame.max() + 1, np.intp)
        rising = np.argsort(self.weight, kind="stable")
        states[self.frame[rising]] = self.state[rising]
        return states


@dataclass(frozen=True)
class Occupancy:
    costs: NDArray[np.float64]  #: each take's; at least IMPOSSIBLE when it is shorter than its script
    streams: tuple[Shares, Shares]  #: audio and video
    moves: NDArray[np.float64]  #: [states, columns, Move]: how often each cell was left by each move


class _Shape(NamedTuple):
    """The cells of one script."""

    rows: Indices  #: [audio, video or cell; cells]: positions among the script's states
    column: Indices  #: [cells]
    source: Indices  #: [Move, cells]: the cell that each way in comes from, or -1
    move: Indices  #: [Move, cells]: the move by which that cell is left
    starts: list[int]
    ends: list[int]


@lru_cache(maxsize=4096)
def _shape(outline: tuple[tuple[int, bool], ...], band: int) -> _Shape:
    cells: list[tuple[int, int]] = []
    sources, moves = [], []
    starts: list[int] = []
    exits, first_row = [-1], 0  # the cells from which the next segment is entered; -1 is the take's start
    for length, optional in outline:
        places = [(row, lead) for row in range(length) for lead in range(-band, band + 1) if abs(lead) <= row]
        number = {place: len(cells) + count for count, place in enumerate(places)}
        for row, lead in places:
            origins = [origin(lead, move) for move in Move]
            sources.append([number.get((row - back, before), -1) for back, before in origins])
            moves.append(list(Move))
        entry = number[0, 0]
        for way, cell in enumerate(exits, start=1):
            sources[entry][way], moves[entry][way] = cell, Move.BOTH
        starts += [entry] * (-1 in exits)
        exits = [number[length - 1, 0], *exits * optional]
        cells += [(first_row + row, lead) for row, lead in places]
        first_row += length
    row_of, lead_of = np.array(cells).T
    rows = np.stack([row_of + np.minimum(lead_of, 0), row_of - np.maximum(lead_of, 0), row_of])
    ways = len(Move) if band else Move.AUDIO + 1  # skipping a pause takes the third way
    ends = [cell for cell in exits if cell >= 0]
    return _Shape(rows, lead_of + band, np.array(sources).T[:ways], np.array(moves).T[:ways], starts, ends)


class Lattices:
    """The lattices of a list of takes. `leaving` is always [states, 2 * band + 1, Move] costs."""

    def __init__(self, scripts: Sequence[Script], lengths: Sequence[int], band: int) -> None:
        self._count = len(scripts)
        first_frames = np.cumsum(lengths) - lengths
        self._batches = [
            _Batch(takes, [scripts[t] for t in takes], np.take(lengths, takes), first_frames[takes], band)
            for takes in _grouped(scripts, lengths, band)
        ]

    def best_paths(self, costs: TakeCosts, leaving: Floats) -> Occupancy:
        """Each take's best path. Its shares are whole, and in the order of the frames."""
        found = self._gather([batch.best_paths(costs, leaving) for batch in self._batches])
        order = np.argsort(found.streams[0].frame)
        audio, video = (Shares._make(field[order] for field in shares) for shares in found.streams)
        return Occupancy(found.costs, (audio, video), found.moves)

    def all_paths(self, costs: TakeCosts, leaving: Floats) -> Occupancy:
        """The sum over each take's paths, and what is expected under it."""
        return self._gather([batch.all_paths(costs, leaving) for batch in self._batches])

    def _gather(self, parts: list[Occupancy]) -> Occupancy:
        costs = np.empty(self._count)
        for batch, part in zip(self._batches, parts, strict=True):
            costs[batch.takes] = part.costs
        audio, video = (
            Shares(*map(np.concatenate, zip(*(part.streams[stream] for part in parts), strict=True)))
            for stream in range(2)
        )
        return Occupancy(costs, (audio, video), np.sum([part.moves for part in parts], axis=0))


def _grouped(scripts: Sequence[Script], lengths: Sequence[int], band: int) -> Iterator[list[int]]:
    """Takes of similar length, longest first, in groups of bounded memory."""
    group: list[int] = []
    cells = 0
    for take in np.argsort(np.negative(lengths), kind="stable").tolist():
        if group and (
            cells * lengths[group[0]] > _BATCH_CELL_FRAMES or lengths[take] * 2 < lengths[group[0]]
        ):
            yield group
            group, cells = [], 0
        group.append(take)
        cells += sum(len(segment.states) for segment in scripts[take]) * (2 * band + 1)
    yield group


class _Batch:
    """Takes side by side in one vector of cells. The longest come first, so live cells are a prefix."""

    def __init__(
        self, takes: list[int], scripts: list[Script], lengths: Indices, first_frames: Indices, band: int
    ) -> None:
        self.takes, self._lengths, self._first_frames = takes, lengths, first_frames
        self._shapes = [
            _shape(tuple((len(s.states), s.optional) for s in script), band) for script in scripts
        ]
        self._states = [np.concatenate([segment.states for segment in script]) for script in scripts]
        sizes = [len(shape.column) for shape in self._shapes]
        self._bounds = np.concatenate([[0], np.cumsum(sizes)])
        self._take_of = np.arange(len(takes)).repeat(sizes)
        self._live_takes = (lengths > np.arange(lengths[0])[:, None]).sum(axis=1)
        placed = list(zip(self._shapes, self._bounds[:-1], self._states, strict=True))
        self._state_of = np.hstack([states[shape.rows] for shape, _, states in placed])
        self._column = np.concatenate([shape.column for shape in self._shapes])
        self._open = np.hstack([shape.source >= 0 for shape in self._shapes])
        self._source = np.hstack([np.maximum(shape.source, 0) + first for shape, first, _ in placed])
        self._move = np.hstack([shape.move for shape in self._shapes])
        self._starts = np.concatenate([np.add(shape.starts, first) for shape, first, _ in placed])
        self._ends = np.array([np.take(shape.ends, [0, -1]) + first for shape, first, _ in placed])

    def best_paths(self, costs: TakeCosts, leaving: Floats) -> Occupancy:
        steps = self._steps(leaving)
        scores = self._forward(self._emissions(costs), steps, _least)
        finals = scores[self._lengths[:, None] - 1, self._ends]
        cell = self._ends[np.arange(len(finals)), finals.argmin(axis=1)]
        frames, cells, ways = [], [], []
        for frame, live in reversed(list(enumerate(self._live_takes))):
            here = cell[:live].copy()
            frames.append(self._first_frames[:live] + frame)
            cells.append(here)
            if frame:
                ways.append((scores[frame - 1][self._source[:, here]] + steps[:, here]).argmin(axis=0))
                cell[:live] = self._source[ways[-1], here]
        visited = np.concatenate(cells)
        taken = np.zeros(steps.shape)
        if ways:
            np.add.at(taken, (np.concatenate(ways), np.concatenate(cells[:-1])), 1)
        whole = np.ones(len(visited), np.float32)
        return self._occupancy(finals.min(axis=1), np.concatenate(frames), visited, whole, taken, leaving)

    def all_paths(self, costs: TakeCosts, leaving: Floats) -> Occupancy:
        steps, emissions = self._steps(leaving), self._emissions(costs)
        scores = self._forward(emissions, steps, _softest)
        finals = scores[self._lengths[:, None] - 1, self._ends]
        finals[self._ends[:, 0] == self._ends[:, 1], 1] = IMPOSSIBLE
        totals = _softest(finals.T)
        # Shares flow backwards as probabilities: each cell splits its own among its ways in.
        shares = np.zeros(scores.shape, np.float32)
        np.add.at(shares, (self._lengths[:, None] - 1, self._ends), _odds(totals[:, None], finals))
        taken = np.zeros(steps.shape)
        for frame in range(len(scores) - 1, 0, -1):
            cells = np.flatnonzero(shares[frame] > _NEGLIGIBLE_SHARE**2)
            sources = self._source[:, cells]
            arrivals = scores[frame - 1][sources] + steps[:, cells]
            odds = _odds(arrivals.min(axis=0), arrivals)
            flow = odds * (shares[frame, cells] / odds.sum(axis=0))
            taken[:, cells] += flow
            shares[frame - 1] += np.bincount(sources.ravel(), flow.ravel(), len(self._take_of))
        frames, cells = np.nonzero(shares > _NEGLIGIBLE_SHARE)
        numbers = frames + self._first_frames[self._take_of[cells]]
        return self._occupancy(totals, numbers, cells, shares[frames, cells], taken, leaving)

    def _steps(self, leaving: Floats) -> Floats:
        return np.where(self._open, leaving[self._left_cells()], IMPOSSIBLE).astype(np.float32)

    def _left_cells(self) -> tuple[Indices, Indices, Indices]:
        return self._state_of[2][self._source], self._column[self._source], self._move

    def _emissions(self, costs: TakeCosts) -> Floats:
        emissions = np.zeros((self._lengths[0], self._bounds[-1]), np.float32)
        for place, (take, shape) in enumerate(zip(self.takes, self._shapes, strict=True)):
            audio, video = costs(take, self._states[place])
            cells = slice(*self._bounds[place : place + 2])
            emissions[: len(audio), cells] = audio[:, shape.rows[0]] + video[:, shape.rows[1]]
        return emissions

    def _forward(self, emissions: Floats, steps: Floats, merge: Callable[[Floats], Floats]) -> Floats:
        scores = np.full(emissions.shape, IMPOSSIBLE)
        scores[0, self._starts] = emissions[0, self._starts]
        for frame in range(1, len(scores)):
            live = self._bounds[self._live_takes[frame]]
            arrivals = scores[frame - 1].take(self._source[:, :live], mode="wrap")
            arrivals += steps[:, :live]
            np.add(merge(arrivals), emissions[frame, :live], out=scores[frame, :live])
        return scores

    def _occupancy(
        self,
        costs: Floats,
        frames: Indices,
        cells: Indices,
        weights: Floats,
        taken: np.ndarray,
        leaving: Floats,
    ) -> Occupancy:
        possible = costs[self._take_of] < IMPOSSIBLE
        moves = np.zeros(leaving.shape)
        np.add.at(moves, self._left_cells(), taken * possible)
        audio, video = (
            Shares(frames, states[cells], weights * possible[cells]) for states in self._state_of[:2]
        )
        return Occupancy(costs.astype(np.float64), (audio, video), moves)


def _least(costs: Floats) -> Floats:
    return costs.min(axis=0)


def _odds(reference: Floats, costs: Floats) -> Floats:
    return np.exp(np.maximum(reference - costs, -60))  # denormal numbers are slow


def _softest(costs: Floats) -> Floats:
    least = costs.min(axis=0)
    return least - np.log(_odds(least, costs).sum(axis=0))
