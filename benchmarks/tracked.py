"""Takes whose faces are tracked once and kept, so that a change to training or decoding is quick to measure.

The mouths lie in `build/tracked`, under a digest of the code that made them.
"""

import hashlib
import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import lipvox
from lipvox.apps.evaluate.joined import Piece
from lipvox.frontend.registry import MOUTH_FINDERS
from lipvox.vision.mesh_tracker import MeshTracker
from lipvox.vision.mouth import Mouth

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "build/tracked"
_VISION = "fading head_shift mediapipe mesh_tracker mouth mouth_window pose tracker uncovered"
_SOURCES = [
    ROOT / "benchmarks/altered_pictures.py",
    *(ROOT / f"host/lipvox/vision/{name}.py" for name in _VISION.split()),
]


@dataclass(frozen=True, eq=False)
class TrackedPicture(lipvox.Picture):
    """It has no pixels left, only the mouths that were found in them."""

    mouths: list[Mouth | None]


class Replay:
    """The mouth finder for such pictures."""

    def find(self, picture: TrackedPicture) -> Mouth | None:
        return next(iter(picture.mouths), None)

    def find_all(self, picture: TrackedPicture) -> list[Mouth | None]:
        return picture.mouths


MOUTH_FINDERS["replay"] = "tracked:Replay"


def tracked(name: str, pieces: Callable[[], Iterable[Piece]]) -> list[Piece]:
    """`pieces` is called only if nothing of this name is kept."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]
    path = FOLDER / digest / f"{name}.pickle"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            pickle.dumps([piece._replace(pictures=followed(piece.pictures)) for piece in pieces()])
        )
    return pickle.loads(path.read_bytes())


def followed(pictures: Iterable[lipvox.Picture]) -> list[TrackedPicture]:
    tracker, blank = MeshTracker(), np.zeros((0, 0), np.uint8)
    return [TrackedPicture(one.time, blank, blank.copy, tracker.find_all(one)) for one in pictures]


def takes_of(pieces: Iterable[Piece]) -> list[lipvox.Take]:
    return [lipvox.Take.from_samples(piece.samples, piece.label, piece.pictures) for piece in pieces]


def trained_on(pieces: Iterable[Piece], **options: object) -> lipvox.Model:
    return lipvox.train(takes_of(pieces), lipvox.Options(finder="replay", **options))


def with_finder(model: lipvox.Model, finder: str) -> lipvox.Model:
    """The finders "replay" and "mesh" give the same mouths, so a model of one can use the other."""
    config = replace(model.front_end.config, finder=finder)
    return replace(model, front_end=replace(model.front_end, config=config))
