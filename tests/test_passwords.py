"""No message shows a URL's password. Every URL leads to a loopback port that the test holds."""

import socket

import pytest

from lipvox.talker.takes import say
from live_rigs import MockVisca, run_lipvox
from talker_model import talker_model as talker_model


@pytest.mark.parametrize(
    "arguments",
    [
        "record FOLDER left --camera http://me:sec@ret@CLOSED/video",
        "record FOLDER left --camera http://CLOSED/video.cgi?user=me&pwd=secret",
        "camera MODEL --input TAKE --visca socket://me:secret@CLOSED",
        "camera MODEL --input TAKE --visca socket://me:secret@SILENT",
        "recognise MODEL TAKE --board socket://me:secret@CLOSED",
        "recognise MODEL TAKE --board socket://me:secret@SILENT",
        "recognise MODEL TAKE --board loop://me:sec/ret@CLOSED?bad",
        "listen MODEL --input rtsp://me:secret@CLOSED/video",
    ],
)
def test_a_password_is_masked(talker_model, tmp_path, arguments):
    say("stop").write(tmp_path / "take.wav")
    with socket.socket() as closed, MockVisca() as silent:
        closed.bind(("127.0.0.1", 0))
        silent.answer = ""
        arguments = arguments.replace("CLOSED", f"127.0.0.1:{closed.getsockname()[1]}")
        arguments = arguments.replace("SILENT", silent.url.removeprefix("socket://"))
        files = {"FOLDER": tmp_path, "MODEL": talker_model, "TAKE": tmp_path / "take.wav"}
        _, _, messages = run_lipvox(*(files.get(part, part) for part in arguments.split()), no_proxy="*")
    assert "***" in messages and "sec" not in messages and "ret@" not in messages
