"""Choosing and opening ports. USB devices are mocks: no test lists or opens this computer's own."""

import subprocess
import sys

import pytest
import serial
from serial.tools.list_ports_common import ListPortInfo

from lipvox.scorer import ports
from lipvox.scorer.interface import BoardLost
from lipvox.scorer.opening import open_board
from lipvox.scorer.ports import FT231X, FT2232H
from lipvox_hw.errors import LipvoxError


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
        {"COM4": {"serial_number": "IBXB"}, "COM11": {"serial_number": "IBXA"}},
    ],
    ids=["linux", "macos", "windows"],
)
def test_auto_takes_the_icebreakers_second_channel(plug, channels):
    plug(usb("other", (0x2341, 0x43)), *(usb(name, FT2232H, **details) for name, details in channels.items()))
    assert ports.find_port() == next(iter(channels))


def test_auto_prefers_a_bridge_that_names_its_board(plug):
    plug(usb("a", FT231X, product="FT231X USB UART"), usb("b", FT231X, product="ULX3S FPGA 85K v3.0.8"))
    assert ports.find_port() == "b"


def test_auto_does_not_guess(plug):
    plug(usb("a", FT231X), usb("b", FT231X))
    with pytest.raises(LipvoxError, match=r"2 ports may be boards \(a, b\): name one"):
        open_board("auto")


def test_auto_does_not_guess_between_channels_without_a_serial_number(plug):
    plug(usb("COM3", FT2232H, serial_number="5"), usb("COM4", FT2232H, serial_number="5"))
    with pytest.raises(LipvoxError, match=r"\(COM3, COM4\): name one"):
        ports.find_port()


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


def test_the_cpu_board_imports_nothing_heavy():
    program = "import sys; from lipvox import open_board; open_board('cpu'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert {"amaranth", "serial", "filelock"} & set(modules.stdout.split()) == set()
