"""Microphones, through PortAudio, each at its own rate."""

import logging
import time
from collections import deque
from contextlib import closing
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from lipvox.media.capture import Capture
from lipvox.media.chunks import Samples
from lipvox.media.mono import Mono
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

#: Every block wakes the whole recogniser, so shorter ones cost more time than they save in delay.
BLOCK_SECONDS = 0.04
#: A working microphone delivers blocks even when it is muted.
_LOST_SECONDS = 2.5
_WATCH_SECONDS = 0.25
_NOTICE_SECONDS = 60.0


class Microphone(Capture):
    """`choice` is a number from `list_microphones`, part of a name, or None for the system's default."""

    def __init__(self, choice: str | None = None) -> None:
        super().__init__("microphone")
        self._choice = int(choice) if choice and choice.isdecimal() else choice
        self._blocks: SimpleQueue[tuple[float, Samples, Mono]] = SimpleQueue()
        self._rescan = False

    @property
    def backlog(self) -> float:
        """Seconds of sound that wait to be read."""
        return self._blocks.qsize() * BLOCK_SECONDS

    def read(self, timeout: float) -> tuple[float, Samples] | None:
        """The next block, after the `time.perf_counter` of its arrival."""
        try:
            arrival, channels, mono = self._blocks.get(timeout=timeout)
        except Empty:
            return None
        return arrival, mono.push(channels)

    def _capture(self) -> None:
        portaudio = _portaudio()
        try:
            if self._rescan:  # PortAudio looks for devices only as it starts, and has no public restart
                portaudio._terminate()
                portaudio._initialize()
            self._rescan = True
            self._record(portaudio, _chosen(portaudio, self._choice))
        except (portaudio.PortAudioError, ValueError) as error:
            if self._choice is None and portaudio.default.device[0] < 0:
                raise LipvoxError("there is no microphone; plug one in, or use --input FILE") from None
            name = "the default microphone" if self._choice is None else f"the microphone {self._choice!r}"
            reason = str(error).splitlines()[0].rstrip(":").lower()
            raise LipvoxError(f"cannot open {name} ({reason}); `lipvox devices` lists them") from None

    def _record(self, portaudio: Any, device: dict[str, Any]) -> None:
        if isinstance(self._choice, int):  # numbers change when devices come and go
            self._choice = _full_name(portaudio, device)
        rate = round(device["default_samplerate"])
        mono, arrivals = Mono(rate), deque([time.perf_counter()], maxlen=2)
        overflows: deque[float] = deque(maxlen=1)
        notice_from = arrivals[0]

        def receive(block: np.ndarray, _frames: int, _time: object, status: Any) -> None:
            arrivals.append(time.perf_counter())
            self._blocks.put((arrivals[-1], block.T.copy(), mono))
            if status.input_overflow:
                overflows.append(arrivals[-1])

        channels, size = min(device["max_input_channels"], 2), round(rate * BLOCK_SECONDS)
        stream = portaudio.InputStream(rate, size, device["index"], channels, "float32", callback=receive)
        with closing(stream):
            stream.start()
            while not self._stopping.wait(_WATCH_SECONDS):
                if not stream.active or time.perf_counter() - arrivals[-1] > _LOST_SECONDS:
                    raise LipvoxError(f"the microphone {device['name']!r} is lost")
                if len(arrivals) > 1:
                    self._delivered()
                if overflows and overflows[0] >= notice_from:
                    notice_from = overflows[0] + _NOTICE_SECONDS
                    log.warning("some of the microphone's sound was lost: the computer is too busy")


def list_microphones() -> dict[int, str]:
    portaudio = _portaudio()
    return {
        device["index"]: f"{_full_name(portaudio, device)} ({device['default_samplerate']:.0f} Hz)"
        + ", the default" * (device["index"] == portaudio.default.device[0])
        for device in portaudio.query_devices()
        if device["max_input_channels"]
    }


def _full_name(portaudio: Any, device: dict[str, Any]) -> str:
    return f"{device['name']}, {portaudio.query_hostapis(device['hostapi'])['name']}"


def _chosen(portaudio: Any, choice: int | str | None) -> dict[str, Any]:
    """Windows lists a device once for each host API, so the first API that has a match decides."""
    if not isinstance(choice, str):
        return portaudio.query_devices(choice, "input")
    inputs = [device for device in portaudio.query_devices() if device["max_input_channels"]]
    names, wanted = [_full_name(portaudio, device).lower() for device in inputs], choice.lower()
    named = list(zip(inputs, names, strict=True))
    exact = [device for device, name in named if wanted in (name, device["name"].lower())]
    found = exact or [device for device, name in named if all(part in name for part in wanted.split())]
    if not found or any(other["hostapi"] == found[0]["hostapi"] for other in found[1:]):
        raise ValueError(f"{'several have' if found else 'none has'} that name")
    return found[0]


def _portaudio() -> Any:
    try:
        import sounddevice  # importing it starts PortAudio
    except OSError:
        raise LipvoxError("microphones need PortAudio; on Debian or Ubuntu, install libportaudio2") from None
    return sounddevice
