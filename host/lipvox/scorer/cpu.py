"""The golden model as a board."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lipvox.scorer.interface import Scorer
from lipvox_hw.contract.network import Bytes, Frames, Network, Replies
from lipvox_sim.golden import GoldenCore

if TYPE_CHECKING:
    from lipvox_hw.contract.lips import LipBounds, LipReading


class CpuScorer(Scorer):
    def __init__(self) -> None:
        self._loaded: tuple[Network, GoldenCore] | None = None

    def load(self, network: Network) -> None:
        self._loaded = network, GoldenCore(network)

    def score(self, frames: Frames) -> Replies:
        if self._loaded is None:
            raise RuntimeError("load a network before scoring")
        network, core = self._loaded
        network.check(frames)
        return core.score(frames)

    def read_lips(self, pictures: Sequence[Bytes], bounds: Sequence[LipBounds]) -> list[LipReading]:
        from lipvox_sim.golden_lips import read_lips

        return [read_lips(rgb, its_bounds) for rgb, its_bounds in zip(pictures, bounds, strict=True)]

    def close(self) -> None:
        self._loaded = None
