"""What each step made of one take: the mouths that were seen, and the cells of the best path."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lipvox.decoder.results import Result
from lipvox.frontend.encoder import Encoded
from lipvox.frontend.sliding import Floats
from lipvox.media.chunks import Pixels
from lipvox.model.model import Model
from lipvox.model.parts import Word
from lipvox.training.lattice import Indices, Lattices, Segment
from lipvox.vision.mouth import Mouth
from lipvox_hw.contract.lips import LipBounds, LipReading, Rgb
from lipvox_hw.contract.numbers import TRANSITION_MAX, TRANSITION_SHIFT
from lipvox_sim.emissions import emission_costs


class WordPath(NamedTuple):
    word: Word
    start: int  #: its first frame
    audio: Indices  #: each frame's place in the audio chain, from 0
    video: Indices
    cost: int  #: as the board counts it


GLIMPSES = 6


class Glimpse(NamedTuple):
    """The mouth in one picture. The lip unit looks at it even if the model has no use for that."""

    time: float  #: seconds from the start of the take
    mouth: Mouth
    window: Rgb
    bounds: LipBounds
    reading: LipReading
    contour: np.ndarray  #: [points, 2], in the picture's pixels


@dataclass(frozen=True, eq=False)
class Observation:
    model: Model
    start: float  #: seconds of the file at which the take begins
    result: Result
    power: Floats  #: [frames, mel bands]
    frames: Encoded
    paths: list[WordPath]
    glimpses: list[Glimpse]  #: spread over the words
    picture: Pixels | None  #: RGB: that of the middle glimpse or, without a mouth, the first


def word_path(model: Model, word: Word, frames: Encoded, start: int, end: int) -> WordPath:
    """Searched again between the ends that the board gave, with the board's own integers."""
    states, step = model.states.picked(word.states), 2**TRANSITION_SHIFT
    costs = emission_costs([states.emissions])(frames.symbols[start:end], frames.weight[start:end])
    leaving = np.minimum(np.rint(states.leaving / step), TRANSITION_MAX) * step
    lattice = Lattices([(Segment(tuple(range(len(states)))),)], [end - start], states.band)
    found = lattice.best_paths(lambda *_: [stream.astype(np.float32) for stream in costs], leaving)
    audio, video = found.streams
    return WordPath(word, start, audio.state, video.state, int(found.costs[0]))
