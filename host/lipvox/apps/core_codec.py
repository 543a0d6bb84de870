"""The bytes that a scoring core in one's own design takes and gives. See docs/own-design.md."""

import math

from lipvox.frontend.clips import Clip, LipExtractor
from lipvox.frontend.encoder import VIDEO
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.media.files import read_media
from lipvox.model.model import Model
from lipvox.scorer.cpu import CpuScorer
from lipvox.scorer.own_core import checked_replies
from lipvox.storage import PathLike
from lipvox_hw.contract.image import pack_frames, pack_image, reply_bytes
from lipvox_hw.contract.network import Replies
from lipvox_hw.contract.sizes import wide_core
from lipvox_hw.errors import LipvoxError


class CoreCodec:
    """Turns a model and recordings into a core's messages, and reads its replies.

    With `listening` the network lets one command follow another without end; otherwise it hears one take.
    """

    def __init__(self, model: Model, *, listening: bool = False) -> None:
        self._model, self._graph = model, model.decoding_graph(listening=listening)
        self.network = self._graph.network
        spoken = [word.label if word.is_command else "" for word in self._graph.words]
        #: Each arc's word. It is empty for the background and for noises.
        self.arc_words = (*spoken, *[""] * (len(self.network.arcs) - len(spoken)))
        #: The nodes at which a command is complete.
        self.final_nodes = tuple(sorted(self._graph.finals))

    def image(self, lanes: int) -> bytes:
        """The message that loads the model into a core of so many lanes."""
        return pack_image(self.network, wide_core(lanes))

    def frames(self, path: PathLike, start: float | None = None, end: float | None = None) -> bytes:
        """One message with a frame for each 10 ms of a sound or video file. The first restarts the core."""
        front_end = self._model.front_end
        chunks = read_media(path, start, end, pictures=VIDEO in front_end.streams)
        clip = Clip.of(chunks, LipExtractor(front_end.config, front_end.streams, CpuScorer()), str(path))
        encoded = clip.encoded(front_end, front_end.streams)
        if encoded is None:
            raise LipvoxError(f"{path} is too short for one frame: give a longer recording")
        return pack_frames(encoded.for_board(self._model.decoder.filler_cost, restart=True), self.network)

    def replies(self, packed: bytes) -> Replies:
        """Every field of these replies, as arrays with a row for each frame."""
        begun = math.ceil(len(packed) / reply_bytes(self.network))
        return checked_replies(packed, self.network, max(begun, 1))

    def words(self, packed: bytes) -> list[tuple[str, float, float]]:
        """Each word of the best path, with its start and end in seconds, from all replies since a restart.

        Nothing is rejected: some word always fits best.
        """
        replies = self.replies(packed)
        node = min(self.final_nodes, key=replies.score[-1].__getitem__)
        spans = self._graph.traced(replies, node, len(replies))
        timed = ((self.arc_words[arc], start / FRAME_RATE, end / FRAME_RATE) for arc, start, end in spans)
        return [word for word in timed if word[0]]
