"""The rule by which a board that listens by itself accepts a model's words."""

from dataclasses import replace

import numpy as np

from lipvox.alone.conversion import flash_model
from lipvox.alone.network import obstacle
from lipvox.frontend.cepstra import BANDS, STACKED_CEPSTRA
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.model.board_rule import BoardRule
from lipvox.model.model import Model
from lipvox.training import generated
from lipvox.training.learnt import statistics
from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.flash_model import TABLES
from lipvox_hw.contract.network import Bytes
from lipvox_sim.alone.decision import Judgement, misfits
from lipvox_sim.alone.front_end import Coded
from lipvox_sim.alone.twin import Twin

_TALK_FRAMES = 120 * FRAME_RATE
#: In log odds: how far a word stays from its best match in the talk, and the most that this lowers it by.
_MARGIN, _STRICTEST = 1 << n.LEVEL_BITS, 2 << n.LEVEL_BITS


def with_board_rule(model: Model) -> Model:
    """With a threshold for each word that generated talk stays short of.

    A model keeps the judge that shipped when it was first trained. One that no board can run has no rule.
    """
    if obstacle(model) or not model.front_end.audio:
        return replace(model, board_rule=None)
    learnt = statistics("board")
    rule = model.board_rule or BoardRule(learnt["hidden"], learnt["output"], int(learnt["border"]), ())
    talk = STACKED_CEPSTRA.context(generated.talk(BANDS, _TALK_FRAMES, np.random.default_rng(0)))
    thresholds = [rule.border] * len(model.all_labels)
    for each in judgements(model, model.front_end.audio(talk)):
        if (index := each.line.number) >= 0:
            misfit = int(misfits(each.logs, rule.tables))
            thresholds[index] = max(min(misfit - _MARGIN, thresholds[index]), rule.border - _STRICTEST)
    return replace(model, board_rule=replace(rule, thresholds=tuple(thresholds)))


def judgements(model: Model, symbols: Bytes) -> list[Judgement]:
    """The twin's, for the signs of each word that ends. No word is accepted, so none hides the next."""
    hidden, output = (np.zeros(TABLES[name], np.int16) for name in ("hidden", "output"))
    refusing = replace(
        model, board_rule=BoardRule(hidden, output, 0, (n.HALF_MIN // 2,) * len(model.all_labels))
    )
    return Twin(flash_model(refusing)).push_coded(Coded(symbols, np.zeros(len(symbols), bool)))
