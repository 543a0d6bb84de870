"""The face and mouth trackers, on drawn scenes whose true geometry is known and on GRID's speakers."""

import cmath
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import cv2
import numpy as np
import pytest

from altered_pictures import covered
from lipvox.media.chunks import Picture
from lipvox.media.files import read_media
from lipvox.talker.phones import PHONES, SILENCE
from lipvox.talker.portrait import draw_talker
from lipvox.talker.takes import say
from lipvox.talker.voices import VOICES
from lipvox.vision import faces
from lipvox.vision.faces import FaceTracker
from lipvox.vision.mouth import PATCH_HEIGHT, PATCH_WIDTH
from lipvox.vision.pose import Face
from lipvox.vision.tracker import MouthTracker

HEAD = Face(160 + 115j, 125)
GRID_CLIPS = [
    "s1/bwitzp",  # yellow light
    "s2/bbaf1n",
    "s4/bbilzs",  # 720x576
    "s20/brbk7n",
    "s23/lrwp9a",  # yellow light
    "s26/bgbsza",  # dark skin and a moustache
]


def scene(head=HEAD, voice="low", mouth=SILENCE, size=(320, 240)):
    return cv2.cvtColor(draw_talker(VOICES[voice], mouth, head, *size), cv2.COLOR_BGR2GRAY)


def two_faces(left_size, right_size):
    """A face in each half of the picture; size 0 leaves that half empty."""
    heads = (Face(160 + 115j, size) if size else Face(-999j + 999, 99) for size in (left_size, right_size))
    return np.hstack([scene(head) for head in heads])


def follow(greys, fps=25, kind=MouthTracker):
    tracker = kind()
    return [
        tracker.find(Picture(index / fps, grey, partial(cv2.cvtColor, grey, cv2.COLOR_GRAY2BGR)))
        for index, grey in enumerate(greys)
    ]


def sides(greys):
    found = follow(greys, kind=FaceTracker)
    return "".join("-" if face is None else "LR"[face.centre.real > 320] for face in found)


def likeness(first, second):
    return np.corrcoef(first.patch.ravel(), second.patch.ravel())[0, 1]


def middle(box):
    return complex(box.left + box.width / 2, box.top + box.height / 2)


def lit(grey, gain, seed=0):
    noise = np.random.default_rng(seed).normal(0, 2, grey.shape)
    return (grey * gain + noise).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("voice", VOICES)
def test_the_window_is_on_the_mouth_of_every_face(voice):
    take = say("zoom out", voice=voice)
    tracker = MouthTracker()
    for picture in take.pictures():
        mouth, head = tracker.find(picture), take.head(picture.time)
        assert mouth.patch.shape == (PATCH_HEIGHT, PATCH_WIDTH)
        assert abs(middle(mouth.box) - (head.centre + 0.37j * head.axis)) < 0.05 * head.size


def test_the_window_does_not_follow_the_lips():
    boxes = np.array([mouth.box for mouth in follow(scene(mouth=phone) for phone in PHONES.values())])
    assert np.ptp(boxes[1:], axis=0).max() < 0.2


def test_a_moving_head_leaves_the_patch_still():
    steps = np.sin(np.arange(30) / 4)
    heads = [Face(HEAD.centre + (60 + 10j) * step, cmath.rect(120 + 20 * step, 0.4 * step)) for step in steps]
    mouths = follow(map(scene, heads), fps=15)
    assert min(likeness(mouths[0], mouth) for mouth in mouths) > 0.99


@pytest.mark.parametrize("roll", [-0.4, 0.2, 0.4])
def test_a_tilted_head_is_found_at_once(roll):
    (face,) = follow([scene(Face(HEAD.centre, cmath.rect(125, roll)))], kind=FaceTracker)
    assert face.roll == pytest.approx(roll, abs=0.02)


@pytest.mark.parametrize(
    ("size", "face_width"),
    [((160, 120), 62), ((640, 480), 75), ((640, 480), 420), ((1920, 1080), 560), ((720, 1280), 400)],
)
def test_the_patch_is_the_same_at_any_frame_size(size, face_width):
    head = Face(complex(*size) * 0.47, face_width)
    (usual,), (other,) = (follow([grey]) for grey in (scene(), scene(head, size=size)))
    assert likeness(usual, other) > 0.98


@pytest.mark.parametrize("fps", [15, 25, 60])
def test_the_largest_face_is_chosen_and_kept_at_any_rate(fps):
    greys = [two_faces(100, 125)] * (fps // 2) + [two_faces(130, 110)] * (2 * fps)
    assert all(face.centre.real > 320 for face in follow(greys, fps, FaceTracker))


def test_a_hidden_face_keeps_its_turn_for_a_second():
    both, one = two_faces(125, 110), two_faces(0, 110)
    assert sides([both] * 30 + [one] * 15 + [both] * 5) == "L" * 30 + "-" * 15 + "L" * 5
    assert re.fullmatch("L{30}-{24,25}R+", sides([both] * 30 + [one] * 35))


def test_a_much_nearer_face_takes_over():
    assert sides([two_faces(70, 0)] * 5 + [two_faces(70, 140)] * 30) == "L" * 25 + "R" * 10


def test_a_glimpse_of_a_face_does_not_hold_up_the_next():
    assert sides([two_faces(125, 0)] + [two_faces(0, 125)] * 9).endswith("R" * 6)


@pytest.mark.parametrize(
    "blank",
    [np.full((240, 320), 128, np.uint8), np.zeros((240, 320), np.uint8), lit(scene(), 0.02)],
    ids=["grey", "black", "dark room"],
)
def test_blank_pictures_give_no_mouth_and_the_next_good_one_does(blank):
    mouths = follow([blank] * 12 + [scene()] * 3 + [blank] * 40 + [scene()] * 3)
    assert mouths[:12] + mouths[15:55] == [None] * 52
    assert mouths[14] and mouths[-1]


@pytest.mark.parametrize("shape", [(1, 1), (8, 2000), (31, 33), (40, 40)])
def test_a_tiny_picture_has_no_face(shape):
    assert follow([np.random.default_rng(0).integers(0, 256, shape, np.uint8)]) == [None]


def test_the_frame_size_may_change_within_a_stream():
    first, second = follow([scene(), scene(Face(320 + 230j, 250), size=(640, 480))])
    assert likeness(first, second) > 0.99


def test_the_search_of_an_empty_room_is_rationed(monkeypatch):
    searches = []
    search = faces.search_picture
    monkeypatch.setattr(faces, "search_picture", lambda *where: searches.append(where) or search(*where))
    clutter = cv2.resize(np.random.default_rng(0).integers(0, 256, (30, 40), np.uint8), (640, 480))
    assert follow([clutter] * 120, fps=60) == [None] * 120
    assert 10 < len(searches) < 45  # of the 600 that every kind of search in every picture would be


@pytest.mark.parametrize("voice", VOICES)
def test_dim_light_gives_the_same_patch(voice):
    (bright,), (dim,) = follow([scene(voice=voice)]), follow([lit(scene(voice=voice), 0.25)])
    assert likeness(bright, dim) > 0.95


@pytest.mark.parametrize("cover", ["palm", "fingers", "mask", "black bar"])
def test_a_covered_mouth_is_not_reported(cover):
    bare, hidden = scene(), covered(scene(), HEAD, cover)
    seen = [mouth is not None for mouth in follow([hidden] * 3 + [bare] * 9 + [hidden] * 9 + [bare] * 2)]
    assert seen[:3] + seen[6:] == [False] * 3 + [True] * 6 + [False] * 9 + [True] * 2


def test_a_mouth_below_the_picture_is_not_reported():
    mouths = follow(scene(Face(complex(160, y), 125)) for y in range(120, 222, 4))
    assert mouths[0] and mouths[-1] is None


def test_threads_give_the_same_patches():
    def patches(seed):
        return np.array([m.patch for m in follow(picture.grey for picture in say("up", seed).pictures())])

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(patches, range(4)))
    for seed, found in enumerate(together):
        np.testing.assert_array_equal(found, patches(seed))


def grid_pictures(data, name):
    return [chunk.grey for chunk in read_media(data / "grid" / f"{name}.mp4") if isinstance(chunk, Picture)]


@pytest.mark.parametrize("name", GRID_CLIPS)
def test_a_real_mouth_is_the_same_whenever_tracking_began(data, name):
    greys = grid_pictures(data, name)
    whole = follow(greys)
    assert all(whole)
    for start in range(10, 70, 10):
        late = follow(islice(greys, start, start + 3))[-1]
        assert abs(middle(late.box) - middle(whole[start + 2].box)) < 0.002 * late.face.width
        assert likeness(late, whole[start + 2]) > 0.998


@pytest.mark.parametrize("name", GRID_CLIPS)
def test_a_real_mouth_survives_a_small_dim_picture_but_not_a_hand(data, name):
    grey = grid_pictures(data, name)[30]
    small = lit(cv2.resize(grey, (180, 144), interpolation=cv2.INTER_AREA), 0.4)
    assert likeness(follow([grey])[0], follow([small])[0]) > 0.93
    (head,) = follow([grey], kind=FaceTracker)
    assert follow([grey, covered(grey, head, "palm")])[1] is None


def test_a_real_clip_that_opens_on_grey_frames(data):
    mouths = follow(grid_pictures(data, "s1/bbizzn"))
    assert not any(mouths[:12])
    assert all(mouths[15:])
