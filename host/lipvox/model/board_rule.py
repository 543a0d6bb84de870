"""What a model adds for a board that listens by itself."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class BoardRule:
    """Its numbers are in the formats of `lipvox_hw.alone.numbers`."""

    hidden: np.ndarray  #: the judge's weights: [HIDDEN, SIGNS + 1]
    output: np.ndarray  #: [HIDDEN]
    border: int  #: the threshold of a word that talk never comes near to
    thresholds: tuple[int, ...]  #: by each label's index, the misfit at which its confidence is 50%

    @property
    def tables(self) -> dict[str, np.ndarray]:
        return {"hidden": self.hidden, "output": self.output}
