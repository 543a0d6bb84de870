"""Finding and opening the serial port of a board."""

import errno
import os
import sys
from collections.abc import Callable
from contextlib import suppress

import serial
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from lipvox.scorer.connection import SILENCE_SECONDS
from lipvox.scorer.interface import BoardLost
from lipvox.urls import cause, masked
from lipvox_hw.contract.protocol import BAUD
from lipvox_hw.errors import LipvoxError
from lipvox_hw.usb import is_uart

#: pyserial wraps only some of its errors in SerialException, which is an OSError.
PORT_ERRORS: tuple[type[Exception], ...] = (OSError,)
if sys.platform != "win32":
    import termios

    PORT_ERRORS += (termios.error,)
#: It raises KeyError while it words its complaint about a URL's option.
URL_ERRORS = ValueError, KeyError

serial.protocol_handler_packages.append("lipvox_sim")

_BOARD_NAMES = "icebreaker", "ulx3s"
_WRITE_SECONDS = 5
_WINDOWS_BUFFER_BYTES = 1 << 17


def open_port(name: str) -> serial.SerialBase:
    """`name` is "sim", "auto", a serial port or a pyserial URL."""
    url = find_port() if name == "auto" else "sim://" if name == "sim" else name
    try:
        port = serial.serial_for_url(
            url,
            baudrate=BAUD,
            timeout=SILENCE_SECONDS,
            write_timeout=None if "://" in url else _WRITE_SECONDS,  # rfc2217:// refuses one
            exclusive=True,
        )
    except PORT_ERRORS as error:
        raise BoardLost(_why_closed(url, error)) from None
    except URL_ERRORS as error:
        raise LipvoxError(
            f"cannot use {masked(url)}{cause(url, error)}: name cpu, sim, auto or a serial port"
        ) from None
    port.name = masked(url)  # which only messages use
    # Linux: cut the FTDI latency timer from 16 ms to 1. Other systems and other drivers cannot.
    with suppress(AttributeError, NotImplementedError, ValueError):
        port.set_low_latency_mode(True)
    with suppress(AttributeError):
        port.set_buffer_size(_WINDOWS_BUFFER_BYTES)
    return port


def find_port() -> str:
    """The one port that carries a board's name. Any other could be a stranger's, and is never opened."""
    bridges = sorted(filter(is_uart, list_ports.comports()), key=lambda port: port.device)
    named = [port for port in bridges if any(name in str(port.product).lower() for name in _BOARD_NAMES)]
    if len(named) == 1:
        return named[0].device
    devices = ", ".join(port.device for port in named or bridges)
    if named:
        raise LipvoxError(f"{len(named)} ports may be boards ({devices}): name one with --board")
    if bridges:  # Windows gives no names
        raise BoardLost(
            f"no USB device calls itself a board: if yours is on {devices}, name that with --board"
        )
    raise BoardLost("no iCEBreaker or ULX3S found on USB: plug one in, or name its port with --board")


def port_finder(name: str) -> Callable[[], str]:
    """Gives the port of the device that is on `name` now, wherever it is plugged in later.

    A USB port's name passes to whatever is plugged in next, so the device is known by its serial number.
    """
    ports = [] if "://" in name else list_ports.comports()
    known = next((port for port in ports if port.vid and port.device in (name, os.path.realpath(name))), None)
    if not known:
        return lambda: name

    def identity(port: ListPortInfo) -> tuple:
        return port.vid, port.pid, port.serial_number, port.product, is_uart(port)

    def find() -> str:
        same = [port.device for port in list_ports.comports() if identity(port) == identity(known)]
        if known.device in same:
            return known.device
        if len(same) == 1 and known.serial_number:
            return same[0]
        raise BoardLost(f"the device that was on {name} is unplugged")

    return find


def _why_closed(url: str, error: Exception) -> str:
    number, reason, url = getattr(error, "errno", None), cause(url, error), masked(url)
    # On Windows pyserial keeps only the text of the cause, and a port in use is "access denied".
    if number in (errno.EBUSY, errno.EWOULDBLOCK) or "PermissionError(" in str(error):
        return f"{url} is busy: close the other program that has it open"
    if number in (errno.EACCES, errno.EPERM):
        return f"no permission to open {url}: join its group (usually dialout) and log in again"
    if number in (errno.ENOENT, errno.ENODEV, errno.ENXIO) or "FileNotFoundError(" in str(error):
        return f"there is no port {url}: plug the board in, or name cpu, sim, auto or another port"
    return f"cannot open {url} as a serial port{reason}: name cpu, sim, auto or another port"
