"""The examples in docs/listening.md and docs/recordings.md, read from the pages and run."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from lipvox import limits
from lipvox.apps.camera.moves import CameraMove
from lipvox.apps.camera.visca import ViscaCamera
from lipvox.data.reading import read_takes
from lipvox.language.grammar import parse_grammar
from lipvox.language.lexicon import parse_lexicon
from lipvox.talker.takes import say
from live_rigs import MockVisca, program, run_lipvox
from talker_model import talker_model as talker_model

LISTENING, RECORDINGS = (
    (Path(__file__).parents[1] / "docs" / name).read_text(encoding="utf-8")
    for name in ("listening.md", "recordings.md")
)
SAID = ["left", "computer", "zoom in", "stop"]


def example(page, heading):
    """The first block of code under a heading, or the first in a language."""
    return re.search(rf"^(?:#+ {heading}\n.*?^```\w*|```{heading})\n(.*?)^```", page, re.S | re.M)[1]


@pytest.fixture
def home(talker_model, tmp_path, monkeypatch):
    """The current folder, with the model and the recording that the page names."""
    folder = tmp_path / "lipvox"
    folder.mkdir()
    monkeypatch.chdir(folder)
    Path("words.lipvox").write_bytes(talker_model.read_bytes())
    say(SAID, seed=77, pause=1.2, margin=1.0, size=(160, 120)).write("session.mkv")
    Path("actions.toml").write_text(example(LISTENING, "Actions"))
    Path("turn.sh").write_text('#!/bin/sh\necho turning "$1"\n')
    Path("turn.sh").chmod(0o700)
    return folder


def listen():
    return run_lipvox("listen", "words.lipvox", "--input", "session.mkv", "--actions", "actions.toml")


def test_the_python_example(home, capsys):
    exec(example(LISTENING, "python"))
    assert capsys.readouterr().out.splitlines() == SAID


def test_the_actions_example(home):
    status, lines, messages = listen()
    assert (status, [line.split("\t")[1] for line in lines]) == (0, SAID)
    assert re.fullmatch(r"turning -90\nheard computer, confidence \d\.\d\d\ncloser\nheard stop, .*", messages)


def test_the_tags_example():
    tags = parse_grammar(example(LISTENING, "Intents and slots")).tags
    assert tags.meaning(["fan", "speed", "three"]) == ("fan", {"speed": "3"})
    assert tags.meaning(["lamp", "on"]) == ("light", {"state": "on"})


def test_the_systemd_unit(home):
    unit = example(LISTENING, "systemd").replace("%h", str(home.parent))
    Path("lipvox.service").write_text(unit)
    command = shlex.split(re.search(r"ExecStart=(.*)", unit)[1])
    Path(command[0]).parent.mkdir(parents=True)
    Path(command[0]).symlink_to(sys.executable)
    verify = [program("systemd-analyze"), "--user", "verify", "./lipvox.service"]
    checked = subprocess.run(
        verify, env=os.environ | {"XDG_RUNTIME_DIR": str(home)}, capture_output=True, text=True
    )
    assert checked.returncode == 0 and "lipvox.service" not in checked.stderr
    assert run_lipvox(*command[1:], "--input", "session.mkv")[::2] == (0, "closer")


@pytest.mark.parametrize("move", CameraMove)
def test_the_table_of_visca_bytes(move):
    row = re.search(rf"^\| `{move}` \|(.*)", LISTENING, re.M)[1]
    with MockVisca() as mock:
        camera = ViscaCamera(mock.url, 600)
        before = len(mock.commands)
        camera.move(move)
        sent = mock.commands[before:]
        camera.close()
    assert sent == re.findall("`(.*?)`", row)


def test_the_list_grammar_and_lexicon_examples(tmp_path):
    (tmp_path / "left").mkdir()
    for name in ("left/01.wav", "session.mp4"):
        (tmp_path / name).touch()
    (tmp_path / "list.csv").write_text(example(RECORDINGS, "Lists"))
    takes = read_takes(tmp_path / "list.csv")
    assert [(take.label, take.start) for take in takes] == [("left", None), ("zoom in", 1.25)]
    graph = parse_grammar(example(RECORDINGS, "Grammars"))
    assert graph.accepts(["please", "go", "left", "two", "one"]) and not graph.accepts(["go", "left"])
    lexicon = parse_lexicon(example(RECORDINGS, "Lexicons"))
    assert [len(lexicon.pronunciations(word)) for word in ("zero", "zoom in", "stój")] == [2, 1, 1]


def test_the_table_of_limits():
    stated = re.findall(r"\| ([\d,]+) \|$", RECORDINGS.split("## Limits")[1].split("\n## ")[0], re.M)
    assert stated == [f"{limit.most:,}" for limit in vars(limits).values() if isinstance(limit, limits.Limit)]
