"""Where listening and recording get their chunks: from devices, or from a file that stands in for them."""

import time
from collections.abc import Generator, Iterator
from typing import Protocol, runtime_checkable

from lipvox.media.chunks import SAMPLE_RATE, Chunk, Sound
from lipvox.media.files import has_pictures, read_media
from lipvox.media.microphone import BLOCK_SECONDS
from lipvox.storage import PathLike


@runtime_checkable
class Source(Protocol):
    live: bool  #: it goes on whether or not it is read
    has_pictures: bool  #: final from the first chunk on

    def chunks(self, *, sound: bool = True, pictures: bool = True) -> Generator[Chunk]:
        """The stream. A device that is not needed is not opened; closing the generator closes the rest."""

    def rest_camera(self, resting: bool) -> None:
        """Stop the pictures, or start them again."""


class Playback:
    """A file, as fast as it can be read or, if `paced`, as fast as it was recorded."""

    live = False

    def __init__(self, path: PathLike, *, paced: bool = False, pictures: bool = True) -> None:
        self.has_pictures = has_pictures(path) and pictures
        self._path, self._paced, self._resting = path, paced, False

    def rest_camera(self, resting: bool) -> None:
        self._resting = resting

    def chunks(self, *, sound: bool = True, pictures: bool = True) -> Generator[Chunk]:
        began = time.perf_counter()
        for chunk in read_media(self._path, pictures=pictures and self.has_pictures):
            if not isinstance(chunk, Sound):
                yield from [] if self._resting else [chunk]
            elif not self._paced:
                yield chunk
            else:
                for block in _blocks(chunk):
                    time.sleep(
                        max(began + block.time + len(block.samples) / SAMPLE_RATE - time.perf_counter(), 0)
                    )
                    yield block


def _blocks(sound: Sound) -> Iterator[Sound]:
    size = round(BLOCK_SECONDS * SAMPLE_RATE)
    for first in range(0, len(sound.samples), size):
        yield Sound(sound.time + first / SAMPLE_RATE, sound.samples[first : first + size])
