"""Opening a media file, and telling whether all of it is there."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av

from lipvox import limits
from lipvox.storage import PathLike, explain, file_size
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

#: FFmpeg's readers of self-contained files. Playlists and the like, which open other things, are not here.
_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dv,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,mxf,nistsphere,nut,ogg,"
    "w64,wav,wv,yuv4mpegpipe"
)
#: Formats whose header states their length. For others FFmpeg guesses it from the file's size.
_STATED_LENGTH = ("flac", "matroska", "mov")
_LENGTH_SLACK = 0.25
#: Recorders that cannot go back to the header leave a size at least this large in it.
_UNKNOWN_RIFF_SIZE = 0x7FFF0000
_OPTIONS = {
    "format_whitelist": _FORMATS,
    "protocol_whitelist": "file",
    "max_pixels": str(2 * limits.PICTURE_PIXELS.most),
    "threads": "1",
}
#: Searching a WAV's samples for some other codec in disguise would take five times as long as reading them.
_WAV_OPTIONS = {**_OPTIONS, "max_probe_packets": "1"}


class MediaFile:
    """The sound and picture streams of a local file. Time 0 is the start of whichever comes first."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        header = _checked_header(path)
        options = _WAV_OPTIONS if header.endswith(b"WAVE") else _OPTIONS
        try:
            self._container = av.open(f"file:{path}", options=options)
        except av.FFmpegError:
            raise LipvoxError(f"{path}: not a sound or video file, or a damaged one") from None
        streams = self._container.streams
        moving = (s for s in streams.video if not s.disposition & av.stream.Disposition.attached_pic)
        self.video, self.audio = _default(moving), _default(streams.audio)
        self._big_endian = _big_endian(self.audio) if self.audio and header.startswith(b"RIFX") else None
        self.format = self._container.format.name
        self.origin = (self._container.start_time or 0) / av.time_base
        self._damaged = False

    @property
    def seconds(self) -> float:
        """The length that the header states or suggests, or 0."""
        return (self._container.duration or 0) / av.time_base

    def packets(self) -> Iterator[av.Packet]:
        """Every packet, and at the end an empty one for each stream, which drains its decoder."""
        if not (self.audio or self.video):
            raise LipvoxError(f"{self.path}: holds no sound or video that can be decoded")
        limits.RECORDING_SECONDS.check(self.seconds, self.path)
        reached = 0.0
        ticks = [float(stream.time_base or 0) for stream in self._container.streams]
        try:
            for packet in self._container.demux():
                if packet.pts is not None:
                    reached = max(reached, (packet.pts + (packet.duration or 0)) * ticks[packet.stream_index])
                yield packet
        except av.FFmpegError:
            raise LipvoxError(
                f"{self.path}: damaged after {reached:.2f} s; copy or record it again"
            ) from None
        except IndexError:  # PyAV's way to end a file in which a new stream turned up
            return
        slack = min(_LENGTH_SLACK, self.seconds / 4) if self.video else 0.1
        if self.format.startswith(_STATED_LENGTH) and reached < self.seconds - slack:
            raise _cut_short(self.path, f"{reached:.2f} of {self.seconds:.2f} s")

    def decode(self, packet: av.Packet) -> list[Any]:
        """A packet's frames. A damaged packet leaves a gap, with a warning."""
        try:
            return self._big_endian.decode(packet) if self._big_endian else packet.decode()
        except av.FFmpegError:
            self.note_damage()
            return []

    def note_damage(self) -> None:
        if not self._damaged:
            log.warning("%s: damaged in places, which are left blank", self.path)
        self._damaged = True

    def close(self) -> None:
        self._container.close()


def _default[Track: av.stream.Stream](streams: Iterable[Track]) -> Track | None:
    """Of the tracks that can be decoded, the first that is marked as the default, or else the first."""
    decodable = [stream for stream in streams if stream.codec_context]
    return max(decodable, key=lambda s: bool(s.disposition & av.stream.Disposition.default), default=None)


def _big_endian(stream: av.AudioStream) -> Any:
    """A decoder for a big-endian WAV, whose samples FFmpeg takes for little-endian."""
    decoder: Any = av.CodecContext.create(re.sub("le$", "be", stream.codec_context.name), "r")
    decoder.sample_rate, decoder.layout = stream.codec_context.sample_rate, stream.codec_context.layout
    return decoder


def _checked_header(path: PathLike) -> bytes:
    size = file_size(path)
    if not size:
        raise LipvoxError(f"{path}: the file is empty")
    try:
        with Path(path).open("rb", buffering=0) as file:
            header = file.read(12)
    except OSError as error:
        raise explain(path, error) from None
    # FFmpeg reads a cut WAV or AVI without a word. Some writers count the header itself, or a padding byte.
    stated = int.from_bytes(header[4:8], "big" if header.startswith(b"RIFX") else "little")
    if header.startswith((b"RIFF", b"RIFX")) and size + 64 < stated < _UNKNOWN_RIFF_SIZE:
        raise _cut_short(path, f"{size:,} of {stated + 8:,} bytes")
    return header


def _cut_short(path: PathLike, amount: str) -> LipvoxError:
    return LipvoxError(f"{path}: cut short, with {amount}; copy or record it again")
