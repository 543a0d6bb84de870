"""What listening costs: processor time behind real devices, and memory on long inputs.

LIPVOX_DATA=FOLDER python benchmarks/listening_cost.py [cost_live] [cost_files] [cost_endless]

It needs Linux, and for `cost_live` PulseAudio. Each row is measured in a process of its own.
"""

import logging
import multiprocessing
import os
import re
import sys
import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from itertools import count, cycle
from pathlib import Path
from subprocess import DEVNULL, CalledProcessError
from typing import NamedTuple

import av
import numpy as np

import lipvox
from corpora import DATA, GRID, Row
from doc_tables import write_tables
from lipvox.apps.listen.listening import follow
from lipvox.media.chunks import SAMPLE_RATE, Chunk, Picture, Pixels, Samples, Sound
from lipvox.media.devices import Devices
from lipvox.media.files import read_media, read_sound
from lipvox.media.sources import Source
from lipvox.media.writer import write_media
from lipvox.pretrained import whisper_weights
from timing import LIPVOX, arabic, cost_of, scratch, spaced, taught

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for its sound server and encoders

CLIPS, CLIP_SECONDS = 3, 3
WARM_SECONDS, LIVE_SECONDS = 3, 20


class Mark(NamedTuple):
    """How things stood at some second of the input."""

    second: float
    cpu: float
    peak_mb: float
    commands: int
    pictures: int


@dataclass
class Loop:
    """A sound of whole seconds over and over, from memory."""

    samples: Samples
    live = has_pictures = False

    def chunks(self, *, sound: bool = True, pictures: bool = True) -> Generator[Chunk]:
        yield from map(Sound, count(), cycle(self.samples.reshape(-1, SAMPLE_RATE)))

    def rest_camera(self, resting: bool) -> None: ...


def listened(model: Path, source: Source, seconds: list[float], environment: dict[str, str]) -> list[Mark]:
    os.environ.update(environment)
    logging.disable()
    marks: list[Mark] = []
    commands, pictures, picture = 0, 0, None
    with closing(follow(lipvox.Model.load(model), source)) as moments:
        for moment in moments:
            commands += len(moment.commands)
            pictures, picture = pictures + (moment.picture not in (picture, None)), moment.picture
            if moment.time >= seconds[len(marks)]:
                peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
                marks.append(Mark(moment.time, time.process_time(), int(peak) / 1000, commands, pictures))
                if len(marks) == len(seconds):
                    break
    return marks


def measure(
    model: Path, source: Source, *seconds: float, environment: dict[str, str] | None = None
) -> list[Mark]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(listened, model, source, list(seconds), environment or {}).result()


@cache
def clips() -> list[Path]:
    return sorted({take.path for take in lipvox.read_takes(GRID / "commands-test.csv")})[:CLIPS]


def pictures() -> list[Pixels]:
    """25 a second."""
    chunks = (chunk for clip in clips() for chunk in read_media(clip, 0, CLIP_SECONDS))
    return [chunk.bgr() for chunk in chunks if isinstance(chunk, Picture)]


def webcam(codec: str, pixels: str, *, face: bool = True) -> str:
    """Upside down, a face is only clutter, which has to be searched again and again."""
    import cv2

    from encoded_media import encode

    shown = [(n / 30, cv2.resize(bgr if face else bgr[::-1], (640, 480))) for n, bgr in enumerate(pictures())]
    return str(encode(scratch(".avi"), (), shown, video_codec=codec, pixel_format=pixels, fps=30))


def talking_face() -> Path:
    """The clips joined."""
    length = CLIP_SECONDS * SAMPLE_RATE
    sounds = [np.pad(read_sound(clip), (0, length))[:length] for clip in clips()]
    write_media(
        path := scratch(".mp4"), np.concatenate(sounds), [(n / 25, b) for n, b in enumerate(pictures())]
    )
    return path


def repeated(path: Path, period: float, seconds: float) -> Path:
    """The same packets again and again, as one long file."""
    long = path.with_stem("long")
    with av.open(long, "w") as target:
        for turn in range(round(seconds / period)):
            with av.open(path) as source:
                if not turn:
                    streams = [target.add_stream_from_template(stream) for stream in source.streams]
                for packet in source.demux():
                    if packet.size and packet.pts >= 0:
                        shift = round(turn * period / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = streams[packet.stream_index]
                        target.mux(packet)
    return long


def cost_live() -> Iterator[Row]:
    from live_rigs import SoundServer, sound_server

    def play(server: SoundServer, samples: Samples) -> None:
        with suppress(CalledProcessError):  # it ends with the server
            server.play(np.tile(samples, 3), stderr=DEVNULL)

    def row(words: int, sound: str, camera: str) -> Row:
        model, samples = models[words], sounds[sound][words]
        with sound_server() as server:
            threading.Thread(target=play, args=[server, samples], daemon=True).start()
            devices, seconds = Devices("pulse", cameras[camera]), (WARM_SECONDS, WARM_SECONDS + LIVE_SECONDS)
            # Its own home has no pretrained models.
            environment = server.environment | {"LIPVOX_MODELS": str(whisper_weights().parents[1])}
            first, last = measure(model, devices, *seconds, environment=environment)
        share, rate = np.divide([last.cpu - first.cpu, last.pictures - first.pictures], LIVE_SECONDS)
        return f"{words} words", sound, camera, f"{rate:.0f}", f"{share:.1%}", f"{last.peak_mb:.0f} MB"

    yield "Model", "Sound", "Camera", "Pictures a second", "Share of a core", "Peak memory"
    models = {20: taught("20 words").path, 36: taught("GRID, 3 takes").path}
    said = {20: arabic("test", 20)[::17], 36: lipvox.read_takes(GRID / "commands-test.csv")[:6]}
    quiet, seldom, talk = "A quiet room", "A command every 5 s", "Unbroken talk"
    sounds = {
        quiet: {20: spaced(said[20][:1], 60)[3 * SAMPLE_RATE :]},
        seldom: {words: spaced(takes, 5) for words, takes in said.items()},
        talk: dict.fromkeys(models, read_sound(DATA / "listening/talk/test-1.opus", 60, 90)),
    }
    cameras = {
        "None": None,
        "Uncompressed": webcam("rawvideo", "yuyv422"),
        "Motion JPEG": webcam("mjpeg", "yuvj422p"),
        "Uncompressed, no face": webcam("rawvideo", "yuyv422", face=False),
    }
    with ThreadPoolExecutor(3) as pool:
        yield from pool.map(row, [20] * 3, [quiet, seldom, talk], ["None"] * 3)
        yield from pool.map(row, [36] * 3, [seldom, talk, seldom], list(cameras)[1:])


def cost_files() -> Iterator[Row]:
    yield "Input", "Processor time", "Peak memory"
    model, talk, period = taught("GRID, 3 takes").path, talking_face(), CLIP_SECONDS * CLIPS
    for name, options in ("Sound", ["--no-camera"]), ("Video", []):
        for seconds in period, 10 * period:
            cost = cost_of(*LIPVOX, "listen", model, "--input", repeated(talk, period, seconds), *options)
            yield f"{name}, {seconds} s", f"{cost.processor_seconds:.1f} s", f"{cost.peak_mb:.0f} MB"


def cost_endless() -> Iterator[Row]:
    yield "Hours of input", "Processor time", "Peak memory", "Commands said", "Commands heard"
    room = Loop(spaced(arabic("test", 20)[::17], 60))
    for mark in measure(taught("20 words").path, room, *(3600 * hours for hours in (0.1, 1, 10))):
        counts = (f"{each:,.0f}" for each in (mark.second / 60, mark.commands))
        yield f"{mark.second / 3600:.1f}", f"{mark.cpu:.1f} s", f"{mark.peak_mb:.0f} MB", *counts


if __name__ == "__main__":
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}  # as the command line does
    write_tables("listening", cost_live, cost_files, cost_endless)
