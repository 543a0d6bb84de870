"""Discrete emissions: each state's chance of each symbol."""

from dataclasses import dataclass, replace

import numpy as np

from lipvox.frontend.sliding import Floats
from lipvox.training.lattice import Indices, Shares

#: The share of every state's chances that is spread evenly, so that no unseen symbol rules a word out.
FLOOR = 0.03
_PRIOR_FRAMES = 0.01  # a state without frames finds all symbols alike


@dataclass(frozen=True, eq=False)
class Table:
    """`Emissions` whose features are symbols."""

    chances: Floats  #: [states, symbols]

    @staticmethod
    def even(states: int, symbols: int) -> Table:
        return Table(np.full((states, symbols), 1 / symbols, np.float32))

    def costs(self, features: np.ndarray, states: Indices) -> Floats:
        return -np.log(self.chances[states, features[:, None]])

    def refit(self, features: np.ndarray, shares: Shares) -> Table:
        symbols = self.chances.shape[1]
        places = shares.state * symbols + features[shares.frame]
        counts = np.bincount(places, shares.weight, self.chances.size).reshape(-1, symbols)
        counts += _PRIOR_FRAMES / symbols
        chances = (1 - FLOOR) * counts / counts.sum(axis=1, keepdims=True) + FLOOR / symbols
        return replace(self, chances=chances.astype(np.float32))
