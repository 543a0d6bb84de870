"""A second look at one word that a board has found: which of its states each frame belongs to."""

import numpy as np
from numpy.typing import NDArray


def state_starts(costs: np.ndarray) -> NDArray[np.intp]:
    """Where each state begins on the cheapest way through [frames, states] that visits all in order."""
    spent = np.zeros((costs.shape[1], len(costs) + 1))
    np.cumsum(costs.T, axis=1, out=spent[:, 1:])
    # One pass a state, not a frame: staying in a state costs a difference of its running sums.
    entering = np.full(spent.shape, np.inf)
    entering[0, 0] = 0
    handover = spent[:-1] - spent[1:]
    for state in range(1, len(spent)):
        np.minimum.accumulate(entering[state - 1, :-1], out=entering[state, 1:])
        entering[state] += handover[state - 1]
    starts, end = np.zeros(len(spent), np.intp), len(costs)
    for state in range(len(spent) - 1, 0, -1):
        starts[state] = end = int(entering[state, :end].argmin())
    return starts
