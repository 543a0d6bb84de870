"""How often each finder sees a mouth, on GRID's speakers and before a webcam, and at what cost.

LIPVOX_DATA=FOLDER python benchmarks/mouth_tracking.py

It writes its table into docs/faces.md.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import cv2

from altered_pictures import Pictures, covered, picture, with_glasses
from corpora import DATA, GRID, Row
from doc_tables import write_tables
from lipvox.frontend.registry import mouth_finder
from lipvox.media.chunks import Picture, Pixels
from lipvox.media.files import read_media
from lipvox.pretrained import fetch_face_models
from lipvox.vision.faces import FaceTracker
from lipvox.vision.pose import Face

CLIPS_A_SPEAKER, SPOKEN = 2, (0.6, 2.2)  #: and these seconds of each
#: The pictures of the webcam clips in which a hand hides the lips, as a model labelled them by eye.
UNDER_A_HAND = {"01": range(14, 40)}


def _pictures(path: Path, *seconds: float) -> Pictures:
    return [chunk for chunk in read_media(path, *seconds) if isinstance(chunk, Picture)]


def _drawn_on(pictures: Pictures, draw: Callable[[Picture, Face], Pixels]) -> Pictures:
    heads = zip(pictures, map(FaceTracker().find, pictures), strict=True)
    return [picture(one.time, draw(one, head)) for one, head in heads if head]


def _glasses(one: Picture, head: Face) -> Pixels:
    return with_glasses(one.bgr(), head.centre - 0.115j * head.axis, head.axis)


def _cover(cover: str, one: Picture, head: Face) -> Pixels:
    return cv2.merge([covered(colour, head, cover) for colour in cv2.split(one.bgr())])


def _measured(clips: Iterable[tuple[Pictures, Sequence[int]]]) -> Iterator[str]:
    """Of each clip's pictures, those with these numbers count."""
    found, spent, shown = {"mesh": [], "tracker": []}, {"mesh": 0.0, "tracker": 0.0}, 0
    for pictures, counted in clips:
        shown += len(pictures)
        for name in found:
            start = time.process_time()
            mouths = list(map(mouth_finder(name).find, pictures))
            spent[name] += time.process_time() - start
            found[name] += [mouths[number] is not None for number in counted]
    yield str(len(found["mesh"]))
    for name, seen in found.items():
        yield from (f"{100 * sum(seen) / len(seen):.1f}", f"{1000 * spent[name] / shown:.1f}")


def _studio(draw: Callable[[Picture, Face], Pixels] | None, clips: int) -> Iterator[tuple[Pictures, range]]:
    for folder in sorted(GRID.glob("s*/")):
        for path in sorted(folder.glob("*.mp4"))[:clips]:
            pictures = _drawn_on(_pictures(path, *SPOKEN), draw) if draw else _pictures(path, *SPOKEN)
            yield pictures, range(len(pictures))


def _webcam(*, under_a_hand: bool) -> Iterator[tuple[Pictures, list[int]]]:
    for path in sorted(DATA.glob("faces/*.mkv")):
        if (hidden := UNDER_A_HAND.get(path.stem, ())) or not under_a_hand:
            pictures = _pictures(path)
            yield pictures, [number for number in range(len(pictures)) if (number in hidden) == under_a_hand]


def mouths() -> Iterator[Row]:
    yield "Faces", "Pictures", "`mesh`, percent", "ms a picture", "`tracker`, percent", "ms a picture"
    yield "GRID, six speakers", *_measured(_studio(None, CLIPS_A_SPEAKER))
    yield "GRID, in thick black glasses", *_measured(_studio(_glasses, CLIPS_A_SPEAKER))
    yield "Webcam, lips in view", *_measured(_webcam(under_a_hand=False))
    yield "Webcam, lips under a hand", *_measured(_webcam(under_a_hand=True))
    for cover in "mask", "palm":
        yield f"GRID, lips under a {cover}", *_measured(_studio(partial(_cover, cover), 1))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    fetch_face_models()
    write_tables("faces", mouths)
