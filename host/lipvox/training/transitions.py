"""The coupled transitions: whether each chain advances depends on the states of both."""

import numpy as np

from lipvox.frontend.sliding import Floats
from lipvox_hw.contract.network import Move

_USUAL_ADVANCE = 0.3
_PRIOR_FRAMES = 4.0


def leaving_costs(moves: np.ndarray) -> Floats:
    """Costs of leaving each cell, from counts of the moves made: both [states, columns, Move]."""
    frames = moves.sum(axis=-1) + _PRIOR_FRAMES
    audio, video = (
        (moves[..., Move.BOTH] + moves[..., alone] + _PRIOR_FRAMES * _USUAL_ADVANCE) / frames
        for alone in (Move.AUDIO, Move.VIDEO)
    )
    if moves.shape[1] == 1:  # without a band the chains are one
        chances = [1 - audio, audio, np.ones_like(audio), np.ones_like(audio)]
    else:
        chances = [(1 - audio) * (1 - video), audio * video, audio * (1 - video), (1 - audio) * video]
    return -np.log(np.stack(chances, axis=-1)).astype(np.float32)
