"""A pan-tilt-zoom camera that speaks VISCA. The bytes are those of Sony's command lists."""

import logging
import threading
from contextlib import suppress

import serial

from lipvox.apps.camera.moves import CameraMove
from lipvox.scorer.interface import BoardLost
from lipvox.scorer.ports import PORT_ERRORS, URL_ERRORS, port_finder
from lipvox.urls import cause, masked
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

_FAULTS: tuple[type[Exception], ...] = (*PORT_ERRORS, *URL_ERRORS, BoardLost)
_END = b"\xff"
_SPEED = 6  # of 1 to 24 for panning, and 1 to 20 for tilting
_REPLY_SECONDS = 0.2
_ACCEPTED, _ERROR = 0x4, 0x6
_REFUSALS = {0x01: "wrong length", 0x02: "syntax error", 0x03: "buffer full", 0x41: "not possible now"}


def _drive(pan: int, tilt: int) -> bytes:
    return bytes([0x01, 0x06, 0x01, _SPEED, _SPEED, pan, tilt])


#: Without the address before them and _END after.
_COMMANDS = {
    CameraMove.LEFT: [_drive(1, 3)],
    CameraMove.RIGHT: [_drive(2, 3)],
    CameraMove.UP: [_drive(3, 1)],
    CameraMove.DOWN: [_drive(3, 2)],
    CameraMove.ZOOM_IN: [bytes.fromhex("01 04 07 02")],
    CameraMove.ZOOM_OUT: [bytes.fromhex("01 04 07 03")],
    CameraMove.STOP: [_drive(3, 3), bytes.fromhex("01 04 07 00")],
    CameraMove.HOME: [bytes.fromhex("01 06 04"), bytes.fromhex("01 04 47 00 00 00 00")],
}
_CANCEL = 0x20
#: AddressSet and IF_Clear, to the whole chain. Some cameras obey nothing until they have had both.
_GREETINGS = bytes.fromhex("88 30 01 ff"), bytes.fromhex("88 01 00 01 ff")


class ViscaCamera:
    """Every move is stopped after `seconds`, by a timer that does not depend on listening, and by `close`."""

    def __init__(self, url: str, seconds: float, *, address: int = 1, baud: int = 9600) -> None:
        try:
            self._port = serial.serial_for_url(url, baud, timeout=_REPLY_SECONDS)
            self._greet()
        except _FAULTS as error:
            raise LipvoxError(
                f"cannot reach the camera at {masked(url)}{cause(url, error)}; check the port"
            ) from None
        self._url, self._seconds, self._header = masked(url), seconds, bytes([0x80 | address])
        self._find = port_finder(url)
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._homing: list[int] = []  # the camera's numbers for the commands that take it home
        self._fault: str | None = None
        self.move(CameraMove.STOP)  # in case it was left moving

    def move(self, move: CameraMove) -> None:
        with self._lock:
            if self._timer or self._homing or move is CameraMove.STOP:
                self._stop()
            if move is CameraMove.HOME:
                self._homing = [number for command in _COMMANDS[move] if (number := self._send(command))]
            elif move is not CameraMove.STOP:
                self._stop_after(self._seconds)
                self._send(*_COMMANDS[move])

    def close(self) -> None:
        with self._lock:
            if not self._stop():
                log.warning("the camera at %s did not confirm the stop, and may still be moving", self._url)
            self._cancel_timer()
            self._port.close()

    def _stop(self) -> bool:
        self._cancel_timer()
        while self._homing:  # it holds only two commands, and would refuse a third
            self._send(bytes([_CANCEL | self._homing.pop()]))
        stopped = all([self._send(command) is not None for command in _COMMANDS[CameraMove.STOP]])  # noqa: C419
        if not stopped:
            self._stop_after(1.0)
        return stopped

    def _stop_after(self, seconds: float) -> None:
        def stop() -> None:
            with self._lock:
                if self._timer is timer:
                    self._stop()

        timer = self._timer = threading.Timer(seconds, stop)
        timer.daemon = True
        timer.start()

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _send(self, command: bytes) -> int | None:
        """The number under which the camera accepts the command, or None after reporting why it did not."""
        try:
            if not self._port.is_open:
                self._port.port = self._find()
                self._port.open()
                self._greet()
            self._port.reset_input_buffer()
            self._port.write(self._header + command + _END)
            kind, number, code = self._reply()
        except _FAULTS:
            with suppress(*_FAULTS):
                self._port.close()
            self._report("is lost; waiting for it to return")
            return None
        if kind == _ACCEPTED or (kind == _ERROR and code not in _REFUSALS):  # the latter answers a cancel
            self._report(None)
            return number
        refusal = f"refused a command: {_REFUSALS[code]}" if kind == _ERROR else None
        self._report(refusal or "does not answer; check the cable, --visca-baud and --visca-address")
        return None

    def _greet(self) -> None:
        for greeting in _GREETINGS:
            self._port.write(greeting)
            self._port.read_until(_END, 16)  # it comes back round the chain; over TCP it may not

    def _reply(self) -> tuple[int, int, int]:
        """Kind, command number and error code, passing over completions of earlier commands."""
        for _ in range(4):
            reply = self._port.read_until(_END, 16)
            if len(reply) < 3:
                break
            if reply[1] >> 4 in (_ACCEPTED, _ERROR):
                return reply[1] >> 4, reply[1] & 0xF, reply[2]
        return 0, 0, 0

    def _report(self, fault: str | None) -> None:
        if fault != self._fault:
            log.warning("the camera at %s %s", self._url, fault or "answers again")
        self._fault = fault
