"""Which word or sentence one take holds, if any."""

from typing import NamedTuple, Self

import numpy as np

from lipvox.decoder.decision import Judge, streams_used
from lipvox.decoder.results import Result
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.frontend.clips import Clip, LipExtractor
from lipvox.frontend.encoder import Encoded, named_streams
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.media.chunks import Samples
from lipvox.media.files import read_media
from lipvox.model.graph import WordSpan
from lipvox.model.model import Model
from lipvox.scorer.interface import Scorer
from lipvox.scorer.opening import open_board
from lipvox.storage import PathLike
from lipvox_hw.contract.network import Replies
from lipvox_hw.contract.numbers import DEAD
from lipvox_hw.errors import LipvoxError


class BestPath(NamedTuple):
    """The board's best way through one take."""

    spans: list[WordSpan]
    cost: int | None
    replies: Replies


class Recogniser:
    """Keeps a model on a board, and recognises one take after another."""

    def __init__(
        self,
        model: Model,
        board: str | Scorer = "cpu",
        *,
        streams: str = "both",
        sensitivity: Sensitivity | float | None = None,
    ) -> None:
        self.model, self.streams = model, model.front_end.usable(named_streams(streams))
        self.routes = model.routes()
        self.judge = Judge(model, self.routes, Sensitivity.of(sensitivity))
        self._owns_board = isinstance(board, str)
        self.board = open_board(board) if isinstance(board, str) else board
        try:
            self.board.load(self.routes.network)
        except BaseException:
            self.close()
            raise

    def recognise(self, path: PathLike, start: float | None = None, end: float | None = None) -> Result:
        """A sound or video file, or the stretch of it between two times in seconds."""
        chunks = read_media(path, start, end, pictures="video" in self.streams)
        clip = Clip.of(chunks, LipExtractor(self.model.front_end.config, self.streams, self.board), str(path))
        return self.decide(clip.encoded(self.model.front_end, self.streams), start or 0.0)

    def recognise_samples(self, samples: Samples) -> Result:
        """Mono sound at 16 kHz, with full scale at 1."""
        mono = np.atleast_1d(np.squeeze(np.asarray(samples, np.float32)))
        if mono.ndim > 1 or not np.isfinite(mono).all():
            raise LipvoxError(f"samples of shape {np.shape(samples)} are not one channel of finite numbers")
        return self.decide(Clip(mono, []).encoded(self.model.front_end, self.streams))

    def decide(self, frames: Encoded | None, start: float = 0.0) -> Result:
        if frames is None:
            return Result(None, False, None, ())
        path = self.best_path(frames)
        verdict = self.judge.verdict(path.spans, frames, path.replies.least, start * FRAME_RATE)
        if verdict is None:
            return Result(None, False, path.cost, streams_used(frames))
        return Result(verdict.heard, verdict.accepted, path.cost, verdict.heard.streams)

    def best_path(self, frames: Encoded) -> BestPath:
        replies = self.board.score(frames.for_board(restart=True))
        score, node = min((int(replies.score[-1, node]), node) for node in self.routes.finals)
        if score == DEAD:
            return BestPath([], None, replies)
        return BestPath(
            self.routes.traced(replies, node, len(replies)), score + int(replies.offset.sum()), replies
        )

    def close(self) -> None:
        """Close the board, if it was opened here."""
        if self._owns_board:
            self.board.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
