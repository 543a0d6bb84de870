"""An exported core in the user's own design, as a board. See docs/own-design.md."""

from collections.abc import Callable

import numpy as np

from lipvox.scorer.cpu import CpuScorer
from lipvox_hw.contract.image import pack_frames, pack_image, reply_bytes, unpack_replies
from lipvox_hw.contract.network import Frames, Network, Replies
from lipvox_hw.contract.numbers import FILLER, NO_ARC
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
        return checked_replies(packed, self._network, len(frames))


def checked_replies(packed: bytes, network: Network, count: int) -> Replies:
    if len(packed) != count * (size := reply_bytes(network)):
        raise LipvoxError(
            f"the core replied with {len(packed)} bytes, not {count * size}: give every reply of {size} bytes"
        )
    replies = unpack_replies(packed, network)
    is_arc = (replies.arc < len(network.arcs)) | (replies.arc == FILLER)
    if not np.all((replies.arc == NO_ARC) | (is_arc & (replies.age > 0))):
        raise LipvoxError("these replies are damaged, or answer another model; load this one's image")
    return replies
