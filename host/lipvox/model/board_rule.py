"""What a model adds for a board that listens by itself."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lipvox_hw.contract.network import Bytes


@dataclass(frozen=True, eq=False)
class BoardRule:
    """Its numbers are in the formats of `lipvox_hw.alone.numbers`."""

    cohort: Bytes  #: [centres, AUDIO_SYMBOLS]: speech in general
    hidden: np.ndarray  #: the judge's weights: [HIDDEN, SIGNS + 1]
    output: np.ndarray  #: [HIDDEN]
    thresholds: Mapping[str, int]  #: for each command, the misfit at which its confidence is 50%
