import json
import os
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import lipvox
from lipvox.apps.actions import runner as running
from lipvox.apps.actions.runner import MOST_RUNNING, ActionRunner
from lipvox.apps.actions.table import read_actions
from lipvox.apps.listen.vocabulary import Commands
from lipvox.language.grammar import parse_grammar
from lipvox.talker.takes import say
from lipvox_hw.errors import LipvoxError
from live_rigs import lipvox_process, wait_for
from talker_model import talker_model as talker_model
from test_command_line import run as run

HOSTILE = "$(touch x); {index} `y` 'z"
LABELS = ["go", "stop", "zoom in", "stój", HOSTILE]
NOTE = "import sys; print(*sys.argv[1:], sep='|', file=open('log', 'a', encoding='utf-8'))"


def python(code, *arguments):
    return json.dumps([sys.executable, "-S", "-c", code, *arguments])


def commands(labels, speakers=()):
    return Commands(SimpleNamespace(labels=labels, speakers=speakers, grammar=None))


def actions(folder, text, labels=LABELS, speakers=()):
    (folder / "actions.toml").write_text(text, encoding="utf-8")
    return read_actions(folder / "actions.toml", commands(labels, speakers))


def heard(label, end=0.0):
    return SimpleNamespace(
        label=label, index=LABELS.index(label), end=end, confidence=0.5, speaker=None, intent=None, slots={}
    )


def log(folder):
    return (folder / "log").read_text(encoding="utf-8").splitlines()


def test_settings_as_people_write_them(tmp_path):
    run = python("")
    text = (
        f'\ufeffTimeout = 4\r\n[Actions]\r\n"sto\u0301j " = {run}\r\n[Actions.go]\nRun = {run}\ncool-down = 0'
    )
    found = {word: (action.timeout, action.cooldown) for word, action in actions(tmp_path, text).items()}
    assert found == {"stój": (4, 1), "go": (4, 0)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no actions"),
        ("go = RUN", "unexpected setting 'go'"),
        ("[actions]\nstój = RUN", r"line 2.* in 'stój = .*; put any word .* in straight quotes"),
        ("[actions]\nStop = RUN", "the model has no word 'Stop'; did you mean 'stop'"),
        ('[actions]\n"stój" = RUN\n"sto\u0301j" = RUN', "has two actions"),
        ('[actions]\ngo = "echo hello"', "give a list of the program and each argument"),
        ('[actions]\ngo = ["echo hello"]', "there is no program 'echo hello'"),
        ('[actions]\ngo = ["{label}"]', "there is no program"),
        ('[actions]\ngo = ["C:\\Users\\go.exe"]', "single quotes"),
        ('[actions]\ngo = ["C:\\tools\\run.exe"]', "a backslash was read as an escape"),
        ("[actions]\ngo = RUN\ntimeout = 3", r"put the timeout for all words above \[actions\]"),
        ("timeout = nan\n[actions]\ngo = RUN", "timeout must be seconds"),
        ("[actions]\ngo = { run = RUN, shell = true }", "word 'go': unexpected setting 'shell'"),
        ('[actions]\n"go stop" = RUN', "heard one word at a time; train with --grammar"),
        ('[actions]\ngo = ["echo", "I heard {word}"]', "'{word}' is none of {label}"),
        ('[actions]\ngo = ["echo", "{ Label }"]', "is none of {label}"),
        ('[actions]\ngo = ["http://me:secret@host/]\n', r"http://me:\*\*\*@host"),
        ("a = " + "[" * 5000, "not TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_found_before_listening(tmp_path, text, message):
    with pytest.raises(LipvoxError, match=message):
        actions(tmp_path, text.replace("RUN", python("")))


def test_a_word_never_reaches_a_program_as_an_option(tmp_path):
    def read(*arguments, own="", labels=("go", "-rf"), speakers=()):
        return actions(tmp_path, f'[actions]\n"*" = {python("", *arguments)}\n{own}', labels, speakers)

    assert read("--", "{label}") and read("--word={label}") and read("{label}", own=f"-rf = {python('')}")
    with pytest.raises(LipvoxError, match="would take '-rf' for an option"):
        read("{label}.txt")
    with pytest.raises(LipvoxError, match="would take '-v' for an option"):
        read("{speaker}", speakers=["-v"])


@pytest.mark.parametrize(
    ("word", "options", "outcome"),
    [
        ("zoom in left", "", "dry run: 'zoom in left' would run"),
        ("computer up", "", "dry run: 'computer up' would run"),
        ("up", "--wake computer", "dry run: 'up' would run"),
        ("zoom in", "", "no whole sentence 'zoom in'"),
        ("left zoom in", "", "no whole sentence"),
        ("zoom in lefd", "", "no word 'lefd'; did you mean 'left'"),
        ("computer up", "--wake computer", "the wake word is taken off"),
        ("computer", "--wake computer", "the wake word is taken off"),
        ("stop", "--wake left", "no sentence of the grammar begins with 'left'"),
    ],
)
def test_sentences_have_actions_and_one_that_can_never_run_is_refused(
    run, talker_model, word, options, outcome
):
    grammar = parse_grammar('stop | computer up | "zoom in" (left | right);')
    replace(lipvox.Model.load(talker_model), grammar=grammar).save("m.lipvox")
    say(["zoom in", "left", "computer", "up"], 77, margin=1).write("a.wav")
    Path("a.toml").write_text(f'[actions]\n"{word}" = {python("", "http://me:secret@host")}')
    arguments = ["m.lipvox", "--input", "a.wav", "--sensitivity", "1", *options.split()]
    status, _, messages = run("listen", *arguments, "--actions", "a.toml", "--dry-run")
    assert outcome in messages[-1] and "secret" not in messages[-1] and status == ("dry" not in outcome)
    status, moves, messages = run("camera", *arguments, "--no-preview", "--move", f"{word}=home")
    assert "home" in moves if "dry" in outcome else status == 1 and outcome in messages[-1]


def test_stop_runs_beside_actions_that_hang_and_all_die_with_lipvox(talker_model, tmp_path):
    def beats():
        before = log(tmp_path)
        time.sleep(0.2)
        return log(tmp_path) != before

    hang = json.dumps(["sh", "-c", "(while echo x >> log; do sleep 0.02; done) & wait"])
    stop = python("import sys; print('stopped', file=sys.stderr)")
    (tmp_path / "a.toml").write_text(f'timeout = 600\n[actions]\n"*" = {hang}\nstop = {stop}')
    say(["left", "right", "stop"], 77, pause=1.2, margin=1).write(tmp_path / "a.wav")
    arguments = ["listen", talker_model, "--input", tmp_path / "a.wav", "--actions", tmp_path / "a.toml"]
    with lipvox_process(*arguments) as (process, _, messages):
        messages.expect("stopped")
        wait_for(beats)
        process.kill()
        wait_for(lambda: not beats())


@pytest.fixture
def in_turn(monkeypatch):
    """However busy the machine is."""
    monkeypatch.setattr(running, "TURN_SECONDS", 60)


def test_actions_run_in_order_and_words_stay_text(tmp_path, in_turn):
    slow = python(f"import time; time.sleep(0.2); {NOTE}", "slow")
    table = actions(
        tmp_path, f'[actions]\ngo = {slow}\n"*" = {python(NOTE, "{label}", "{{index}}", "${other}")}'
    )
    with ActionRunner(table) as runner:
        for label in ("go", HOSTILE, "stój"):
            runner.submit(heard(label))
    assert log(tmp_path) == ["slow", f"{HOSTILE}|{{4}}|${{other}}", "stój|{3}|${other}"]


def test_each_word_cools_down_on_its_own(tmp_path, in_turn):
    with ActionRunner(
        actions(tmp_path, f'cooldown = 2\n[actions]\n"*" = {python(NOTE, "{label}")}')
    ) as runner:
        for label, end in [("go", 0), ("stop", 1), ("go", 1.5), ("go", 2.5)]:
            runner.submit(heard(label, end))
    assert log(tmp_path) == ["go", "stop", "go"]


def test_failures_are_reported_and_the_next_action_still_runs(tmp_path, caplog, capfd, in_turn):
    text = f"""[actions]
    go = {{ run = {python("import time; time.sleep(600)")}, timeout = 0.1 }}
    stop = {python("import sys; print('chatter'); sys.exit(3)")}
    "zoom in" = {python(NOTE, "ran")}"""
    with ActionRunner(actions(tmp_path, text)) as runner:
        for label in LABELS:
            runner.submit(heard(label))
    assert [message.replace(sys.executable, "python") for message in caplog.messages] == [
        "the action for 'go' failed: python was killed after 0.1 s",
        "the action for 'stop' failed: python ended with status 3",
    ]
    assert log(tmp_path) == ["ran"]
    assert "chatter" in capfd.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
def test_a_stuck_action_holds_up_nothing_and_ctrl_c_kills_all_that_it_started(tmp_path, caplog):
    script = tmp_path / "stuck.sh"
    script.write_text("#!/bin/sh\n(while echo x >> log; do sleep 0.02; done) &\nwait\n")
    script.chmod(0o700)
    table = actions(tmp_path, 'timeout = 600\ncooldown = 0\n[actions]\ngo = ["./stuck.sh"]')
    with pytest.raises(KeyboardInterrupt), ActionRunner(table) as runner:
        for _ in range(MOST_RUNNING + 2):
            runner.submit(heard("go"))
        wait_for((tmp_path / "log").exists)
        raise KeyboardInterrupt
    time.sleep(0.1)
    lines = log(tmp_path)
    time.sleep(0.2)
    assert log(tmp_path) == lines
    assert "is dropped" in caplog.text


def test_a_dry_run_runs_nothing(tmp_path, caplog):
    with ActionRunner(
        actions(tmp_path, f"[actions]\ngo = {python(NOTE, '{label}!')}"), dry_run=True
    ) as runner:
        runner.submit(heard("go"))
    assert not (tmp_path / "log").exists()
    assert caplog.messages[0].startswith("dry run: 'go' would run") and caplog.messages[0].endswith("'go!'")
