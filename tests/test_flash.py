"""Flashing, with stand-ins for openFPGALoader and for the list of USB devices."""

import os
import sys
from contextlib import nullcontext

import pytest
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from alone_rigs import two_word_model as two_word_model
from lipvox.alone.conversion import flash_model
from lipvox.alone.flashing import flash_alone
from lipvox.scorer import flashing
from lipvox_hw.boards.flash import bridges, flash
from lipvox_hw.boards.known import board_named
from lipvox_hw.errors import LipvoxError
from lipvox_sim.alone.virtual_board import VirtualPort

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the loader's stand-in is a shell script")


def usb(device, pid, product, serial_number, location):
    port = ListPortInfo(device, skip_link_detection=True)
    port.vid, port.pid, port.product = 0x0403, pid, product
    port.serial_number, port.location = serial_number, location
    return port


def ft2232h(uart, product="iCEBreaker V1.0e", serial_number="ibA1", socket="1-1"):
    channels = enumerate((f"{uart}-spi", uart))
    return [usb(name, 0x6010, product, serial_number, f"{socket}:1.{number}") for number, name in channels]


def ft231x(uart, product="ULX3S FPGA 85K v3.0.8", serial_number="K001", socket="1-2"):
    return [usb(uart, 0x6015, product, serial_number, socket)]


@pytest.fixture
def plugged(monkeypatch):
    ports = []
    monkeypatch.setattr(list_ports, "comports", lambda: ports)
    return ports


@pytest.fixture
def arguments(tmp_path, monkeypatch):
    """Where the loader notes its arguments. It prints LOADER_ERROR and exits with LOADER_STATUS."""
    for bitstream in tmp_path / "icebreaker/lipvox.bin", tmp_path / "ulx3s/lipvox.bit":
        bitstream.parent.mkdir()
        bitstream.touch()
    program = tmp_path / "openFPGALoader"
    program.write_text(
        '#!/bin/sh\necho "$@" > "$0.txt"\necho "$LOADER_ERROR" >&2\nexit ${LOADER_STATUS:-0}\n'
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return program.with_suffix(".txt")


def test_the_loader_is_given_the_boards_serial_number(tmp_path, arguments, plugged):
    plugged += ft231x("other", "FT231X USB UART", "D3", "1-3") + ft231x("ours") + ft2232h("small")
    assert flash("ulx3s", tmp_path).port == "ours"
    options = "--board ulx3s --write-flash --verify --ftdi-serial K001"
    assert arguments.read_text() == f"{options} {tmp_path / 'ulx3s/lipvox.bit'}\n"


@pytest.mark.parametrize(
    ("name", "ports", "port", "message"),
    [
        ("icebreaker", ft231x("a"), None, "no icebreaker is on USB"),
        ("icebreaker", ft2232h("a", "Dual RS232-HS"), None, r"name its port \(a\) with --port"),
        ("icebreaker", ft2232h("a"), "b", r"name its port \(a\) with --port"),
        ("icebreaker", ft2232h("a") + ft2232h("b", "JTAG", "J1", "1-3"), None, "unplug all but a"),
        ("ulx3s", ft231x("a") + ft231x("b", socket="1-3"), "b", "unplug all but b"),
    ],
)
def test_no_other_device_can_be_written(name, ports, port, message, tmp_path, arguments, plugged):
    plugged += ports
    with pytest.raises(LipvoxError, match=message):
        flash(name, tmp_path, port=port)
    assert not arguments.exists()


def test_a_board_without_a_name_is_chosen_by_its_port(tmp_path, arguments, plugged):
    plugged += ft2232h("a", "Dual RS232-HS", None)
    assert flash("icebreaker", tmp_path, port="a").port == "a"
    assert "--ftdi-serial" not in arguments.read_text()


@pytest.mark.parametrize(("variable", "value"), [("STATUS", "1"), ("ERROR", "Verification failed at 256")])
def test_a_failed_write_fails_whatever_the_status(variable, value, tmp_path, arguments, plugged, monkeypatch):
    plugged += ft2232h("a")
    monkeypatch.setenv(f"LOADER_{variable}", value)
    with pytest.raises(LipvoxError, match=rf"openFPGALoader failed \(.*{value}\)"):
        flash("icebreaker", tmp_path)


def test_what_is_missing_is_named(tmp_path, arguments, monkeypatch):
    with pytest.raises(LipvoxError, match="run `lipvox build ulx3s` first"):
        flash("ulx3s", tmp_path / "elsewhere")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(LipvoxError, match="install your system's package"):
        flash("ulx3s", tmp_path)


def test_windows_keeps_the_ulx3s_com_port(tmp_path, arguments, plugged, monkeypatch):
    board = board_named("icebreaker")
    plugged += [usb("COM9", 0x6010, None, "ibA1A", None), usb("COM10", 0x6010, None, "ibA1B", None)]
    monkeypatch.setattr(sys, "platform", "win32")
    assert bridges(board) == [("COM10", "ibA1", "")]
    with pytest.raises(
        LipvoxError, match=r"removes the ulx3s's COM port: run `fujprog -j flash .*lipvox\.bit`"
    ):
        flash("ulx3s", tmp_path)
    assert not arguments.exists()


def test_the_board_is_asked_who_it_is(tmp_path, arguments, plugged, monkeypatch):
    monkeypatch.setattr(flashing, "_START_SECONDS", 0)
    plugged += ft2232h("sim://") + ft231x("sim://")
    assert flashing.flash_and_confirm("icebreaker", tmp_path) == "sim://"
    with pytest.raises(LipvoxError, match="after flashing: it runs other gateware"):
        flashing.flash_and_confirm("ulx3s", tmp_path)
    plugged[:] = ft2232h("loop://")
    with pytest.raises(LipvoxError, match="after flashing: nothing on loop:// answers"):
        flashing.flash_and_confirm("icebreaker", tmp_path)


@pytest.mark.parametrize("holds", [True, False])
def test_a_board_alone_gets_its_model_and_is_asked_for_it(
    tmp_path, arguments, plugged, two_word_model, monkeypatch, holds
):
    held = flash_model(two_word_model)
    plugged += ft2232h("ours")
    monkeypatch.setattr(flashing, "_START_SECONDS", 0)
    monkeypatch.setattr(
        "lipvox.alone.flashing.open_port", lambda _: VirtualPort(held.packed() if holds else b"")
    )
    with pytest.raises(LipvoxError, match="run `lipvox build icebreaker --alone` first"):
        flash_alone("icebreaker", tmp_path, held)
    (tmp_path / "icebreaker").rename(tmp_path / "icebreaker-alone")
    with (
        nullcontext()
        if holds
        else pytest.raises(LipvoxError, match="after flashing: the board holds no model")
    ):
        assert flash_alone("icebreaker", tmp_path, held) == "ours"
    assert f"--write-flash --verify --offset {0x300000} " in arguments.read_text()
