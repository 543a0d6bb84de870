"""The rule by which a board that listens by itself accepts a model's words."""

from dataclasses import replace
from importlib import resources

import numpy as np

from lipvox.alone.network import obstacle
from lipvox.model.board_rule import BoardRule
from lipvox.model.model import Model


def with_board_rule(model: Model) -> Model:
    """Or without one, if no board can run the model by itself."""
    if obstacle(model) or not model.front_end.audio:
        return replace(model, board_rule=None)
    with (resources.files(__package__) / "board_judge.npz").open("rb") as file:
        judge = dict(np.load(file))
    cohort = model.front_end.audio(judge["cohort"].astype(np.float32))
    thresholds = dict.fromkeys(model.labels, int(judge["threshold"]))
    return replace(model, board_rule=BoardRule(cohort, judge["hidden"], judge["output"], thresholds))
