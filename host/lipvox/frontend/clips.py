"""From sound and pictures to sound and lip measurements. No picture is kept."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lipvox import limits
from lipvox.data.takes import Take
from lipvox.frontend.encoder import AUDIO, VIDEO, Encoded, Encoder, FrontEnd, FrontEndConfig, Streams
from lipvox.frontend.lip_track import LipSample
from lipvox.frontend.registry import LipMeter, lip_feature, mouth_finder
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.frontend.spectrum import HOP
from lipvox.media.chunks import SAMPLE_RATE, Chunk, Picture, Samples, Sound
from lipvox.media.files import read_sound, read_stretches
from lipvox.scorer.interface import BoardLost, Scorer
from lipvox.storage import PathLike
from lipvox.vision.mouth import CrowdFinder, Mouth, MouthFinder
from lipvox_hw.errors import LipvoxError

_NOISE_SECONDS = 300


class LipExtractor:
    """Follows and measures the mouths in one stream."""

    def __init__(self, config: FrontEndConfig, streams: Streams, board: Scorer) -> None:
        self.mouths: list[Mouth | None] = []  #: in the latest picture, each in its face's place
        self.followed = 0  #: the place of the face that `mouth` gives
        self._config, self._watching = config, VIDEO in streams
        # Made at the first picture, so that a sound file never pays for importing OpenCV.
        self._finder: MouthFinder | None = None
        self._meters: dict[int, LipMeter] = defaultdict(lambda: lip_feature(config.lips).meter(board))

    @property
    def mouth(self) -> Mouth | None:
        return (
            self.mouths[self.followed] if self.followed < len(self.mouths) else next(iter(self.mouths), None)
        )

    def watch(self, picture: Picture) -> dict[int, LipSample]:
        """The measurements of each mouth that can be seen, by its face's place."""
        if not self._watching:
            return {}
        finder = self._finder = self._finder or mouth_finder(self._config.finder)
        self.mouths = finder.find_all(picture) if isinstance(finder, CrowdFinder) else [finder.find(picture)]
        return {
            place: LipSample(picture.time, values)
            for place, mouth in enumerate(self.mouths)
            if mouth and (values := self._meters[place](picture, mouth)) is not None
        }


@dataclass(frozen=True, eq=False)
class Clip:
    """All that is sensed of one take."""

    samples: Samples
    lips: list[LipSample]  #: of the mouth that moves most
    others: tuple[list[LipSample], ...] = ()  #: of each further face
    filmed: bool = False  #: it had pictures, with or without a face

    @staticmethod
    def of(chunks: Iterable[Chunk], extractor: LipExtractor, name: str) -> Clip:
        sounds, faces, filmed = [np.zeros(0, np.float32)], defaultdict(list), False
        for chunk in chunks:
            if isinstance(chunk, Sound):
                limits.TAKE_SECONDS.check(chunk.time + len(chunk.samples) // SAMPLE_RATE, name)
                sounds.append(chunk.samples)
                continue
            filmed = True
            for place, sample in extractor.watch(chunk).items():
                faces[place].append(sample)
        lips, *others = sorted(faces.values(), key=_movement, reverse=True) or [[]]
        return Clip(np.concatenate(sounds), lips, tuple(others), filmed)

    def between(self, first: int, last: int) -> Clip:
        """These frames. The pictures around them stay, since a camera may lag."""
        start, end = first / FRAME_RATE, last / FRAME_RATE
        lips, *others = (
            [LipSample(s.time - start, s.values) for s in face if start - 1 < s.time < end + 1]
            for face in (self.lips, *self.others)
        )
        return Clip(self.samples[first * HOP : last * HOP], lips, tuple(others), self.filmed)

    def encoded(self, front_end: FrontEnd, streams: Streams) -> Encoded | None:
        encoder = Encoder(front_end, streams)
        encoder.add(Sound(0.0, self.samples))
        for sample in self.lips:
            encoder.add(sample)
        return encoder.drain(last=True, whole_take=True)

    def other_views(self, front_end: FrontEnd, streams: Streams, lags: Sequence[float]) -> Iterator[Encoded]:
        """Encoded with each further face, and then with the pictures later by each of these lags."""
        views = [(lips, 0.0) for lips in self.others] + [(self.lips, lag) for lag in lags if AUDIO in streams]
        for lips, later in views if VIDEO in streams else ():
            if lips and (frames := Clip(self.samples, lips).encoded(front_end.delayed(later), streams)):
                yield frames


def _movement(lips: list[LipSample]) -> float:
    return float(np.var([sample.values for sample in lips], axis=0).sum()) * len(lips)


def read_noise(path: PathLike) -> Samples:
    """The first few minutes of a recording of noise."""
    samples = read_sound(path, 0, _NOISE_SECONDS)
    if len(samples) < SAMPLE_RATE // 10 or not np.ptp(samples):
        raise LipvoxError(f"{path}: is silent or too short; record a few seconds of the noise")
    return samples


def read_clips[Result](
    takes: Sequence[Take],
    config: FrontEndConfig,
    streams: Streams,
    board: Scorer,
    digest: Callable[[Take, Clip], Result],
) -> Iterator[tuple[Take, Result | LipvoxError]]:
    """`digest` of each take's clip, or why it cannot be read. Each file is opened once; every core works."""
    by_file: dict[Path | Take, list[Take]] = defaultdict(list)
    for take in takes:
        by_file[take if take.chunks else take.path].append(take)

    def read(path: Path | Take) -> list[tuple[Take, Result | LipvoxError]]:
        ordered = sorted(by_file[path], key=lambda take: take.start or 0.0)
        stretches: Iterable[Iterable[Chunk]] = (take.chunks for take in ordered)
        if isinstance(path, Path):
            stretches = read_stretches(path, [(t.start, t.end) for t in ordered], pictures=VIDEO in streams)
        results: list[tuple[Take, Result | LipvoxError]] = []
        for take, chunks in zip(ordered, stretches, strict=True):
            try:
                results.append(
                    (take, digest(take, Clip.of(chunks, LipExtractor(config, streams, board), take.name)))
                )
            except BoardLost:
                raise
            except LipvoxError as fault:
                results.append((take, fault))
        return results

    if VIDEO in streams and board.sizes and lip_feature(config.lips).uses_board:
        for path in by_file:  # a link serves one thread, and the caller may be scoring on it
            yield from read(path)
        return
    workers = os.cpu_count() or 1
    pending: deque[Future[list[tuple[Take, Result | LipvoxError]]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for path in by_file:
            pending.append(pool.submit(read, path))
            if len(pending) > 2 * workers:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()
