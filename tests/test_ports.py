"""Choosing and opening ports. USB devices are mocks: no test lists or opens this computer's own."""

import subprocess
import sys

import numpy as np
import pytest
import serial
from serial.tools.list_ports_common import ListPortInfo

import lipvox
from lipvox.scorer import opening, ports
from lipvox.scorer.interface import BoardLost
from lipvox.scorer.opening import open_board
from lipvox_hw.contract.network import Frames
from lipvox_hw.contract.numbers import SYMBOLS
from lipvox_hw.errors import LipvoxError
from lipvox_hw.usb import FT231X, FT2232H
from talker_model import talker_model as talker_model


def usb(device, ids, **details):
    port = ListPortInfo(device, skip_link_detection=True)
    port.vid, port.pid = ids
    vars(port).update(details)
    return port


@pytest.fixture
def plug(monkeypatch):
    return lambda *devices: monkeypatch.setattr(ports.list_ports, "comports", lambda: list(devices))


@pytest.mark.parametrize(
    "channels",
    [
        {"/dev/ttyUSB10": {"location": "1-1:1.1"}, "/dev/ttyUSB11": {"location": "1-1:1.0"}},
        {"/dev/cu.usbserial-ibX1": {"location": "20-1"}, "/dev/cu.usbserial-ibX0": {"location": "20-1"}},
    ],
    ids=["linux", "macos"],
)
def test_auto_takes_the_icebreakers_second_channel(plug, channels):
    plug(
        usb("other", (0x2341, 0x43)),
        *(usb(name, FT2232H, product="iCEBreaker V1.0e", **details) for name, details in channels.items()),
    )
    assert ports.find_port() == next(iter(channels))


def test_auto_prefers_a_bridge_that_names_its_board(plug):
    plug(usb("a", FT231X, product="FT231X USB UART"), usb("b", FT231X, product="ULX3S FPGA 85K v3.0.8"))
    assert ports.find_port() == "b"


def test_auto_does_not_guess(plug):
    plug(*(usb(name, FT231X, product="ULX3S FPGA 12K v3.0.3") for name in "ab"))
    with pytest.raises(LipvoxError, match=r"2 ports may be boards \(a, b\): name one"):
        open_board("auto")


@pytest.mark.parametrize(
    "devices",
    [
        [usb("COM4", FT231X, product="FT231X USB UART")],
        [usb("COM4", FT2232H, serial_number="IBXB"), usb("COM11", FT2232H, serial_number="IBXA")],
    ],
    ids=["a stranger", "windows"],
)
def test_auto_opens_no_device_that_does_not_name_a_board(plug, monkeypatch, devices):
    plug(*devices)
    monkeypatch.delattr(serial, "serial_for_url")
    with pytest.raises(LipvoxError, match="if yours is on COM4, name that with --board"):
        open_board("auto")


@pytest.mark.parametrize("name", ["auto", "a"])
def test_only_the_same_board_is_opened_again(plug, monkeypatch, name):
    def board(device, number):
        return usb(device, FT231X, product="ULX3S FPGA 12K v3.0.3", serial_number=number)

    monkeypatch.setattr(opening, "open_board", lambda port: f"opened {port}")
    plug(board("a", "K001"))
    reopen = opening.board_opener(name)
    assert reopen() == "opened a"
    plug(board("a", "K002"))
    with pytest.raises(BoardLost, match="was on a is unplugged"):
        reopen()
    plug(board("a", "K002"), board("b", "K001"))
    assert reopen() == "opened b"


def test_auto_falls_back_on_nothing(plug):
    plug(usb("built-in", (None, None)))
    with pytest.raises(BoardLost, match="no iCEBreaker or ULX3S found"):
        open_board("auto")


@pytest.mark.parametrize(
    ("cause", "message"),
    [
        (PermissionError(13, "Access is denied.", None, 5), "COM4 is busy"),
        (
            FileNotFoundError(2, "The system cannot find the file specified.", None, 2),
            "there is no port COM4",
        ),
    ],
)
def test_windows_errors_are_told_apart(monkeypatch, cause, message):
    def refuse(url, **_):
        raise serial.SerialException(f"could not open port {url!r}: {cause!r}")

    monkeypatch.setattr(serial, "serial_for_url", refuse)
    with pytest.raises(BoardLost, match=message):
        open_board("COM4")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nonsense://", "cannot use nonsense://"),
        ("sim://tang", "the virtual boards are icebreaker, ulx3s"),
        ("loop://", "nothing on loop:// answers as a lipvox board"),
    ],
)
def test_a_wrong_url_gets_one_line(name, message):
    with pytest.raises(LipvoxError, match=message):
        open_board(name)


def test_a_file_is_left_as_it_is(tmp_path):
    (path := tmp_path / "notes").write_text("mine")
    with pytest.raises(LipvoxError):
        open_board(str(path))
    assert path.read_text() == "mine"


@pytest.mark.parametrize("name", ["cpu", "sim"])
def test_every_board_refuses_a_symbol_out_of_range(talker_model, name):
    with open_board(name) as board, pytest.raises(ValueError, match="symbol 200 is outside"):
        board.load(lipvox.Model.load(talker_model).network())
        board.score(Frames(np.full((1, SYMBOLS), 200, np.uint8), *np.zeros((2, 1), np.uint8), restart=True))


def test_the_cpu_board_imports_nothing_heavy():
    program = "import sys; from lipvox import open_board; open_board('cpu'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert {"amaranth", "serial", "filelock"} & set(modules.stdout.split()) == set()
