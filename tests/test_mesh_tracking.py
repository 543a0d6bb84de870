"""The default mouth finder, on drawn scenes and on real faces; hints; and fetching its models."""

import cmath
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import lipvox
from altered_pictures import covered, picture, with_glasses
from lipvox import pretrained
from lipvox.media.files import read_media
from lipvox.talker.takes import say, write_takes
from lipvox.talker.voices import VOICES
from lipvox.vision import mesh_tracker
from lipvox.vision.close_up import CloseUp
from lipvox.vision.faces import FaceTracker
from lipvox.vision.hints import Hints, hint
from lipvox.vision.mesh_tracker import MeshTracker
from lipvox.vision.pose import Face
from lipvox.vision.tracker import MouthTracker
from test_face_tracking import GRID_CLIPS, HEAD, follow, likeness, lit, middle, scene, two_faces


@pytest.fixture(scope="module", autouse=True)
def face_models():
    return pretrained.fetch_face_models()


def meshed(greys, fps=25):
    return follow(greys, fps, MeshTracker)


def filmed(path):
    return [chunk for chunk in read_media(path) if isinstance(chunk, lipvox.Picture)]


@pytest.mark.parametrize("voice", VOICES)
def test_the_window_is_on_the_mouth_of_every_face(voice):
    take, tracker = say("zoom out", voice=voice), MeshTracker()
    for shown in take.pictures():
        head = take.head(shown.time)
        assert abs(middle(tracker.find(shown).box) - (head.centre + 0.37j * head.axis)) < 0.06 * head.size


def test_a_moving_head_leaves_the_patch_still():
    steps = np.sin(np.arange(30) / 8)
    heads = [Face(HEAD.centre + (60 + 10j) * step, cmath.rect(120 + 10 * step, 0.2 * step)) for step in steps]
    mouths = meshed(map(scene, heads), fps=15)
    assert min(likeness(mouths[0], mouth) for mouth in mouths) > 0.9


@pytest.mark.parametrize(
    ("size", "place", "face_width"),
    [((160, 120), 0.5, 62), ((640, 480), 0.2, 50), ((640, 480), 0.5, 380), ((1920, 1080), 0.7, 200)],
)
def test_a_face_is_found_in_the_first_picture_at_any_size(size, place, face_width):
    (usual,), (other,) = (
        meshed([grey]) for grey in (scene(), scene(Face(complex(*size) * place, face_width), size=size))
    )
    assert likeness(usual, other) > 0.85


@pytest.mark.parametrize("shape", [(1, 1), (8, 2000), (31, 33), (240, 320)])
def test_a_tiny_or_empty_picture_has_no_face(shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert meshed([noise, noise * 0, noise * 0 + 128], fps=5) == [None] * 3


def test_each_face_keeps_its_place_until_one_before_it_has_been_gone_for_a_second():
    tracker, greys = (
        MeshTracker(),
        [two_faces(105, 130)] * 3 + [two_faces(130, 105)] * 3 + [two_faces(130, 0)] * 8,
    )
    found = [
        tracker.find_all(picture(n / 5, cv2.cvtColor(g, cv2.COLOR_GRAY2BGR))) for n, g in enumerate(greys)
    ]
    sides = ["".join("LR"[mouth.box.left > 320] if mouth else "-" for mouth in mouths) for mouths in found]
    assert sides[:10] == ["RL"] * 6 + ["-L"] * 4 and sides[-2:] == ["L"] * 2


def test_an_empty_room_is_searched_seldom_but_a_face_that_comes_is_soon_found(monkeypatch):
    searched, detect = [], mesh_tracker.detect_faces
    monkeypatch.setattr(mesh_tracker, "detect_faces", lambda *given: searched.append(1) or detect(*given))
    tracker, face = MeshTracker(), cv2.cvtColor(scene(), cv2.COLOR_GRAY2BGR)
    for n in range(125):
        if n == 50:
            searched.clear()
        assert not tracker.find(picture(n / 25, face * 0 + 128))
    assert 10 <= len(searched) <= 20  # two searches, three times a second
    found = [tracker.find(picture(n / 25, face)) for n in range(125, 150)]
    assert all(found[8:])


def test_a_swaying_face_is_followed_between_fits_of_the_mesh(monkeypatch):
    fits, fit = [], mesh_tracker.fit_mesh
    monkeypatch.setattr(mesh_tracker, "fit_mesh", lambda *given: fits.append(1) or fit(*given))
    tracker = MeshTracker()
    for n in range(125):
        head = Face(HEAD.centre + 10 * np.sin(n / 12), HEAD.axis)
        mouth = tracker.find(picture(n / 25, cv2.cvtColor(scene(head), cv2.COLOR_GRAY2BGR)))
        assert abs(middle(mouth.box) - (head.centre + 0.37j * head.axis)) < 0.06 * head.size
    assert len(fits) < 125 / 4


def test_threads_give_the_same_patches():
    def patches(seed):
        return np.array(
            [mouth.patch for mouth in map(MeshTracker().find, list(say("up", seed).pictures())[:8])]
        )

    with ThreadPoolExecutor(3) as pool:
        for seed, found in enumerate(list(pool.map(patches, range(3)))):
            np.testing.assert_array_equal(found, patches(seed))


@pytest.mark.parametrize("name", GRID_CLIPS)
def test_a_real_mouth_is_found_under_glasses_but_not_under_a_cover(data, name):
    bare = filmed(data / "grid" / f"{name}.mp4")[30]
    head = FaceTracker().find(bare)
    spectacled = picture(0, with_glasses(bare.bgr(), head.centre - 0.115j * head.axis, head.axis))
    for finder, tolerance in (MeshTracker, 0.05), (MouthTracker, 0.08):
        shift = middle(finder().find(spectacled).box) - middle(finder().find(bare).box)
        assert abs(shift) < tolerance * head.size
    for cover in "palm", "mask", "black bar":
        seen = meshed([bare.grey, *[covered(bare.grey, head, cover)] * 2, *[bare.grey] * 2], fps=5)
        assert seen[0] and seen[1:3] == [None, None] and seen[-1], cover


def test_small_faces_before_a_webcam_are_found_but_a_hand_is_not(data):
    for clip in "02", "07", "12", "17":
        assert all(map(MeshTracker().find, filmed(data / "faces" / f"{clip}.mkv")[::4]))
    signing = list(map(MeshTracker().find, filmed(data / "faces/01.mkv")[::3]))
    assert signing[0] and not any(signing[8:13]) and signing[-1]


@pytest.mark.parametrize(
    ("grey", "wanted"),
    [
        (scene(), None),
        (lit(scene(), 0.14), "too dark"),
        (lit(scene(), 1.6), "too bright"),
        (scene(Face(HEAD.centre, 45)), "too far"),
        (lit(scene(), np.interp(np.arange(320), [135, 185], [0.25, 1.2])), "lit from one side"),
    ],
)
def test_a_hint_names_what_spoils_the_lips(grey, wanted):
    said = hint(meshed([grey])[0])
    assert (said and said.split(":")[0]) == wanted


def test_a_hint_waits_for_most_of_a_second(data):
    (good,), (far,), hints = meshed([scene()]), meshed([scene(Face(HEAD.centre, 45))]), Hints()
    said = [hints.update(step / 10, mouth) for step, mouth in enumerate([good] * 10 + [far] * 10)]
    assert not any(said[:14]) and all(said[16:])
    turning = list(map(MeshTracker().find, filmed(data / "faces/07.mkv")[::3]))
    assert hint(turning[0]) is None and hint(turning[-1]).startswith("turned away")


def test_a_lens_cap_is_no_close_up():
    assert follow([np.full((60, 90), 9, np.uint8)], kind=CloseUp) == [None]


def test_takes_of_sound_alone_fetch_no_face_models(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "face_model", lambda name: pytest.fail(name))
    monkeypatch.setattr(pretrained, "fetch_face_models", lambda: pytest.fail("fetched"))
    takes = [
        lipvox.Take.from_samples(say(word, seed).samples, word) for word in ("up", "stop") for seed in (0, 1)
    ]
    assert lipvox.train(takes).streams == ("audio",)


def test_no_pretrained_needs_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("LIPVOX_MODELS", str(tmp_path / "models"))
    write_takes(tmp_path / "words", ["up", "stop"], takes=2)
    model = lipvox.train(tmp_path / "words", lipvox.Options(pretrained=False))
    assert model.front_end.config.finder == "tracker" and len(model.streams) == 2
    assert not (tmp_path / "models").exists()


@pytest.mark.parametrize("fault", [None, "altered", "offline"])
def test_only_checked_face_models_are_kept(face_models, tmp_path, monkeypatch, fault):
    def pip(command, **_):
        with zipfile.ZipFile(command[command.index("--dest") + 1] / "mediapipe.whl", "w") as wheel:
            for path, module in zip(face_models, ("face_detection", "face_landmark"), strict=True):
                wheel.writestr(
                    f"mediapipe/modules/{module}/{path.name}", path.read_bytes() + b"!" * bool(fault)
                )
        return subprocess.CompletedProcess(command, fault == "offline")

    monkeypatch.setenv("LIPVOX_MODELS", str(tmp_path))
    monkeypatch.setattr(subprocess, "run", pip)
    with pytest.raises(lipvox.LipvoxError, match="run `lipvox download`"):
        pretrained.face_model(pretrained.FACE_MESH)
    if fault:
        with pytest.raises(lipvox.LipvoxError, match="SHA-256" if fault == "altered" else "--no-pretrained"):
            pretrained.fetch_face_models()
        assert not any((tmp_path / "mediapipe").iterdir())
    else:
        pretrained.fetch_face_models()
        assert pretrained.face_model(pretrained.FACE_MESH) == face_models[1].read_bytes()
