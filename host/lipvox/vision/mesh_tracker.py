"""The default mouth finder: it follows the landmarks of each face, and cuts a window around its lips."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from lipvox.media.chunks import Picture, Pixels
from lipvox.vision.head_shift import HeadShift
from lipvox.vision.mediapipe import EYE_CORNERS, Landmarks, detect_faces, fit_mesh, is_same_face, view_of
from lipvox.vision.mouth import MOST_FACES, Mouth
from lipvox.vision.mouth_window import MouthWindow
from lipvox.vision.pose import Face

SEARCH_EVERY, REVIEW_EVERY = 0.1, 1.0  #: seconds: while a face is missing, and while none is
FIT_EVERY = 0.5  #: seconds: in between, the landmarks only slide with the head
PATIENCE = 1.0  #: seconds for which a hidden face keeps its place
#: Seconds. After so long without a mouth, few pictures are looked at: clutter can keep both networks busy.
IDLE_AFTER, IDLE_EVERY = 2.0, 0.3
SMALLEST_FACE = 24  #: pixels
_EYES_DOWN = 0.385  # of a face's box
_TILE = 0.45  # of the picture's longer side: the detector misses faces under a tenth of what it is shown


@dataclass(frozen=True)
class _Track:
    view: Face
    seen: float
    fitted_at: float
    fitted: Landmarks
    shift: HeadShift
    landmarks: Landmarks | None  #: in the latest picture
    window: MouthWindow

    @staticmethod
    def of(picture: Picture, landmarks: Landmarks, window: MouthWindow) -> _Track:
        view, now = view_of(landmarks), picture.time
        return _Track(view, now, now, landmarks, HeadShift(picture.grey, view), landmarks, window)

    def followed(self, picture: Picture) -> _Track:
        is_fresh = self.landmarks is not None and picture.time - self.fitted_at < FIT_EVERY
        if is_fresh and (shift := self.shift.to(picture.grey)) is not None:
            return replace(
                self, seen=picture.time, landmarks=self.fitted + np.array([shift.real, shift.imag, 0])
            )
        if (landmarks := _settled(picture.bgr(), self.view)) is None:
            return replace(self, landmarks=None)
        return _Track.of(picture, landmarks, self.window)


class MeshTracker:
    """A `CrowdFinder`. Faces take their places as they are found, the largest first."""

    def __init__(self, *, needs_eyes: bool = True) -> None:
        self._needs_eyes = needs_eyes  # the mesh can guess them, but a face is then found only now and then
        self._forget((0, 0), 0)

    def _forget(self, shape: tuple[int, ...], time: float) -> None:
        self._shape, self._tracks = shape, list[_Track]()
        self._now = self._searched = -math.inf
        self._idle_from = time + IDLE_AFTER
        self._tiles = itertools.cycle(_tiles(*shape))

    def find(self, picture: Picture) -> Mouth | None:
        return next(iter(self.find_all(picture)), None)

    def find_all(self, picture: Picture) -> list[Mouth | None]:
        if picture.grey.shape != self._shape or picture.time < self._now:
            self._forget(picture.grey.shape, picture.time)
        if self._idle_from < picture.time < self._now + IDLE_EVERY:
            return [None] * len(self._tracks)
        self._now = picture.time
        if min(self._shape) < SMALLEST_FACE:
            return []
        picture = replace(picture, bgr=cache(picture.bgr))
        self._follow(picture)
        is_complete = self._tracks and all(track.landmarks is not None for track in self._tracks)
        if self._now - self._searched >= (REVIEW_EVERY if is_complete else SEARCH_EVERY):
            self._search(picture)
        mouths = [
            None if track.landmarks is None else track.window.cut(picture, track.landmarks)
            for track in self._tracks
        ]
        if any(mouths):
            self._idle_from = self._now + IDLE_AFTER
        return mouths

    def _follow(self, picture: Picture) -> None:
        kept: list[_Track] = []
        for track in (track.followed(picture) for track in self._tracks):
            # When one face passes before another, both meshes end on the nearer.
            if self._now - track.seen <= PATIENCE and not any(is_same_face(track.view, t.view) for t in kept):
                kept.append(track)
        self._tracks = kept

    def _search(self, picture: Picture) -> None:
        """The whole picture; then one tile of it, or in a stream's first picture all until a face shows."""
        height, width = self._shape
        is_first, self._searched = self._searched == -math.inf, self._now
        self._admit(picture, Face(complex(width, height) / 2, max(width, height)))
        for _ in range(len(list(_tiles(height, width))) if is_first else 1):
            if not (is_first and self._tracks):
                self._admit(picture, next(self._tiles))

    def _admit(self, picture: Picture, area: Face) -> None:
        for view in sorted(detect_faces(picture.bgr(), area), key=lambda view: -view.size):
            seen = [track for track in self._tracks if track.landmarks is not None]
            if len(seen) == MOST_FACES or any(is_same_face(view, track.view) for track in seen):
                continue
            if (landmarks := _settled(picture.bgr(), view)) is None:
                continue
            if self._needs_eyes and landmarks[list(EYE_CORNERS), 1].min() < 0:
                continue
            found = _Track.of(picture, landmarks, MouthWindow())
            hidden = [place for place, track in enumerate(self._tracks) if track.landmarks is None]
            if any(is_same_face(found.view, track.view) for track in seen):
                continue
            if hidden:  # most likely that face, which moved too fast to follow
                nearest = min(hidden, key=lambda place: abs(self._tracks[place].view.centre - view.centre))
                self._tracks[nearest] = found
            else:
                self._tracks.append(found)


def shows_mouth_alone(pictures: Iterable[Picture]) -> bool:
    """Whether one of a take's first pictures shows lips, under eyes that would lie above it."""
    mouths = map(MeshTracker(needs_eyes=False).find, itertools.islice(pictures, 40))
    return any(mouth and mouth.face.top + _EYES_DOWN * mouth.face.height < 0 for mouth in mouths)


def _tiles(height: int, width: int) -> Iterator[Face]:
    """Squares that overlap, the middle ones first."""
    side = max(_TILE * max(height, width), 1)
    ys, xs = (
        np.linspace(side / 2, length - side / 2, max(math.ceil(length / side / 0.8), 1))
        for length in (height, width)
    )
    centres = [complex(x, y) for y in ys for x in xs]
    return (Face(at, side) for at in sorted(centres, key=lambda at: abs(at - complex(width, height) / 2)))


def _settled(bgr: Pixels, view: Face) -> Landmarks | None:
    """The mesh errs towards the middle of its view, so it looks again if the face was not there."""
    for _ in range(3):
        if (landmarks := fit_mesh(bgr, view)) is None:
            return None
        before, view = view, view_of(landmarks)
        if abs(view.centre - before.centre) < 0.03 * view.size and abs(view.axis / before.axis - 1) < 0.06:
            break
    return landmarks if view.size > 1.5 * SMALLEST_FACE else None
