"""`lipvox inspect`, for every kind of model and file."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import lipvox
from lipvox.apps.cli import app
from lipvox.apps.inspect.drawing import LIPS, MARK
from lipvox.media.writer import write_media
from lipvox.talker.takes import say
from talker_model import WORDS
from talker_model import talker_model as talker_model


@pytest.fixture(scope="module")
def model(talker_model):
    return lipvox.Model.load(talker_model)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("inspect") / "take.mp4"
    say("zoom in", 70).write(path)
    return path


def run(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)], catch_exceptions=False)


def pixels_of(colour, path):
    return int((np.asarray(Image.open(path).convert("RGB")) == tuple(bytes.fromhex(colour[1:]))).all(2).sum())


def test_a_model_is_described_with_the_boards_that_it_fits(talker_model, model):
    facts = json.loads(run(talker_model, "--json").stdout)
    assert [(word["index"], word["label"]) for word in facts["words"]] == list(enumerate(sorted(WORDS)))
    assert [name for name, board in facts["boards"].items() if board["fits"]] == model.boards()
    text = run(talker_model).stdout
    assert f"icebreaker    fits: {facts['boards']['icebreaker']['rows']:,} of 2,730 rows" in text
    assert all(word in text for word in WORDS)


def test_the_picture_shows_the_mouth_where_it_was_drawn(model, video):
    seen = lipvox.inspect(model, video)
    assert seen.result == lipvox.Recogniser(model).recognise(video)
    for glimpse in seen.glimpses:
        head = say("zoom in", 70).head(glimpse.time)
        assert abs(complex(*glimpse.contour.mean(axis=0)) - head.moved(0.3j).centre) < 0.06 * head.size
    assert len(seen.glimpses) > 3


@pytest.mark.parametrize(
    "options",
    [
        {"states": 12},
        {"preset": "kubanek", "band": 2},
        {"preset": "makhlouf", "codebook": 16, "trainer": "em"},
    ],
    ids=["default", "kubanek", "makhlouf"],
)
def test_the_path_is_the_boards_own_for_every_kind_of_model(talker_model, video, tmp_path, options):
    takes = [take for take in lipvox.read_takes(talker_model.parent / "words") if take.label == "zoom in"]
    model = lipvox.train(takes[:3], lipvox.Options(**options))
    seen = lipvox.inspect(model, video)
    [path] = seen.paths
    steps, last = np.diff([path.audio, path.video]), len(path.word.states) - 1
    assert set(steps.ravel()) == {0, 1} and np.abs(path.audio - path.video).max() <= model.states.band
    assert (path.audio[[0, -1]].tolist(), path.video[[0, -1]].tolist()) == ([0, last], [0, last])
    replies = lipvox.Recogniser(model).best_path(seen.frames).replies
    totals = replies.score + np.cumsum(replies.offset)[:, None]
    before = totals[path.start - 1, 0] if path.start else 0
    assert path.cost == totals[path.start + len(path.audio) - 1, 1] - before

    model.save(tmp_path / "model.lipvox")
    assert ("its band is 1" in run(tmp_path / "model.lipvox").stdout) == ("band" in options)
    seen.save(tmp_path / "seen.png")
    assert pixels_of(LIPS, tmp_path / "seen.png") > 3000 and pixels_of(MARK, tmp_path / "seen.png") > 300


def test_the_command_names_the_word_and_the_picture(talker_model, video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(talker_model, video).stdout == f"{video}: zoom in, drawn in take-inspect.png\n"
    assert Image.open("take-inspect.png").format == "PNG"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["sound", "wall", "brief silence"])
def test_what_shows_no_mouth_is_drawn_too(model, tmp_path, kind):
    path = tmp_path / ("take.mp4" if kind == "wall" else "take.wav")
    take = say("stop", 70, face=False)
    write_media(path, np.zeros(480, np.float32), ()) if kind == "brief silence" else take.write(path)
    awkward = replace(model, words=tuple(replace(w, label=f"$\\{w.label}$ 止") for w in model.words))
    seen = lipvox.inspect(awkward, path)
    seen.save(tmp_path / "seen.png")
    assert (seen.picture is not None, bool(seen.paths)) == (kind == "wall", kind != "brief silence")
    assert pixels_of(MARK, tmp_path / "seen.png") == 0


def test_a_slip_of_the_hand_costs_no_file(talker_model, video):
    with pytest.raises(lipvox.LipvoxError, match=r"end its name in \.png"):
        run(talker_model, video, "-o", video)
    assert run(talker_model, "-o", "picture.png").exit_code == 2
