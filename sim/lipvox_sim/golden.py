"""The scoring core in NumPy: the oracle of every bench, and `--board cpu`.

Time goes mostly into calling NumPy, so a frame is a dozen calls on flat arrays, whatever the network.
"""

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from lipvox_hw.contract.network import Frames, Integers, Move, Network, Replies
from lipvox_hw.contract.numbers import (
    AGE_BITS,
    AGE_MAX,
    BYTE_MAX,
    DEAD,
    FILLER,
    NO_ARC,
    TRANSITION_SHIFT,
)
from lipvox_sim.emissions import centre_count, emission_costs

#: Score, move and age in one number, so that a plain minimum also breaks ties and carries the age.
Cells = NDArray[np.uint32]

_MOVE_SHIFT = AGE_BITS + 1  # the age has a spare bit, and is clipped before it needs another
_SCORE_SHIFT = _MOVE_SHIFT + 2
_AGE_MASK = (1 << _MOVE_SHIFT) - 1
_WITHOUT_MOVE = np.array(~np.uint32(3 << _MOVE_SHIFT))
_SCORE_ONLY = np.array(~np.uint32((1 << _SCORE_SHIFT) - 1))
_DYING = np.uint32(DEAD << _SCORE_SHIFT)
#: A dead cell, and the cost of a move that does not exist. See `_settle` for why this is room enough.
_FAR = np.uint32(5 * DEAD // 2 << _SCORE_SHIFT)

#: The moves by whether the audio chain and the video chain advance.
_MOVES = np.array([[Move.STAY, Move.VIDEO], [Move.AUDIO, Move.BOTH]])
_BLOCK_CELLS = 1 << 17  # emissions are computed for about this many cells x frames: they stay in cache


class GoldenCore:
    """Scores frames against a network, keeping its paths from one call to the next.

    Cells lie by lead (i - j), then by audio state i through all words, and a filler is one more state.
    Each move then comes from a fixed distance away.
    """

    def __init__(self, network: Network) -> None:
        numbers = sorted(
            range(len(network.arcs)), key=lambda n: centre_count(network.arcs[n].chains.emissions)
        )
        arcs, fillers = [network.arcs[number] for number in numbers], sorted(network.fillers)
        self._emissions = emission_costs([arc.chains.emissions for arc in arcs])
        states = np.array([arc.chains.states for arc in arcs] + [1] * len(fillers))
        self._band, self._width = band, width = network.band, int(states.sum())
        self._states = width - len(fillers)
        first = band * width + np.cumsum(states) - states

        entries = np.array([arc.entry for arc in arcs] + [0] * len(fillers))
        self._first, self._entries = first, _step_cost(entries, Move.BOTH)
        self._sources = np.array([arc.source for arc in arcs] + fillers)
        self._moves = _move_costs([arc.chains.transitions for arc in arcs], len(fillers))
        self._dearest_move = max(int(entries.max()), BYTE_MAX << TRANSITION_SHIFT)

        size = self._moves.shape[-1]
        self._padded = np.full(size + 2 * (width + 1), _FAR)
        self._cells = self._padded[width + 1 :][:size]
        steps = np.array([-width - 1, width, 1]) * self._cells.itemsize
        self._origins = as_strided(self._cells, self._moves.shape, steps.tolist(), writeable=False)
        self._arrivals = np.empty_like(self._moves)

        # Exits lie by target, then by arc. Each node's end with one that is always dead: the padding's.
        names = np.array(numbers + [FILLER] * len(fillers) + [NO_ARC] * network.nodes, np.int32)
        targets = np.array([arc.target for arc in arcs] + fillers + list(range(network.nodes)))
        order = np.lexsort((names, targets))
        self._exits = np.append(first + states + width, [0] * network.nodes)[order]
        self._names, self._node_starts = names[order], np.searchsorted(targets[order], range(network.nodes))
        self._nodes = np.empty(network.nodes, np.uint32)
        self._restart()

    def score(self, frames: Frames) -> Replies:
        if frames.restart:
            self._restart()
        offsets, bases, least = np.empty((3, len(frames)), np.int32)
        exits = np.empty((len(frames), len(self._exits)), np.uint32)
        block = min(max(_BLOCK_CELLS // len(self._cells), 16), AGE_MAX)
        for start in range(0, len(frames), block):
            part = slice(start, start + block)
            costs = self._emissions(frames.symbols[part], frames.weight[part])
            dearest = int(costs.max(axis=(1, 2)).sum())
            emissions = self._cell_emissions(costs << _SCORE_SHIFT, frames.filler[part], least[part])
            offsets[part], bases[part] = self._advance(emissions, dearest, exits[part])
        return Replies(offsets, least, *self._rank(exits, bases))

    def _restart(self) -> None:
        self._cells[:] = self._nodes[:] = _FAR
        self._nodes[0] = self._base = self._offset = self._unclipped = 0
        self._ceiling = DEAD

    def _cell_emissions(self, costs: Integers, filler: np.ndarray, least: Integers) -> Cells:
        """[frames, cells], from each stream's shifted costs. Fills in each frame's least emission."""
        audio, video = costs
        band, states = self._band, self._states
        cells = np.zeros((len(audio), 2 * band + 1, self._width), np.int32)
        np.add(audio, video, out=cells[:, band, :states]).min(axis=1, out=least)
        for lead in range(1, min(band + 1, states)):
            np.add(audio[:, lead:], video[:, :-lead], out=cells[:, band + lead, lead:states])
            np.add(audio[:, :-lead], video[:, lead:], out=cells[:, band - lead, : states - lead])
        least >>= _SCORE_SHIFT
        cells[:, band, states:] = (least + filler << _SCORE_SHIFT)[:, None]
        return cells.reshape(len(audio), -1).view(np.uint32)

    def _advance(self, emissions: Cells, dearest: int, exits: Cells) -> tuple[list[int], list[int]]:
        """Run the recursion over a block and fill in the exits. Returns each frame's offset and base."""
        self._clip_ages(len(emissions))
        cells, nodes, arrivals = self._cells, self._nodes, self._arrivals
        still, advanced = arrivals
        (best, other), entering = still, advanced[1]
        rise, offsets, bases = dearest + self._dearest_move, [], []
        for emission, leaving in zip(emissions, exits, strict=True):
            offsets.append(self._offset)
            self._base += self._offset
            np.add(self._origins, self._moves, arrivals)
            entering[self._first] = nodes[self._sources] + self._entries
            np.minimum(still, advanced, out=still)
            np.minimum(best, other, out=best)
            np.bitwise_and(best, _WITHOUT_MOVE, best)
            np.add(best, emission, cells)
            self._ceiling += rise
            if self._ceiling >= DEAD:
                self._settle()
            bases.append(self._base)
            self._offset = min((cells.item(cells.argmin()) >> _SCORE_SHIFT) - self._base, DEAD)
            self._padded.take(self._exits, None, leaving, "clip")
            np.bitwise_and(np.minimum.reduceat(leaving, self._node_starts), _SCORE_ONLY, nodes)
        return offsets, bases

    def _settle(self) -> None:
        """Take the offsets so far, `_base`, from the cells, and kill those that have reached DEAD.

        The gateware does so in every frame. It can wait while no live cell can have reached DEAD even
        without the offsets, which `_ceiling` tells. Until then no cell rises by much more than DEAD.
        """
        cells = self._cells
        cells -= np.uint32(self._base << _SCORE_SHIFT)
        np.copyto(cells, _FAR, where=cells >= _DYING)
        highest = (cells - _DYING).argmax()  # live cells wrap round to above the dead
        self._base, self._ceiling = 0, cells.item(highest) >> _SCORE_SHIFT

    def _clip_ages(self, coming: int) -> None:
        self._unclipped += coming
        if self._unclipped > AGE_MAX:
            self._cells -= np.maximum(self._cells & _AGE_MASK, AGE_MAX) - AGE_MAX
            self._unclipped = coming

    def _rank(self, exits: Cells, bases: Integers) -> list[Integers]:
        """Each node's best arc, score and age, then its runner-up's arc and score, each [frames, nodes]."""
        count = exits.shape[1]
        scores = np.minimum((exits >> _SCORE_SHIFT).view(np.int32) - bases[:, None], DEAD)
        # The least key of a node is that of its first exit with the least score.
        keys = scores.astype(np.int64) << 32 | np.arange(exits.size).reshape(-1, count)
        best = np.minimum.reduceat(keys, self._node_starts, axis=1) & 0xFFFFFFFF
        keys.ravel()[best] |= DEAD << 32
        second = np.minimum.reduceat(keys, self._node_starts, axis=1)
        score, second_score = scores.take(best), (second >> 32).astype(np.int32)
        arc, second_arc = self._names.take(best % count), self._names.take((second & 0xFFFFFFFF) % count)
        age = np.minimum(exits.take(best) & _AGE_MASK, AGE_MAX).view(np.int32)
        dead = score == DEAD
        arc[dead], age[dead], second_arc[second_score == DEAD] = NO_ARC, 0, NO_ARC
        return [arc, score, age, second_arc, second_score]


def _step_cost(cost: np.ndarray, move: np.ndarray | Move) -> Cells:
    """What a move adds to a cell: its cost, its rank among ties, and one frame of age."""
    return ((cost.astype(np.int64) << _SCORE_SHIFT) + (move << _MOVE_SHIFT) + 1).astype(np.uint32)


def _move_costs(words: list[np.ndarray], fillers: int) -> Cells:
    """[audio advances, video advances, cells]: _FAR wherever a move starts or ends in no cell of a word."""
    states = np.array([len(transitions) for transitions in words])
    band, first = words[0].shape[1] // 2, (np.cumsum(states) - states).repeat(states)
    lead = np.arange(-band, band + 1)[:, None]
    i = np.arange(len(first)) - first
    j = i - lead
    inside = (j >= 0) & (j < states.repeat(states))
    stored = np.concatenate(words)[first + np.where(inside, np.maximum(i, j), 0), band + lead]
    costs = np.full((2, 2, len(lead), len(first) + fillers), _FAR)
    for (audio, video), move in np.ndenumerate(_MOVES):
        exists = inside & (i >= audio) & (j >= video) & (abs(lead - audio + video) <= band)
        cost = _step_cost(stored[..., move].astype(np.int64) << TRANSITION_SHIFT, move)
        costs[audio, video, :, : len(first)] = np.where(exists, cost, _FAR)
    # A place that is no cell stays as it is, and so dead, rather than growing until it wraps.
    nowhere = np.pad(~inside, ((0, 0), (0, fillers)), constant_values=True)
    nowhere[band] = False
    costs[0, 0, nowhere] = 0
    return costs.reshape(2, 2, -1)
