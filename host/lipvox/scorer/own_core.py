"""An exported core in the user's own design, as a board. See docs/own-design.md."""

from collections.abc import Callable

from lipvox.scorer.cpu import CpuScorer
from lipvox_hw.contract.image import pack_frames, pack_image, reply_bytes, unpack_replies
from lipvox_hw.contract.network import Frames, Network, Replies
from lipvox_hw.contract.sizes import wide_core
from lipvox_hw.errors import LipvoxError


class OwnCore(CpuScorer):
    """The exported core has no lip unit, so the host stands in for that."""

    def __init__(
        self, lanes: int, send_image: Callable[[bytes], object], exchange: Callable[[bytes], bytes]
    ) -> None:
        super().__init__()
        self._core, self._send_image, self._exchange = wide_core(lanes), send_image, exchange

    def load(self, network: Network) -> None:
        self._send_image(pack_image(network, self._core))
        self._network = network

    def score(self, frames: Frames) -> Replies:
        packed = self._exchange(pack_frames(frames, self._network))
        if len(packed) != (wanted := len(frames.weight) * reply_bytes(self._network)):
            raise LipvoxError(f"the core replied with {len(packed)} bytes, not {wanted}: return them all")
        return unpack_replies(packed, self._network)
