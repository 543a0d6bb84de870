import os
import select

import numpy as np
import pytest

from lipvox.apps.camera import visca
from lipvox.apps.camera.moves import CameraMove, assign_moves
from lipvox.apps.camera.viewfinder import Viewfinder
from lipvox.apps.camera.visca import ViscaCamera
from lipvox_hw.errors import LipvoxError
from live_rigs import PATIENCE, MockVisca, wait_for
from test_actions import commands

#: From the command lists of Sony's SRG-X400 and FCB cameras, at speed 6.
STOP = ["81 01 06 01 06 06 03 03 ff", "81 01 04 07 00 ff"]
STARTS = {
    CameraMove.UP: "81 01 06 01 06 06 03 01 ff",
    CameraMove.DOWN: "81 01 06 01 06 06 03 02 ff",
    CameraMove.LEFT: "81 01 06 01 06 06 01 03 ff",
    CameraMove.RIGHT: "81 01 06 01 06 06 02 03 ff",
    CameraMove.ZOOM_IN: "81 01 04 07 02 ff",
    CameraMove.ZOOM_OUT: "81 01 04 07 03 ff",
}


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.setattr(visca, "_REPLY_SECONDS", PATIENCE)
    with MockVisca() as camera:
        yield camera


def test_each_move_sends_the_bytes_of_the_manual_and_is_stopped_before_the_next(mock, caplog):
    camera = ViscaCamera(mock.url, 600)
    for move in STARTS:
        camera.move(move)
    camera.close()
    assert mock.commands == STOP + [command for start in STARTS.values() for command in (start, *STOP)]
    assert mock.broadcasts == ["88 30 01 ff", "88 01 00 01 ff"] and not caplog.text


def test_a_move_stops_by_itself(mock):
    camera = ViscaCamera(mock.url, 0.05)
    camera.move(CameraMove.LEFT)
    wait_for(lambda: mock.commands == [*STOP, STARTS[CameraMove.LEFT], *STOP])
    camera.close()


def test_stopping_cancels_the_way_home(mock):
    camera = ViscaCamera(mock.url, 600, address=3)
    camera.move(CameraMove.HOME)
    camera.close()
    assert mock.commands[2:5] == ["83 01 06 04 ff", "83 01 04 47 00 00 00 00 ff", "83 21 ff"]


def test_a_stop_that_is_lost_with_the_link_is_sent_again(mock, caplog):
    camera = ViscaCamera(mock.url, 600)
    camera.move(CameraMove.UP)
    mock.hang_up = True
    camera.move(CameraMove.STOP)
    wait_for(lambda: STOP[0] in mock.commands[3:])
    camera.close()
    assert "is lost" in caplog.messages[0] and "answers again" in caplog.messages[1]
    assert len(mock.broadcasts) == 4


def test_a_stop_is_sent_again_when_an_unplugged_adapter_returns(tmp_path, monkeypatch, caplog):
    def plug_in():
        far, near = os.openpty()
        (tmp_path / "port").unlink(missing_ok=True)
        (tmp_path / "port").symlink_to(os.ttyname(near))
        return far, near

    monkeypatch.setattr(visca, "_REPLY_SECONDS", 0.01)
    ends = plug_in()
    camera = ViscaCamera(str(tmp_path / "port"), 600)
    (tmp_path / "port").unlink()
    for end in ends:
        os.close(end)
    camera.move(CameraMove.STOP)
    assert "is lost" in caplog.messages[-1]
    ends, received = plug_in(), b""
    while bytes.fromhex(STOP[0]) not in received:
        assert select.select(ends[:1], [], [], PATIENCE)[0]
        received += os.read(ends[0], 100)
    camera.close()
    for end in ends:
        os.close(end)


def test_refusals_and_silence_are_reported(mock, caplog, monkeypatch):
    mock.answer = "90 61 41 ff"
    ViscaCamera(mock.url, 600).close()
    assert "refused a command: not possible now" in caplog.text
    mock.answer = ""
    monkeypatch.setattr(visca, "_REPLY_SECONDS", 0.01)
    ViscaCamera(mock.url, 600).close()
    assert "does not answer" in caplog.text and "may still be moving" in caplog.messages[-1]


def test_an_absent_port_is_named(tmp_path):
    with pytest.raises(LipvoxError, match=r"cannot reach the camera at .*absent"):
        ViscaCamera(str(tmp_path / "absent"), 1)


def test_words_get_moves_by_their_names_or_by_choice():
    labels = ["Zoom_In", "left", "w prawo", "hello"]
    assert assign_moves(commands(labels), ["w prawo=right"]) == {
        "Zoom_In": "zoom in",
        "left": "left",
        "w prawo": "right",
    }
    for choices, message in [
        ([], "none of the commands"),
        (["a=fly"], "WORD=MOVE"),
        (["helo=up"], "'hello'"),
    ]:
        with pytest.raises(LipvoxError, match=message):
            assign_moves(commands(["hello"]), choices)


def spot_after(*moves):
    """Where a spot in the middle of the picture is seen, and how large, after moves two seconds apart."""
    picture = np.zeros((120, 160, 3), np.uint8)
    picture[55:65, 75:85] = 255
    viewfinder = Viewfinder(1.0)
    for number, move in enumerate(moves, start=1):
        viewfinder.move(move)
        viewfinder.advance(2 * number)
    rows, columns = np.nonzero(viewfinder.view(picture)[..., 0] > 127)
    return pytest.approx((columns.mean() - 79.5, rows.mean() - 59.5, len(rows) ** 0.5), abs=1.1)


def test_the_digital_view_follows_the_moves_and_stays_inside_the_picture():
    assert spot_after() == (0, 0, 15)
    assert spot_after(CameraMove.LEFT) == (32, 0, 15)
    assert spot_after(CameraMove.DOWN) == (0, -24, 15)
    assert spot_after(CameraMove.ZOOM_IN, CameraMove.ZOOM_IN) == (0, 0, 30)
    assert spot_after(*[CameraMove.RIGHT] * 9) == (-40, 0, 15)
    assert spot_after(CameraMove.UP, *[CameraMove.ZOOM_OUT] * 9) == (0, 0, 10)
    assert spot_after(CameraMove.ZOOM_IN, CameraMove.UP, CameraMove.HOME) == (0, 0, 15)


def test_stop_ends_a_digital_move_early():
    viewfinder = Viewfinder(10)
    viewfinder.move(CameraMove.ZOOM_IN)
    viewfinder.advance(2)
    viewfinder.move(CameraMove.STOP)
    viewfinder.advance(9)
    assert viewfinder.zoom == pytest.approx(3)
