"""From a model to what a board alone holds in its flash."""

import math

from lipvox.alone.network import alone_network, obstacle, usual_frames
from lipvox.alone.tables import front_end_tables
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.frontend.coders import Projection
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.model.model import Model
from lipvox.model.parts import Word
from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.flash_model import FlashModel, Role, WordRecord
from lipvox_hw.errors import LipvoxError

_NEVER = 101  # percent
_LONGEST_WAKE_SECONDS = 300


def flash_model(
    model: Model, sensitivity: Sensitivity | None = None, wake: str | None = None, wake_seconds: float = 3.0
) -> FlashModel:
    """With `wake`, one of the labels, only the command that starts within `wake_seconds` of it counts."""
    sensitivity, rule = sensitivity or Sensitivity(), model.board_rule
    if reason := obstacle(model):
        raise LipvoxError(f"a board cannot run this model by itself: {reason}")
    if rule is None:
        raise LipvoxError("the model has no thresholds for a board alone; train it again")
    for label in [*sensitivity.words, *filter(None, [wake])]:
        if label not in model.labels:
            raise LipvoxError(f"the model has no word {label!r}")
    if not 0 <= wake_seconds <= _LONGEST_WAKE_SECONDS:
        raise LipvoxError(
            f"--wake-seconds is {wake_seconds:g}; a board alone waits at most {_LONGEST_WAKE_SECONDS}"
        )

    def record(word: Word, usual: int) -> WordRecord:
        if not word.is_command:
            return WordRecord(-1, usual, 0, _NEVER, n.HOLD, Role.COMMAND, "")
        label = word.label
        needed = math.ceil(round(100 * (1 - sensitivity.words.get(label, sensitivity.overall)), 6))
        hold = n.LONG_HOLD if any(other.startswith(f"{label} ") for other in model.labels) else n.HOLD
        role = Role.COMMAND if wake is None else Role.WAKE if label == wake else Role.WOKEN
        index = model.indices[label]
        # What `train --talk` takes off the word's confidence on the host, it takes off here too.
        threshold = rule.thresholds[index] - round(word.threshold * n.CONFIDENCE_SCALE * 2**n.LEVEL_BITS)
        return WordRecord(index, usual, threshold, needed, hold, role, label)

    assert isinstance(model.front_end.audio, Projection)
    return FlashModel(
        front_end_tables(model.front_end.audio) | rule.tables,
        alone_network(model),
        tuple(map(record, model.words, usual_frames(model), strict=True)),
        round(wake_seconds * FRAME_RATE),
    )
