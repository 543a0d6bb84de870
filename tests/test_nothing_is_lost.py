"""The commands that write files, among files that must survive them."""

import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import lipvox
from lipvox.storage import locked
from lipvox.talker.takes import say, write_takes
from live_rigs import PATIENCE, lipvox_process
from talker_model import talker_model as talker_model
from test_command_line import run as run


@pytest.fixture
def model(run, talker_model):
    return Path(shutil.copy(talker_model, "m.lipvox"))


def test_runs_that_change_one_model_at_once_all_count(model):
    write_takes("more", ["home"], 2)
    with ExitStack() as running:
        with locked(model):
            commands = ("add", model, "more"), ("remove", model, "left"), ("remove", model, "up")
            runs = [running.enter_context(lipvox_process(*command)) for command in commands]
            for _, _, messages in runs:
                messages.expect("waiting for another lipvox")
        assert [process.wait(PATIENCE) for process, _, _ in runs] == [0, 0, 0]
    assert {"home", "left", "up"} & set(lipvox.Model.load(model).labels) == {"home"}
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train gone -o notes.lipvox", "not a lipvox model"),
        ("evaluate m.lipvox gone --report page.html", "not a lipvox report"),
        ("inspect m.lipvox gone.wav -o plot.png", "not a lipvox picture"),
        ("train gone -o m.lipvox", "write-protected"),
        ("add m.lipvox gone", "write-protected"),
        ("remove m.lipvox left", "write-protected"),
    ],
)
def test_a_file_that_must_not_be_replaced_is_refused_before_the_work(run, model, arguments, cause):
    Path("notes.lipvox").write_text("mine")
    Path("page.html").write_text("<!doctype html><title>mine</title>")
    Figure((12, 4), dpi=100).savefig("plot.png")
    model.chmod(0o444)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, (message,) = run(*arguments.split())
    assert status == 1 and cause in message
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_api_refuses_the_same_files(model):
    loaded = lipvox.Model.load(model)
    Path("notes.lipvox").write_text("mine")
    model.chmod(0o444)
    for path, cause in ("notes.lipvox", "not a lipvox model"), (model, "write-protected"):
        with pytest.raises(lipvox.LipvoxError, match=cause):
            loaded.save(path)
    assert Path("notes.lipvox").read_text() == "mine"


@pytest.mark.parametrize("arguments", ["train gone -o new.lipvox", "remove m.lipvox left"])
def test_a_folder_that_cannot_be_written_is_refused_before_the_work(run, model, monkeypatch, arguments):
    def refuse(*_):  # no mode would keep out the root user, as which tests may run
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "touch", refuse)
    assert run(*arguments.split()) == (1, [], [f"lipvox: cannot write in {Path.cwd()}: permission denied"])


def test_each_command_takes_several_folders_and_replaces_its_own_files(run):
    write_takes("anna", ["left", "stop"], 2, suffix=".wav")
    write_takes("bob", ["home"], 2, suffix=".wav")
    say("stop").write("take.wav")
    for arguments in 2 * [
        "train anna bob -o m.lipvox",
        "evaluate m.lipvox anna bob --report page.html",
        "inspect m.lipvox take.wav",
    ]:
        assert run(*arguments.split())[0] == 0
    assert lipvox.Model.load("m.lipvox").labels == ("home", "left", "stop")
    write_takes("carl", ["up"], 2, suffix=".wav")
    write_takes("dora", ["down"], 2, suffix=".wav")
    assert run("add", "m.lipvox", "carl", "dora")[0] == 0 and len(lipvox.Model.load("m.lipvox").labels) == 5
