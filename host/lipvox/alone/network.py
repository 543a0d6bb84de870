"""The network that a board alone scores, and which models it can."""

import numpy as np

from lipvox.frontend.coders import Projection
from lipvox.model.learnt_rule import COHORT_CENTRES, LearntRule
from lipvox.model.model import Model
from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.flash_model import MOST_WORDS
from lipvox_hw.contract.image import rows_needed
from lipvox_hw.contract.network import Arc, Centres, Chains, Move, Network
from lipvox_hw.contract.numbers import BOARD_BAND, SYMBOLS, TRANSITION_MAX

#: Stands in while a model is being sized.
_BLANK_COHORT = Centres(
    np.zeros((1, COHORT_CENTRES, SYMBOLS), np.uint8), np.zeros((1, COHORT_CENTRES, 2), np.uint8)
)
#: Within these the board's sums cannot overflow. Trained models stay below a third of each.
_LARGEST_WEIGHT, _LARGEST_OFFSET = 100, 45


def alone_network(model: Model) -> Network:
    """Its first arcs are the model's words. `numbers.Node` tells what the others are for."""
    # Entering again is always cheaper than staying, so each of these lasts one frame.
    transitions = np.zeros((1, 2 * model.states.band + 1, len(Move)), np.uint8)
    transitions[..., Move.STAY] = TRANSITION_MAX
    cohort = model.rule.cohort.centres if isinstance(model.rule, LearntRule) else _BLANK_COHORT
    speech = Chains(Centres(cohort.symbols, np.full_like(cohort.biases, n.COHORT_BIAS)), transitions)
    background = Chains(model.background, transitions)
    pause, word, _, _ = nodes = list(map(int, n.Node))
    arcs = [Arc(model.states.picked(each.states).chains(), pause, word) for each in model.words]
    arcs += [Arc(background, source, pause) for source in (pause, word)]
    arcs += [Arc(background, pause, n.Node.BACKGROUND), Arc(speech, pause, n.Node.COHORT)]
    return Network(tuple(arcs), len(nodes), frozenset({pause}))


def alone_rows(model: Model) -> int:
    return rows_needed(alone_network(model), n.SIZES)


def usual_frames(model: Model) -> list[int]:
    """For each word."""
    return [max(round(model.states.frames[list(word.states)].sum()), 1) for word in model.words]


def obstacle(model: Model) -> str | None:
    """Why a board cannot run this model by itself, if it cannot."""
    projection = model.front_end.audio
    if projection is None:
        return "it has only a microphone, and the model knows only lips; train with sound"
    if not isinstance(projection, Projection) or model.front_end.config.sound != "cepstra":
        return "it computes only the default features; train without --preset"
    if model.hears_sentences:
        return "it hears single commands, not sentences; train on single commands, without --grammar"
    if not isinstance(model.rule, LearntRule):
        return "the model was trained by lipvox 0.1.0 or with a lexicon; train it again, without --lexicon"
    varied, fewer = "train on more varied takes", "teach fewer words or speakers"
    limits = [
        ("a band of {}", model.states.band, BOARD_BAND, "train with --band 1"),
        ("{} words", max(len(model.words), len(model.all_labels)), MOST_WORDS, fewer),
        (
            "{} rows",
            alone_rows(model),
            n.SIZES.rows,
            "train all its words again, with fewer --centres if need be",
        ),
        ("a command of {} frames", max(usual_frames(model)), n.LONGEST_WORD, "teach a shorter one"),
        ("projection weights of {}", int(np.abs(projection.matrix).max()), _LARGEST_WEIGHT, varied),
        ("projection offsets of {}", int(np.abs(projection.offset).max()), _LARGEST_OFFSET, varied),
    ]
    for what, needed, limit, remedy in limits:
        if needed > limit:
            return f"the model has {what.format(needed)} and the limit is {limit}; {remedy}"
    return None
