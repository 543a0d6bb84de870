"""Whole systems by name. To add one, describe it in a `Preset` and list it here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lipvox.frontend.encoder import STREAMS, FrontEndConfig, Streams
from lipvox.frontend.registry import listed_kind
from lipvox.model.settings import Settings
from lipvox.training.coupled import Coupling, Trained
from lipvox.training.training_set import Learner, TrainingSet
from lipvox_hw.contract.network import Centres, Tables

PRESETS = {
    "default": "lipvox.training.distance_learner:DEFAULT",
    "kubanek": "lipvox.papers.systems:KUBANEK",
    "makhlouf": "lipvox.papers.systems:MAKHLOUF",
}
#: For the presets that have a codebook.
TRAINERS = {
    "em": "lipvox.papers.table_learner:segmental_then_em",
    "genetic": "lipvox.papers.genetic:evolved",
    "restarts": "lipvox.papers.genetic:restarted",
}

#: Improves on the estimate from a lesson's first guess.
TableTrainer = Callable[[TrainingSet, Coupling, Trained, np.random.Generator], Trained]


@dataclass(frozen=True)
class Preset:
    learner: Callable[[TrainingSet], Learner]
    #: Emissions of the size that it would learn for this many states, to see what fits a board.
    blank: Callable[[int, Settings, Streams], Centres | Tables]
    settings: Settings
    config: FrontEndConfig
    streams: Streams = STREAMS
    doubts_lips: bool = False  #: the papers' systems always believe them


def preset(name: str) -> Preset:
    return listed_kind(PRESETS, name, "preset")


def table_trainer(name: str) -> TableTrainer:
    return listed_kind(TRAINERS, name, "trainer")
