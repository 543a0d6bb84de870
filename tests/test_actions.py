import json
import os
import sys
import time
from types import SimpleNamespace

import pytest

from lipvox.apps.actions.runner import MOST_WAITING, ActionRunner
from lipvox.apps.actions.table import read_actions
from lipvox_hw.errors import LipvoxError
from live_rigs import wait_for

HOSTILE = "$(touch x); {index} `y` 'z"
LABELS = ["go", "stop", "zoom in", "stój", HOSTILE]
NOTE = "import sys; print(*sys.argv[1:], sep='|', file=open('log', 'a', encoding='utf-8'))"


def python(code, *arguments):
    return json.dumps([sys.executable, "-S", "-c", code, *arguments])


def actions(folder, text, **options):
    (folder / "actions.toml").write_text(text, encoding="utf-8")
    return read_actions(folder / "actions.toml", LABELS, **options)


def heard(label, end=0.0):
    return SimpleNamespace(label=label, index=LABELS.index(label), end=end, confidence=0.5, speaker=None)


def log(folder):
    return (folder / "log").read_text(encoding="utf-8").splitlines()


def test_settings_as_people_write_them(tmp_path):
    run = python("")
    text = (
        f'\ufeffTimeout = 4\r\n[Actions]\r\n"sto\u0301j " = {run}\r\n[Actions.go]\nRun = {run}\ncool-down = 0'
    )
    found = {word: (action.timeout, action.cooldown) for word, action in actions(tmp_path, text).items()}
    assert found == {"stój": (4, 1), "go": (4, 0)}
    assert list(actions(tmp_path, f'[actions]\n"go stop" = {run}', sentences=True)) == ["go stop"]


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
        ("a = " + "[" * 5000, "not TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_found_before_listening(tmp_path, text, message):
    with pytest.raises(LipvoxError, match=message):
        actions(tmp_path, text.replace("RUN", python("")))


def test_actions_run_in_order_and_words_stay_text(tmp_path):
    slow = python(f"import time; time.sleep(0.2); {NOTE}", "slow")
    table = actions(
        tmp_path, f'[actions]\ngo = {slow}\n"*" = {python(NOTE, "{label}", "{{index}}", "{other}")}'
    )
    with ActionRunner(table) as runner:
        for label in ("go", HOSTILE, "stój"):
            runner.submit(heard(label))
    assert log(tmp_path) == ["slow", f"{HOSTILE}|{{4}}|{{other}}", "stój|{3}|{other}"]


def test_each_word_cools_down_on_its_own(tmp_path):
    with ActionRunner(
        actions(tmp_path, f'cooldown = 2\n[actions]\n"*" = {python(NOTE, "{label}")}')
    ) as runner:
        for label, end in [("go", 0), ("stop", 1), ("go", 1.5), ("go", 2.5)]:
            runner.submit(heard(label, end))
    assert log(tmp_path) == ["go", "stop", "go"]


def test_failures_are_reported_and_the_next_action_still_runs(tmp_path, caplog, capfd):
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
        for _ in range(MOST_WAITING + 2):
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
