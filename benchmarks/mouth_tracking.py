"""How often each finder sees a mouth, on GRID's speakers and before a webcam, and at what cost.

LIPVOX_DATA=FOLDER python benchmarks/mouth_tracking.py
"""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2

from altered_pictures import Pictures, picture, with_glasses
from corpora import DATA, GRID, Row, print_tables
from lipvox.frontend.registry import mouth_finder
from lipvox.media.chunks import Picture
from lipvox.media.files import read_media
from lipvox.pretrained import fetch_face_models
from lipvox.vision.faces import FaceTracker

CLIPS_A_SPEAKER, EVERY = 2, 3  #: and one picture in so many


def _pictures(path: Path) -> Pictures:
    return [chunk for chunk in read_media(path) if isinstance(chunk, Picture)][::EVERY]


def _spectacled(pictures: Pictures) -> Pictures:
    heads = zip(pictures, map(FaceTracker().find, pictures), strict=True)
    return [
        picture(one.time, with_glasses(one.bgr(), head.centre - 0.115j * head.axis, head.axis))
        for one, head in heads
        if head
    ]


def _measured(clips: Sequence[Pictures]) -> Iterator[str]:
    yield str(count := sum(map(len, clips)))
    for name in "mesh", "tracker":
        start = time.process_time()
        found = sum(mouth is not None for clip in clips for mouth in map(mouth_finder(name).find, clip))
        yield from (f"{100 * found / count:.1f}", f"{1000 * (time.process_time() - start) / count:.1f}")


def mouths() -> Iterator[Row]:
    yield "Faces", "Pictures", "`mesh`, percent", "ms a picture", "`tracker`, percent", "ms a picture"
    speakers = [sorted(folder.glob("*.mp4"))[:CLIPS_A_SPEAKER] for folder in sorted(GRID.glob("s*/"))]
    studio = [_pictures(path) for paths in speakers for path in paths]
    yield "GRID, six speakers", *_measured(studio)
    yield "The same in thick black glasses", *_measured(list(map(_spectacled, studio)))
    yield "Webcam", *_measured(list(map(_pictures, sorted(DATA.glob("faces/*.mkv")))))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    fetch_face_models()
    print_tables(mouths)
