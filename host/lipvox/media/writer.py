"""Sound, with or without pictures, as an ordinary media file."""

import io
from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np

from lipvox.media.chunks import SAMPLE_RATE, Pixels, Samples
from lipvox.storage import PathLike, write_bytes
from lipvox_hw.errors import LipvoxError

#: By file extension: container, sound codec, and whether it holds pictures.
_KINDS = {
    ".wav": ("wav", "pcm_s16le", False),
    ".flac": ("flac", "flac", False),
    ".mkv": ("matroska", "flac", True),
    ".mp4": ("mp4", "aac", True),
}
_TICK = Fraction(1, 1000)
_H264 = {"preset": "veryfast", "crf": "18", "threads": "1"}


def write_media(path: PathLike, samples: Samples, pictures: Iterable[tuple[float, Pixels]] = ()) -> None:
    """Write mono sound at SAMPLE_RATE and (seconds, BGR picture) pairs, whole or not at all.

    The extension chooses the format: .wav, .flac, .mkv (H.264 and lossless sound) or .mp4 (H.264 and AAC).
    """
    write_bytes(path, encoded_media(path, samples, pictures))


def encoded_media(path: PathLike, samples: Samples, pictures: Iterable[tuple[float, Pixels]]) -> bytes:
    """What `write_media` would write there."""
    pictures = iter(pictures)
    first = next(pictures, None)
    kinds = {suffix: kind for suffix, kind in _KINDS.items() if kind[2] or not first}
    if Path(path).suffix.lower() not in kinds:
        raise LipvoxError(f"{path}: end the name in one of {', '.join(kinds)}")
    form, codec, _ = kinds[Path(path).suffix.lower()]
    encoded = io.BytesIO()  # PyAV would hide a full disk behind an error of its own
    with av.open(encoded, "w", form, container_options={"fflags": "+bitexact"}) as container:
        sound = _SoundWriter(container, codec, samples)
        if first:
            height, width = (side - side % 2 for side in first[1].shape[:2])  # H.264 needs even sides
            video = container.add_stream("libx264", 30, _H264, width=width, height=height, time_base=_TICK)
            stamp = -1
            for time, bgr in chain([first], pictures):
                sound.write_until(round(time * SAMPLE_RATE))
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(bgr[:height, :width]), "bgr24")
                frame.pts = stamp = max(round(time / _TICK), stamp + 1)
                frame.time_base = _TICK
                container.mux(video.encode(frame))
            container.mux(video.encode(None))
        sound.finish()
    return encoded.getvalue()


class _SoundWriter:
    def __init__(self, container: av.container.OutputContainer, codec: str, samples: Samples) -> None:
        self._container, self._samples, self._written = container, samples, 0
        self._stream: Any = container.add_stream(codec, SAMPLE_RATE, layout="mono")

    def write_until(self, position: int) -> None:
        samples = self._samples[self._written : max(position, 0)]
        if len(samples):
            whole = np.clip(np.round(samples * 32768), -32768, 32767).astype(np.int16)
            frame = av.AudioFrame.from_ndarray(whole[None], "s16", "mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, self._written
            self._container.mux(self._stream.encode(frame))
            self._written += len(samples)

    def finish(self) -> None:
        self.write_until(len(self._samples))
        self._container.start_encoding()
        self._container.mux(self._stream.encode(None))
