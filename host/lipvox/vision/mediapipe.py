"""MediaPipe's face detector and face mesh, run by OpenCV."""

import cmath
import threading

import cv2
import numpy as np
from numpy.typing import NDArray

from lipvox import pretrained
from lipvox.media.chunks import Pixels
from lipvox.vision.mouth import Box
from lipvox.vision.pose import COARSE, Face

LANDMARKS = 468
#: [LANDMARKS, 3]: x, y and depth, all in the picture's pixels.
Landmarks = NDArray[np.float64]

_DETECTOR_SIDE, _MESH_SIDE = 128, 192
_VIEW_MARGIN = 1.5  # the mesh was trained on squares this much wider than the face
_SQUARE = Box(-0.5, -0.5, 1, 1)
EYE_CORNERS = 33, 263
#: The detector answers for each cell of a 16x16 grid twice, and then for each of an 8x8 grid six times.
_ANCHORS = np.array(
    [
        complex(column + 0.5, row + 0.5) / cells
        for cells, repeats in ((16, 2), (8, 6))
        for row, column, _ in np.ndindex(cells, cells, repeats)
    ]
)

_thread = threading.local()  # a network cannot serve two threads at once
_loading = threading.Lock()  # nor can OpenCV's TFLite importer


def detect_faces(bgr: Pixels, area: Face) -> list[Face]:
    """A view for the mesh of each face in an upright square of the picture, the surest first."""
    square = area.cut(bgr, _SQUARE, _DETECTOR_SIDE, _DETECTOR_SIDE, COARSE)
    logits, boxes = _run(pretrained.FACE_DETECTOR, square, darkest=-1)
    views: list[Face] = []
    for anchor in np.argsort(-logits, kind="stable")[: np.count_nonzero(logits > 0)]:
        shift, size, right_eye, left_eye = (
            complex(*pair) for pair in boxes.reshape(-1, 8, 2)[anchor, :4] / _DETECTOR_SIDE
        )
        view = Face(
            area.centre + area.size * (complex(_ANCHORS[anchor]) + shift - (0.5 + 0.5j)),
            cmath.rect(_VIEW_MARGIN * size.real * area.size, cmath.phase(left_eye - right_eye)),
        )
        if view.size >= 1 and not any(is_same_face(view, other) for other in views):
            views.append(view)
    return views


def fit_mesh(bgr: Pixels, view: Face) -> Landmarks | None:
    """None if the view holds no face."""
    square = view.cut(bgr, _SQUARE, _MESH_SIDE, _MESH_SIDE, COARSE)
    logit, points = _run(pretrained.FACE_MESH, square, darkest=0)
    if logit[0] <= 0:
        return None
    x, y, depth = points.reshape(-1, 3).T.astype(np.float64) / _MESH_SIDE
    flat = view.centre + view.axis * (x - 0.5 + 1j * (y - 0.5))
    return np.column_stack([flat.real, flat.imag, depth * view.size])


def view_of(landmarks: Landmarks) -> Face:
    """Where the mesh should look in the next picture."""
    flat = landmarks[:, :2] @ [1, 1j]
    right, left = flat[list(EYE_CORNERS)]
    turn = cmath.rect(1, cmath.phase(left - right))
    upright = flat / turn
    first, last = (complex(extreme(upright.real), extreme(upright.imag)) for extreme in (np.min, np.max))
    side = max((last - first).real, (last - first).imag)
    return Face(turn * (first + last) / 2, turn * _VIEW_MARGIN * side)


def is_same_face(view: Face, other: Face) -> bool:
    return abs(view.centre - other.centre) < 0.3 * max(view.size, other.size)


def _run(name: str, bgr: Pixels, darkest: int) -> list[NDArray]:
    """The network's outputs, flat, the smaller first. It takes RGB from `darkest` to 1."""
    networks = vars(_thread)
    if name not in networks:
        # From bytes: on Windows, OpenCV cannot open a path with letters beyond ASCII.
        stored = np.frombuffer(pretrained.face_model(name), np.uint8)
        with _loading:
            networks[name] = cv2.dnn.readNetFromTFLite(stored)
    network, scale = networks[name], (1 - darkest) / 255
    network.setInput(cv2.dnn.blobFromImage(bgr, scale, mean=(-darkest / scale,) * 3, swapRB=True))
    return sorted(map(np.ravel, network.forward(network.getUnconnectedOutLayersNames())), key=len)
