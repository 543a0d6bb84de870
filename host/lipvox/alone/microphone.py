"""Sound for a board alone, and from it."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

from lipvox.alone.console import Console
from lipvox.media.chunks import SAMPLE_RATE, Chunk, Sound
from lipvox.media.sources import Source
from lipvox.scorer.ports import open_port
from lipvox_hw.contract.network import Integers
from lipvox_hw.errors import LipvoxError
from lipvox_sim.alone.front_end import microphone_words
from lipvox_sim.alone.virtual_board import VirtualPort


def words_of(source: Source) -> Iterator[Integers]:
    """The source's sound as a microphone on the board would send it."""
    with closing(source.chunks(pictures=False)) as chunks:
        yield from (microphone_words(chunk.samples) for chunk in chunks if isinstance(chunk, Sound))


def open_alone(board: str, source: Source | None = None, flash: bytes = b"") -> Any:
    """The port that `--board` names. The virtual board has `flash` in its flash, and hears `source`."""
    if board == "sim":
        return VirtualPort(flash, words_of(source) if source else ())
    if board == "cpu":
        raise LipvoxError("--board cpu has no microphone, flash or port; name sim, auto or a serial port")
    if source:
        raise LipvoxError(
            "a real board hears its own microphone; leave out --input and --microphone, or use --board sim"
        )
    return open_port(board)


class BoardMicrophone:
    """A source of the samples that a board's own front end is given. The virtual board hears `source`."""

    has_pictures = False

    def __init__(self, board: str, source: Source | None = None) -> None:
        self.live = source is None
        self._board, self._source = board, source

    def rest_camera(self, resting: bool) -> None:
        pass

    def chunks(self, *, sound: bool = True, pictures: bool = True) -> Generator[Chunk]:
        port, count = open_alone(self._board, self._source), 0
        with closing(Console(port)) as console:
            for samples in console.samples():
                yield Sound(count / SAMPLE_RATE, samples)
                count += len(samples)
                if isinstance(port, VirtualPort) and port.is_drained:
                    return
