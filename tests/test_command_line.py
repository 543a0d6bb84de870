"""The commands on files, as a user types them."""

import json
import re
import shutil
import sys

import pytest

import lipvox
from lipvox.apps import cli
from lipvox.frontend import clips as sensing
from lipvox.talker.takes import say, write_takes
from talker_model import talker_model as talker_model


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Gives the exit status, the lines of results and the lines of messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["lipvox", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        results, messages = capsys.readouterr()
        return stop.value.code, results.splitlines(), messages.splitlines()

    return run


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tested")
    write_takes(folder, ["left", "stop", "home"], 2, seed=3)
    return folder


def test_recognise_prints_a_line_a_file_and_goes_on_past_a_bad_one(run, talker_model):
    say("stop", 40).write("stop.mp4")
    say("stop", 40).write("stop.wav")
    say("home", 40).write("home.mp4")
    status, results, messages = run("recognize", talker_model, "stop.mp4", "gone.wav", "stop.wav", "home.mp4")
    assert results == [
        "stop.mp4: stop",
        "stop.wav: stop  [no face seen, sound alone]",
        "home.mp4: (no match)",
    ]
    assert status == 1 and len(messages) == 1 and "gone.wav" in messages[0]
    status, results, _ = run("recognise", talker_model, "stop.mp4", "home.mp4", "--json")
    known, unknown = map(json.loads, results)
    index = lipvox.Model.load(talker_model).labels.index("stop")
    assert (status, known["label"], known["index"], known["streams"]) == (
        0,
        "stop",
        index,
        ["audio", "video"],
    )
    assert (unknown["path"], unknown["label"], unknown["index"], type(unknown["cost"])) == (
        "home.mp4",
        None,
        None,
        int,
    )


def test_evaluate_prints_a_line_an_snr_and_decodes_each_take_once(run, talker_model, tested, monkeypatch):
    opened, read = [], sensing.read_stretches
    monkeypatch.setattr(
        sensing, "read_stretches", lambda path, *a, **k: opened.append(path) or read(path, *a, **k)
    )
    status, results, _ = run("evaluate", talker_model, tested, "--snr", "inf", "--snr", "-20", "--json")
    clean, noisy = map(json.loads, results)
    assert (status, clean) == (0, {"snr": None, "count": 6, "accuracy": 1, "hit_rate": 1, "frr": 0, "far": 0})
    assert (noisy["snr"], noisy["accuracy"], len(opened)) == (-20, 1, 6)
    _, (deaf,), _ = run("evaluate", talker_model, tested, "--snr", "-20", "--streams", "audio", "--json")
    assert json.loads(deaf)["hit_rate"] < 0.5


def test_the_report_stands_alone_and_words_stay_text(run, talker_model, tested, tmp_path):
    (tmp_path / "list.csv").write_text(
        f"path,label\n{next(tested.glob('left/*'))},<script>{{{{7*7}}}}[red]\n"
    )
    assert run("evaluate", talker_model, "list.csv", "--report", "report.html")[0] == 0
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;{{7*7}}[red]" in page and "<script" not in page
    assert page.count("<svg") == 2 and not re.search(r"""(src|href)=["'](?!#)""", page)


def test_train_add_and_remove(run, tmp_path):
    write_takes("words", ["left", "stop"], 3, suffix=".wav")
    write_takes("more", ["home"], 3, suffix=".wav")
    assert run("train", "words", "-o", "m.lipvox") == (
        0,
        [],
        [
            "m.lipvox: 2 words, by sound; fits icebreaker and ulx3s",
            "cross-validated accuracy: 100.0%",
            "accepted: 100% of your takes",
        ],
    )
    assert run("add", "m.lipvox", "more")[0] == run("remove", "m.lipvox", "left")[0] == 0
    assert lipvox.Model.load("m.lipvox").labels == ("stop", "home")


def test_a_model_is_shrunk_to_a_board_or_refused_by_it(run):
    write_takes(
        "words", ["left", "stop", "computer", "zoom in", "zoom out", "start", "five"], 2, suffix=".wav"
    )
    take = "words/stop/low-0-01.wav"
    run("train", "words", "-o", "large.lipvox", "--states", "30", "--centres", "16")
    status, results, (*_, message) = run("recognise", "large.lipvox", take, "--board", "sim")
    assert (status, results) == (1, []) and "--fit icebreaker" in message
    run("train", "words", "-o", "small.lipvox", "--centres", "16", "--fit", "icebreaker")
    assert run("recognise", "small.lipvox", take, "--board", "sim")[:2] == (0, [f"{take}: stop"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("recognise gone.lipvox take.wav", "gone.lipvox"),
        ("recognise take.wav take.wav", "not a lipvox model"),
        ("recognise m.lipvox m.lipvox", "m.lipvox"),
        ("recognise m.lipvox take.wav --sensitivity 5", "from 0 to 1"),
        ("train gone -o new.lipvox", "gone"),
        ("train . -o gone/new.lipvox", "no folder gone"),
        ("train . -o take.wav", "another kind of file"),
        ("train . -o new.lipvox --states 5000", "from 1 to 100"),
        ("train . -o new.lipvox --fit arduino", "icebreaker, ulx3s"),
        ("evaluate m.lipvox gone.csv", "gone.csv"),
    ],
)
def test_a_fault_is_one_line(run, talker_model, arguments, cause):
    shutil.copy(talker_model, "m.lipvox")
    say("stop").write("take.wav")
    status, results, (message,) = run(*arguments.split())
    assert (status, results) == (1, []) and cause in message


def test_wrong_usage_has_its_own_status(run):
    assert run("train")[0] == run("recognise", "--loud")[0] == 2


def test_the_demo_shows_that_lips_help_in_noise(run):
    status, (header, clean, _, noisiest), messages = run("demo")
    by_sound, with_lips = (float(share.strip("%")) for share in noisiest.split()[-2:])
    assert status == 0 and "generated talker" in messages[0] and header.endswith("sound and lips")
    assert clean.split() == ["clean", "100.0%", "100.0%"] and with_lips >= by_sound + 10
