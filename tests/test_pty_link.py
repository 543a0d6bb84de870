"""The host on a real pseudo-terminal, with the virtual chip at its far end."""

import errno
import os
import select
import subprocess
import sys
import threading
import time
import zlib
from unittest.mock import Mock

import pytest

from lipvox.scorer.interface import BoardLost
from lipvox.scorer.opening import open_board
from lipvox_hw.contract.image import pack_image
from lipvox_hw.contract.protocol import RESET, Identity, Kind, Request, seal
from lipvox_hw.contract.sizes import ICEBREAKER
from lipvox_sim.golden import GoldenCore
from lipvox_sim.virtual_chip import VirtualChip
from random_networks import assert_same_replies, random_frames, random_network

tty = pytest.importorskip("tty", reason="pseudo-terminals are POSIX")
termios = pytest.importorskip("termios")

NETWORK = random_network(1)
FRAMES = random_frames(1, NETWORK, 360)
REPLIES = GoldenCore(NETWORK).score(FRAMES)


class Cable(threading.Thread):
    """A USB bridge. `on_bytes` may change what the board receives, or act on the board."""

    def __init__(self):
        super().__init__(daemon=True)
        self.chip = VirtualChip(ICEBREAKER)
        self.far, self.near = os.openpty()
        tty.setraw(self.near)
        self.path = os.ttyname(self.near)
        self.plugged, self.latency, self.received, self.turns = True, 0, 0, 0
        self.on_bytes = lambda data: data

    def run(self):
        while self.plugged:
            if select.select([self.far], [], [], 0.02)[0]:
                data = os.read(self.far, 1 << 16)
                self.received += len(data)
                self.turns += 1
                self.chip.write(self.on_bytes(data))
                answers = self.chip.settle(10_000_000)
                time.sleep(self.latency)
                os.write(self.far, answers)
        os.close(self.far)

    def after(self, count, event):
        """Call `event` once, instead of delivering the bytes that make it `count` more."""
        goal = self.received + count

        def on_bytes(data):
            if self.received < goal:
                return data
            self.on_bytes = lambda data: data
            event()
            return b""

        self.on_bytes = on_bytes

    def unplug(self):
        self.plugged = False


@pytest.fixture
def cable():
    cable = Cable()
    cable.start()
    yield cable
    cable.unplug()
    cable.join()
    os.close(cable.near)


def check_scores(cable):
    with open_board(cable.path) as board:
        board.load(NETWORK)
        assert_same_replies(board.score(FRAMES), REPLIES)


def test_old_answers_that_arrive_after_opening_are_ignored(cable):
    claim = Identity(ICEBREAKER, 1023, zlib.crc32(pack_image(NETWORK, ICEBREAKER))).pack()
    stale = [seal(bytes(9) + claim) + seal(b"\x01an old reply") + b"half of another"]

    def deliver_late(data):
        os.write(cable.far, stale.pop() if stale else b"")
        return data

    cable.on_bytes = deliver_late
    check_scores(cable)
    assert not stale


def test_a_host_killed_during_its_upload_leaves_no_model(cable):
    check_scores(cable)
    program = (
        "import sys; from lipvox import open_board; from random_networks import random_network;"
        "open_board(sys.argv[1]).load(random_network(2, words=100))"
    )
    cable.after(3000, lambda: host.kill())
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    host = subprocess.Popen([sys.executable, "-c", program, cable.path], env=environment)
    assert host.wait() < 0
    with open_board(cable.path) as board:
        assert board.identity.checksum is None
    check_scores(cable)


@pytest.mark.parametrize("count", [1, 300, 5000], ids=["at open", "in the upload", "among the frames"])
def test_a_board_reset_is_mended(cable, count):
    cable.after(count, cable.chip.reset)
    check_scores(cable)


def test_a_board_left_in_the_middle_of_a_picture_is_mended(cable):
    os.write(cable.near, RESET + Request(Kind.PICTURE_PART, bytes(20)).pack(0) + b"\x05\x10")
    check_scores(cable)


def test_a_slow_bridge_costs_no_wait_for_each_frame(cable):
    cable.latency = 0.016
    with open_board(cable.path) as board:
        board.load(NETWORK)
        cable.turns = 0
        assert_same_replies(board.score(FRAMES), REPLIES)
    assert cable.turns < len(FRAMES) / 8


def test_unplugged(cable):
    with open_board(cable.path) as board:
        board.load(NETWORK)
        cable.after(3000, cable.unplug)
        for _ in range(2):
            with pytest.raises(BoardLost, match="was unplugged: check its cable"):
                board.score(FRAMES)


def test_busy(cable):
    with open_board(cable.path), pytest.raises(BoardLost, match="is busy: close the other program"):
        open_board(cable.path)
    check_scores(cable)


def test_absent(tmp_path):
    with pytest.raises(BoardLost, match=r"there is no port .*: plug the board in"):
        open_board(str(tmp_path / "ttyUSB1"))


@pytest.mark.parametrize(("call", "error"), [("fcntl.ioctl", OSError), ("termios.tcsetattr", termios.error)])
def test_a_bridge_that_fails_while_it_is_set_up(cable, monkeypatch, call, error):
    monkeypatch.setattr(call, Mock(side_effect=error(errno.EIO, "Input/output error")))
    with pytest.raises(BoardLost, match=r"cannot open .*Input/output error"):
        open_board(cable.path)


def test_not_permitted(cable):
    check_scores(cable)
    os.fchmod(cable.near, 0)
    user = os.geteuid()
    os.seteuid(user or 65534)  # root may open anything
    try:
        with pytest.raises(BoardLost, match=r"no permission to open .*dialout"):
            open_board(cable.path)
    finally:
        os.seteuid(user)


def test_a_device_that_is_no_board_is_named_and_let_go(cable):
    cable.on_bytes = lambda data: os.write(cable.far, b"$GPGGA,\xc0" * 20) and b""
    with pytest.raises(BoardLost, match=r"answers as a lipvox board: .*lipvox flash"):
        open_board(cable.path)
    cable.on_bytes = lambda data: data
    check_scores(cable)
