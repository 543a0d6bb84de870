"""What a model's words are made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import cast

import numpy as np

from lipvox.frontend.sliding import Floats
from lipvox_hw.contract.network import Centres, Chains, Move, Tables, origin
from lipvox_hw.contract.numbers import TRANSITION_MAX, TRANSITION_SHIFT


@dataclass(frozen=True)
class Word:
    """One way of saying one label."""

    label: str
    states: tuple[int, ...]  #: numbers among the model's states, which words share if built from phones
    speaker: str | None = None
    is_command: bool = True  #: otherwise it is modelled only to be ignored
    takes: int = 0  #: how many its own states were learnt from; 0 if they are shared, or that is not known
    threshold: float = 0.0  #: log odds that it needs beyond the usual, in a stream
    template: np.ndarray | None = field(
        default=None, compare=False
    )  #: [positions, dimensions], for the verifier
    spread: float = 0.0  #: the mean distance of its takes to the template


@dataclass(frozen=True)
class Phone:
    """A phoneme coupled with its viseme: a unit that words are built from."""

    name: str
    states: tuple[int, ...]
    speaker: str | None = None


@dataclass(frozen=True, eq=False)
class States:
    """A pool of pairs of an audio and a video state."""

    emissions: Centres | Tables
    leaving: Floats  #: [states, 2 * band + 1, Move]: cost of leaving each cell, in the emissions' units
    frames: Floats  #: [states]: how long each usually lasts

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def band(self) -> int:
        return self.leaving.shape[1] // 2

    def picked(self, states: Sequence[int]) -> States:
        rows = list(states)
        return States(picked(self.emissions, rows), self.leaving[rows], self.frames[rows])

    def followed_by(self, more: States) -> States:
        emissions = [
            np.concatenate(pair) for pair in zip(*map(_arrays, (self.emissions, more.emissions)), strict=True)
        ]
        leaving, frames = np.concatenate([self.leaving, more.leaving]), np.append(self.frames, more.frames)
        return States(type(self.emissions)(*emissions), leaving, frames)

    def chains(self) -> Chains:
        """These states, in order, as one word for a board."""
        steps = np.rint(entering_costs(self.leaving) / 2**TRANSITION_SHIFT)
        return Chains(self.emissions, np.minimum(steps, TRANSITION_MAX).astype(np.uint8))


def picked[Emitting: Centres | Tables](emissions: Emitting, states: Sequence[int] | slice) -> Emitting:
    return cast(Emitting, type(emissions)(*(array[states] for array in _arrays(emissions))))


def _arrays(emissions: Centres | Tables) -> list[np.ndarray]:
    return [getattr(emissions, field.name) for field in fields(emissions)]


def entering_costs(leaving: Floats) -> Floats:
    """One word's costs, listed under the cell that each move leads to, as a board wants them."""
    band = leaving.shape[1] // 2
    entering = np.zeros_like(leaving)
    for lead in range(-band, band + 1):
        for move in Move:
            back, before = origin(lead, move)
            if abs(before) <= band:
                entering[back:, band + lead, move] = leaving[: len(leaving) - back, band + before, move]
    return entering
