"""The mouth finder that needs no download: a steady window under the tracked nose."""

from lipvox.media.chunks import Picture
from lipvox.vision.faces import FaceTracker
from lipvox.vision.mouth import PATCH_HEIGHT, PATCH_WIDTH, Box, Mouth
from lipvox.vision.uncovered import LipCheck

#: In face coordinates. The chin is in it, because the jaw says almost as much as the lips.
MOUTH = Box(-0.315, 0.125, 0.63, 0.5)


class MouthTracker:
    """A `MouthFinder` whose window moves with the head, never with the lips or jaw."""

    def __init__(self) -> None:
        self._faces, self._check = FaceTracker(), LipCheck()

    def find(self, picture: Picture) -> Mouth | None:
        """The mouth in the stream's next picture; None without a face, or when the mouth is covered."""
        if (face := self._faces.find(picture)) is None:
            self._check = LipCheck()
            return None
        patch = face.cut(picture.grey, MOUTH, PATCH_WIDTH, PATCH_HEIGHT)
        return Mouth(face.box, face.locate(MOUTH), patch) if self._check.shows_lips(patch) else None
