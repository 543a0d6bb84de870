"""What every scorer offers, whether it is the golden model or a board."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from lipvox_hw.contract.network import Bytes, Frames, Network, Replies
from lipvox_hw.errors import LipvoxError

if TYPE_CHECKING:
    from lipvox_hw.contract.lips import LipBounds, LipReading
    from lipvox_hw.contract.sizes import CoreSizes


class BoardLost(LipvoxError):
    """The board is gone, or its paths are. Open it again, load the network and restart."""


class Scorer(ABC):
    """Scores frames and reads lips. Every kind of board gives the same integers."""

    #: What the board can hold; None when there is no limit.
    sizes: CoreSizes | None = None

    @abstractmethod
    def load(self, network: Network) -> None:
        """Make this the network that is scored. The next frame starts as after a restart."""

    @abstractmethod
    def score(self, frames: Frames) -> Replies:
        """One reply a frame. Paths carry on from the call before, unless `frames.restart` is set."""

    @abstractmethod
    def read_lips(self, pictures: Sequence[Bytes], bounds: Sequence[LipBounds]) -> list[LipReading]:
        """Measure each RGB mouth picture under its own bounds."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
