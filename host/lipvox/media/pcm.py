"""Sound that arrives as bare integers: through a pipe, or from another program over the network."""

import wave
from collections.abc import Generator
from io import BufferedIOBase
from typing import IO, cast

import numpy as np

from lipvox.media.chunks import SAMPLE_RATE, Chunk, Sound
from lipvox.media.mono import NO_SAMPLES, Mono
from lipvox_hw.errors import LipvoxError

_RANGES = {"samples a second": (8_000, 192_000), "bytes a sample": (1, 4), "channels": (1, 16)}
_READ_BYTES = 32_768


class Pcm:
    """Interleaved little-endian samples as in a WAV file, cut anywhere, as the sounds of one stream."""

    def __init__(self, rate: int, width: int = 2, channels: int = 1) -> None:
        for value, (unit, (least, most)) in zip((rate, width, channels), _RANGES.items(), strict=True):
            if type(value) is not int or not least <= value <= most:
                raise LipvoxError(f"the sound has {value!r:.20} {unit}; send from {least:,} to {most:,}")
        self._width, self._channels, self._mono = width, channels, Mono(rate)
        self._held, self._position = b"", 0

    @property
    def seconds(self) -> float:
        return self._position / SAMPLE_RATE

    def push(self, data: bytes) -> Sound:
        data = self._held + data
        whole = len(data) - len(data) % (self._width * self._channels)
        self._held = data[whole:]
        wide = np.zeros((whole // self._width, 4), np.uint8)
        wide[:, 4 - self._width :] = np.frombuffer(data, np.uint8, whole).reshape(-1, self._width)
        if self._width == 1:  # the only width that is unsigned
            wide[:, 3] ^= 0x80
        channels = (wide.view("<i4").reshape(-1, self._channels).T / 2**31).astype(np.float32)
        sound = Sound(self.seconds, self._mono.push(channels) if whole else NO_SAMPLES)
        self._position += len(sound.samples)
        return sound


class Pipe:
    """A source that reads WAV as it is written. The length in the header is ignored: a pipe has none."""

    has_pictures = False

    def __init__(self, stream: BufferedIOBase, *, live: bool = True) -> None:
        self._stream, self.live = stream, live

    def rest_camera(self, resting: bool) -> None:
        pass

    def chunks(self, *, sound: bool = True, pictures: bool = True) -> Generator[Chunk]:
        try:
            with wave.open(cast(IO[bytes], self._stream), "rb") as header:
                pcm = Pcm(header.getframerate(), header.getsampwidth(), header.getnchannels())
        except wave.Error, EOFError, RuntimeError:
            raise LipvoxError(
                "the input is not plain WAV; send 16-bit sound, as from: arecord -f S16_LE -r 16000"
            ) from None
        while data := self._stream.read1(_READ_BYTES):
            if len((heard := pcm.push(data)).samples):
                yield heard
