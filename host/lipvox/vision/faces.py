"""Chooses one face and follows it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lipvox.media.chunks import Picture, Pixels
from lipvox.vision.cascade import search_around, search_picture
from lipvox.vision.pose import Face
from lipvox.vision.sketch import SketchFit, fit_sketch


class _Search(NamedTuple):
    smallest: float  #: face width as a fraction of the picture's shorter side
    largest: float
    roll: float
    every: float  #: seconds: small faces cost most to look for


#: Largest faces first. The ranges overlap so that no face falls between two.
SEARCHES = (
    _Search(0.36, 1.0, 0.0, 0.1),
    _Search(0.2, 0.48, 0.0, 0.45),
    _Search(0.28, 1.0, -0.4, 1.0),
    _Search(0.28, 1.0, 0.4, 1.0),
    _Search(0.12, 0.27, 0.0, 2.0),
)
SMALLEST_FACE = 32  #: pixels
#: Dark-framed glasses spoil the likeness, so a doubtful face counts, but only where there is no sure one.
LEAST_LIKENESS, SURE_LIKENESS = 0.3, 0.45
LEAST_CONTRAST = 1.5  #: grey levels
MOST_ROLL = math.radians(45)
LEAST_PATIENCE, PATIENCE = 0.15, 1.0  #: seconds for which a hidden face keeps its turn
REVIEW_EVERY = 1.0  #: seconds
UNCONFIRMED = 4.0  #: seconds after which what the cascade no longer takes for a face is dropped
TAKEOVER = 1.5  #: how many times wider another face must be
#: The frame of glasses is thinner than this share of the face, and darker than this share of the skin.
FRAME_WIDTH, FRAME_SHADE = 0.085, 0.35


class FaceTracker:
    """Follows one face through one stream, never looking ahead.

    It takes the largest face, and keeps it until it has been out of sight for PATIENCE seconds
    or a face TAKEOVER times as wide appears.
    """

    def __init__(self) -> None:
        self._forget((0, 0))

    def _forget(self, shape: tuple[int, ...]) -> None:
        self._shape = shape
        self._last: SketchFit | None = None
        self._now = self._found = self._seen = self._confirmed = self._reviewed = -math.inf
        self._searched = [-math.inf] * len(SEARCHES)
        self._unframed = [-math.inf] * len(SEARCHES)  # when each search was last made without frames
        self._wears_glasses = False

    def find(self, picture: Picture) -> Face | None:
        """The face in the stream's next picture, or None when it cannot be seen."""
        grey, now = picture.grey, picture.time
        if grey.shape != self._shape or now < self._now:
            self._forget(grey.shape)
        self._now = now
        # Patience is earned, so that one false find cannot hold up the search for the real face.
        patience = min(PATIENCE, self._seen - self._found + LEAST_PATIENCE)
        if self._last and (now - self._seen > patience or now - self._confirmed > UNCONFIRMED):
            self._last = None
        fit = self._follow(grey, self._last) if self._last else self._search(grey)
        if fit is None:
            return None
        self._last, self._seen = fit, now
        return fit.face

    def _follow(self, grey: Pixels, last: SketchFit) -> SketchFit | None:
        shown, grey = grey, _without_frames(grey, last.face.size) if self._wears_glasses else grey
        fits = _fit_faces(grey, [last.face])
        steady = bool(fits) and _is_steady(fits[0], last)
        if steady:
            if self._now - self._reviewed < REVIEW_EVERY:
                return fits[0]
            self._reviewed = self._now
            if nearer := self._search(shown, TAKEOVER * last.face.size):
                return nearer
        # The cascade catches a face that jumped, and a sketch that slipped on to the wrong features.
        if found := _fit_faces(grey, search_around(grey, last.face, 0.25 if steady else 0.6)):
            self._confirmed = self._now
            fits.append(min(found, key=lambda fit: abs(fit.face.centre - last.face.centre)))
        return max(fits, key=lambda fit: fit.likeness, default=None)

    def _search(self, grey: Pixels, wider_than: float = 0) -> SketchFit | None:
        darkest, brightest, _, _ = cv2.minMaxLoc(grey[::8, ::8])
        if brightest - darkest < 8 * LEAST_CONTRAST:
            return None
        side, found, bare = min(grey.shape), None, list[SketchFit]()
        for index, (least, most, roll, every) in enumerate(SEARCHES):
            smallest = max(least * side, SMALLEST_FACE, 0.8 * wider_than)
            if smallest > most * side or self._now - self._searched[index] < every:
                continue
            self._searched[index] = self._now
            fits = _fit_faces(grey, search_picture(grey, smallest, most * side, roll))
            fits = [fit for fit in fits if fit.face.size > wider_than]
            is_due = fits or self._now - self._unframed[index] >= REVIEW_EVERY
            if is_due and not wider_than and all(fit.likeness <= SURE_LIKENESS for fit in fits):
                self._unframed[index], unframed = self._now, _without_frames(grey, 1.3 * smallest)
                bare += _fit_faces(unframed, search_picture(unframed, smallest, most * side, roll))
                fits += bare
            if sure := [fit for fit in fits if fit.likeness > SURE_LIKENESS]:
                found = max(sure, key=lambda fit: fit.face.size)
                break
            if not wider_than:
                found = max([*fits, *filter(None, [found])], key=lambda fit: fit.likeness, default=None)
        if found:
            self._found = self._confirmed = self._reviewed = self._now
            self._wears_glasses = found in bare
        return found


def _without_frames(grey: Pixels, face_width: float) -> Pixels:
    """Thick dark glasses hide a face from the cascade and mislead the sketch, so they are painted over."""
    width = round(FRAME_WIDTH * face_width) | 1
    skin = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((width, width), np.uint8))
    frames = cv2.dilate(
        cv2.compare(grey, cv2.convertScaleAbs(skin, alpha=FRAME_SHADE), cv2.CMP_LT), np.ones((3, 3))
    )
    return np.where(frames, skin, grey)


def _fit_faces(grey: Pixels, guesses: list[Face]) -> list[SketchFit]:
    """The guesses that prove to be faces. Of two in one place, the better fit stays."""
    fits = [fit for guess in guesses if _is_face(fit := fit_sketch(grey, guess), guess, grey)]
    return [fit for fit in fits if not any(_displaces(other, fit) for other in fits)]


def _displaces(other: SketchFit, fit: SketchFit) -> bool:
    return other.likeness > fit.likeness and abs(other.face.centre - fit.face.centre) < fit.face.size / 2


def _is_steady(fit: SketchFit, last: SketchFit) -> bool:
    return fit.likeness > last.likeness - 0.1 and abs(fit.face.axis / last.face.axis - 1) < 0.08


def _is_face(fit: SketchFit, guess: Face, grey: Pixels) -> bool:
    face = fit.face
    return (
        fit.likeness > LEAST_LIKENESS
        and fit.contrast > LEAST_CONTRAST
        and abs(face.roll) < MOST_ROLL
        and 0.7 < face.size / guess.size < 1.45
        and face.size > SMALLEST_FACE
        and 0 < face.centre.real < grey.shape[1]
        and 0 < face.centre.imag < grey.shape[0]
    )
