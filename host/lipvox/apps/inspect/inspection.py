"""Recognising one take while keeping what each step made of it."""

from collections.abc import Iterator

import numpy as np

from lipvox.apps.inspect.observation import GLIMPSES, Glimpse, Observation, word_path
from lipvox.decoder.recogniser import Recogniser
from lipvox.frontend.clips import Clip, LipExtractor
from lipvox.frontend.encoder import VIDEO
from lipvox.frontend.registry import sound_feature
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.media.chunks import Chunk, Picture
from lipvox.media.files import read_media
from lipvox.model.model import Model
from lipvox.scorer.interface import Scorer
from lipvox.storage import PathLike
from lipvox.vision.lip_window import LipWindow
from lipvox_hw.errors import LipvoxError
from lipvox_hw.extras import require


class Inspection(Observation):
    def save(self, path: PathLike) -> None:
        """Draw it as a PNG file."""
        require("plots", "drawing a take")
        from lipvox.apps.inspect.drawing import write_picture

        write_picture(self, path)


def inspect(
    model: Model,
    path: PathLike,
    start: float | None = None,
    end: float | None = None,
    *,
    board: str | Scorer = "cpu",
    streams: str = "both",
) -> Inspection:
    """Recognise a file, or the stretch of it between two times in seconds."""
    with Recogniser(model, board, streams=streams) as recogniser:
        config, watching = model.front_end.config, VIDEO in recogniser.streams
        extractor, glimpses = LipExtractor(config, recogniser.streams, recogniser.board), list[Glimpse]()

        def watched() -> Iterator[Chunk]:
            window = LipWindow()
            for chunk in read_media(path, start, end, pictures=watching):
                yield chunk  # by the time this returns, the watcher has seen it
                if isinstance(chunk, Picture) and (mouth := extractor.mouth):
                    pixels, bounds = window.cut(chunk, mouth)
                    [reading] = recogniser.board.read_lips([pixels], [bounds])
                    contour = window.locate(reading.contour)
                    glimpses.append(Glimpse(chunk.time, mouth, pixels, bounds, reading, contour))

        clip = Clip.of(watched(), extractor, str(path))
        frames = clip.encoded(model.front_end, recogniser.streams)
        if frames is None:
            raise LipvoxError(f"{path}: lasts under 10 ms, too short to draw")
        result, spans = recogniser.decide(frames, start or 0.0), recogniser.best_path(frames).spans
    paths = [word_path(model, recogniser.graph.words[arc], frames, *ends) for arc, *ends in spans]
    first, last = (spans[0].start, spans[-1].end) if spans else (0, len(frames.weight))
    shown = _nearest(glimpses, np.linspace(first, last, GLIMPSES) / FRAME_RATE + config.lag)
    # The file is read again, because a take's pictures may not fit in memory.
    wanted = shown[len(shown) // 2].time if shown else -np.inf
    chunks = read_media(path, start, end, pictures=watching)
    picture = next((c.bgr()[..., ::-1] for c in chunks if isinstance(c, Picture) and c.time >= wanted), None)
    power = sound_feature(config.sound).bands.of(clip.samples)
    return Inspection(model, start or 0.0, result, power, frames, paths, shown, picture)


def _nearest(glimpses: list[Glimpse], moments: np.ndarray) -> list[Glimpse]:
    if not glimpses:
        return []
    distances = np.abs(np.subtract.outer(moments, [glimpse.time for glimpse in glimpses]))
    return [glimpses[place] for place in np.unique(distances.argmin(axis=1))]
