"""A board alone in NumPy: the oracle of its gateware, and `--alone --board cpu`."""

from itertools import pairwise

import numpy as np

from lipvox_hw.alone.flash_model import FlashModel
from lipvox_hw.alone.numbers import FILLER_COST
from lipvox_hw.contract.network import Frames, Integers, Replies
from lipvox_hw.contract.numbers import FULL_WEIGHT, VIDEO_SYMBOLS
from lipvox_sim.alone.decision import Decision, Judgement
from lipvox_sim.alone.front_end import Analyser, Cepstra, Coded, Coder
from lipvox_sim.golden import GoldenCore


class Twin:
    """Gives the board's integers however the sound is cut up, and OverflowError if one would wrap there."""

    def __init__(self, model: FlashModel) -> None:
        self.analyser, self.coder = Analyser(model.tables), Coder(model.tables)
        self._core, self._decision = GoldenCore(model.network), Decision(model)

    def push(self, words: Integers) -> list[Judgement]:
        """From a microphone's words to the judgements that they complete."""
        return self.push_cepstra(self.analyser.push(words))

    def push_cepstra(self, cepstra: Cepstra) -> list[Judgement]:
        return self.push_coded(self.coder.push(cepstra)) if len(cepstra.levels) else []

    def push_coded(self, coded: Coded) -> list[Judgement]:
        return list(self._decision.push(self.score(coded), coded.silent))

    def score(self, coded: Coded) -> Replies:
        symbols, runs = np.pad(coded.symbols, ((0, 0), (0, VIDEO_SYMBOLS))), []
        for start, stop in pairwise(sorted({0, *np.flatnonzero(coded.silent), len(symbols)})):
            weight, filler = (np.full(stop - start, value, np.uint8) for value in (FULL_WEIGHT, FILLER_COST))
            runs.append(
                vars(self._core.score(Frames(symbols[start:stop], weight, filler, coded.silent[start])))
            )
        return Replies(**{name: np.concatenate([run[name] for run in runs]) for name in runs[0]})
