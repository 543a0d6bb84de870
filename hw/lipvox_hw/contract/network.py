"""What a board scores, what it is sent, and what it answers.

A word is an audio chain and a video chain of N states each. Its cells pair audio state i with video
state j, for |i - j| <= band, and are addressed as ``[max(i, j), band + i - j]``: a row and a column.
A word is entered in the middle cell of its first row and left from the middle cell of its last.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from lipvox_hw.contract.numbers import FULL_WEIGHT, SYMBOL_MAX, SYMBOLS

Bytes = NDArray[np.uint8]
Integers = NDArray[np.int32]


class Move(IntEnum):
    """Which chains advance on the way into a cell. Among equal scores the lowest move wins."""

    STAY = 0
    BOTH = 1
    AUDIO = 2
    VIDEO = 3


def origin(lead: int, move: Move) -> tuple[int, int]:
    """Where `move` into a cell with ``i - j == lead`` comes from: (rows back, that cell's lead)."""
    if move == Move.AUDIO:
        return int(lead > 0), lead - 1
    if move == Move.VIDEO:
        return int(lead < 0), lead + 1
    return int(move == Move.BOTH), lead


@dataclass(frozen=True, eq=False)
class Centres:
    """Emission by distance: in each stream, the least over a state's centres of squared distance + bias."""

    symbols: Bytes  #: [states, centres, SYMBOLS]
    biases: Bytes  #: [states, centres, 2], audio then video


@dataclass(frozen=True, eq=False)
class Tables:
    """Emission by look-up of one codebook symbol in each stream."""

    audio: Bytes  #: [states, audio codebook size]
    video: Bytes  #: [states, video codebook size]


@dataclass(frozen=True, eq=False)
class Chains:
    """One word's coupled model."""

    emissions: Centres | Tables
    #: [states, 2 * band + 1, Move]: cost of entering each cell. Ignored where a cell does not exist.
    transitions: Bytes

    @property
    def states(self) -> int:
        return self.transitions.shape[0]

    @property
    def band(self) -> int:
        return self.transitions.shape[1] // 2


@dataclass(frozen=True, eq=False)
class Arc:
    """A word between two nodes. It is entered (as `Move.BOTH`) with its source's score plus `entry`."""

    chains: Chains
    source: int
    target: int
    entry: int = 0


@dataclass(frozen=True, eq=False)
class Network:
    """A grammar of words that share one band, one kind of emission and, for tables, codebook sizes.

    Paths start at node 0. A node in `fillers` also has a loop of one frame, which costs that frame's
    least emission plus `Frames.filler` and competes as arc FILLER: a background that matches anything.
    """

    arcs: tuple[Arc, ...]
    nodes: int
    fillers: frozenset[int] = frozenset()

    @property
    def band(self) -> int:
        return self.arcs[0].chains.band

    def check(self, frames: Frames) -> None:
        """Refuse frames that this network cannot score, on which boards would differ."""
        emissions = self.arcs[0].chains.emissions
        if isinstance(emissions, Tables):
            width, inside = 2, frames.symbols[:, :2] < (emissions.audio.shape[1], emissions.video.shape[1])
        else:
            width, inside = SYMBOLS, frames.symbols <= SYMBOL_MAX
        if frames.symbols.shape != (len(frames), width):
            raise ValueError(f"symbols must have shape {(len(frames), width)}, not {frames.symbols.shape}")
        if not inside.all():
            raise ValueError(f"symbol {frames.symbols[~inside][0]} is outside the network's range")
        if frames.weight.max(initial=0) > FULL_WEIGHT:
            raise ValueError(f"a weight is at most {FULL_WEIGHT}, not {frames.weight.max()}")


@dataclass(frozen=True, eq=False)
class Frames:
    """A run of 10 ms frames."""

    symbols: Bytes  #: [frames, SYMBOLS] for centres; [frames, 2] codebook symbols for tables
    weight: Bytes  #: [frames] audio weight, 0 to FULL_WEIGHT
    filler: Bytes  #: [frames] what the filler costs above the least emission
    restart: bool = False  #: before the first frame, kill every path and give node 0 a score of 0

    def __len__(self) -> int:
        return len(self.weight)


@dataclass(frozen=True, eq=False)
class Replies:
    """The state of the nodes after each frame. A path's whole cost is its score plus the offsets so far.

    Among equal scores the lower arc wins. A dead entry has arc NO_ARC, score DEAD and age 0.
    """

    offset: Integers  #: [frames] the previous frame's least cell or node score (0 after a restart)
    least: Integers  #: [frames] the least weighted emission of any middle cell
    arc: Integers  #: [frames, nodes] the best arc that ends in this frame
    score: Integers  #: [frames, nodes]
    age: Integers  #: [frames, nodes] how many frames that arc lasted
    second_arc: Integers  #: [frames, nodes] the runner-up
    second_score: Integers  #: [frames, nodes]

    def __len__(self) -> int:
        return len(self.offset)
