"""The cells that a board's best path went through. A board keeps only each word's ends."""

from typing import NamedTuple

import numpy as np

from lipvox.frontend.encoder import Encoded
from lipvox.model.model import Model
from lipvox.model.parts import Word
from lipvox.training.lattice import Indices, Lattices, Segment
from lipvox_hw.contract.numbers import TRANSITION_MAX, TRANSITION_SHIFT
from lipvox_sim.emissions import emission_costs


class WordPath(NamedTuple):
    word: Word
    start: int  #: its first frame
    audio: Indices  #: each frame's place in the audio chain, from 0
    video: Indices
    cost: int  #: as the board counts it


def word_path(model: Model, word: Word, frames: Encoded, start: int, end: int) -> WordPath:
    """Searched again between the ends that the board gave, with the board's own integers."""
    states, step = model.states.picked(word.states), 2**TRANSITION_SHIFT
    costs = emission_costs([states.emissions])(frames.symbols[start:end], frames.weight[start:end])
    leaving = np.minimum(np.rint(states.leaving / step), TRANSITION_MAX) * step
    lattice = Lattices([(Segment(tuple(range(len(states)))),)], [end - start], states.band)
    found = lattice.best_paths(lambda *_: [stream.astype(np.float32) for stream in costs], leaving)
    audio, video = found.streams
    return WordPath(word, start, audio.state, video.state, int(found.costs[0]))
