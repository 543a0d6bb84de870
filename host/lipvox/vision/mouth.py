"""What a mouth finder reports."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from lipvox.media.chunks import Picture, Pixels

PATCH_WIDTH, PATCH_HEIGHT = 48, 32
MOST_FACES = 3  #: that are followed at once


class Box(NamedTuple):
    """A rectangle in a picture's pixels."""

    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True, eq=False)
class Mouth:
    face: Box
    box: Box  #: the part of the picture that `patch` shows
    patch: Pixels  #: [PATCH_HEIGHT, PATCH_WIDTH], grey
    turn: float = 0.0  #: radians by which the face looks past the camera, if the finder can tell


class MouthFinder(Protocol):
    """Follows one mouth through one stream. It never looks ahead."""

    def find(self, picture: Picture) -> Mouth | None:
        """The mouth in the stream's next picture, or None when none can be seen."""


@runtime_checkable
class CrowdFinder(MouthFinder, Protocol):
    """A finder that can follow several faces."""

    def find_all(self, picture: Picture) -> list[Mouth | None]:
        """In place of `find`: up to MOST_FACES mouths. Each keeps its place while those before it stay."""
