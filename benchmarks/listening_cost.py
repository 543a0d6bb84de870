"""What listening costs: processor time behind real devices, and memory on long inputs.

LIPVOX_DATA=FOLDER python benchmarks/listening_cost.py [live] [files] [endless]

It needs Linux, and for `live` PulseAudio. Each row is measured in a process of its own.
"""

import argparse
import logging
import multiprocessing
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Generator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from subprocess import DEVNULL, CalledProcessError
from typing import NamedTuple

import av
import numpy as np

import lipvox
from lipvox.apps.listen.listening import follow
from lipvox.media.chunks import SAMPLE_RATE, Chunk, Picture, Pixels, Samples, Sound
from lipvox.media.devices import Devices
from lipvox.media.files import read_media, read_sound
from lipvox.media.sources import Playback, Source
from lipvox.media.writer import write_media

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for its sound server and encoders

CLIP_SECONDS = 3
WARM_SECONDS, LIVE_SECONDS = 5, 30
ROOM_LEVEL = 0.001


class Mark(NamedTuple):
    """How things stood at some second of the input."""

    second: float
    cpu: float
    peak_mb: float
    commands: int
    pictures: int


@dataclass
class Loop:
    """A file over and over, from memory, in chunks of a live device's size."""

    path: Path
    live = False
    has_pictures = True

    def chunks(self, *, sound: bool = True, pictures: bool = True) -> Generator[Chunk, None, None]:
        held = list(read_media(self.path))
        samples = sum(len(chunk.samples) for chunk in held if isinstance(chunk, Sound))
        for turn in count():
            for chunk in held:
                yield replace(chunk, time=chunk.time + turn * samples / SAMPLE_RATE)

    def rest_camera(self, resting: bool) -> None: ...


def listened(model: Path, source: Source, seconds: list[float]) -> list[Mark]:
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


def measure(model: Path, source: Source, *seconds: float) -> list[Mark]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(listened, model, source, list(seconds)).result()


class Material:
    """Models and streams made from the recordings."""

    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder = data, folder
        self.clips = sorted({take.path for take in lipvox.read_takes(data / "grid/commands-dev.csv")})[:10]

    def model(self, recordings: str, **options: bool) -> Path:
        path = self.folder / f"{recordings.replace('/', '-')}.lipvox"
        if not path.exists():
            lipvox.train(self.data / recordings, lipvox.Options(**options)).save(path)
        return path

    def commands(self, recordings: str, every: float) -> Samples:
        """Half a minute of a quiet room, with a command at each interval."""
        samples = np.random.default_rng(0).normal(0, ROOM_LEVEL, 30 * SAMPLE_RATE).astype(np.float32)
        starts = range(0, len(samples), round(every * SAMPLE_RATE))
        for start, take in zip(starts, lipvox.read_takes(self.data / recordings)[::5], strict=False):
            word = read_sound(take.path, take.start, take.end)[: len(samples) - start]
            samples[start : start + len(word)] += word
        return samples

    def pictures(self, clips: int) -> list[Pixels]:
        """25 a second."""
        chunks = (chunk for clip in self.clips[:clips] for chunk in read_media(clip, 0, CLIP_SECONDS))
        return [chunk.bgr() for chunk in chunks if isinstance(chunk, Picture)]

    def webcam(self, codec: str, pixels: str, *, face: bool = True) -> str:
        """Upside down, a face is only clutter, which has to be searched again and again."""
        import cv2

        from encoded_media import encode

        shown = [cv2.resize(bgr if face else bgr[::-1], (640, 480)) for bgr in self.pictures(4)]
        pictures = [(number / 30, bgr) for number, bgr in enumerate(shown)]
        path = self.folder / f"{codec}-{face}.avi"
        return str(encode(path, (), pictures, video_codec=codec, pixel_format=pixels, fps=30))

    def talk(self, name: str = "talk.mkv") -> Path:
        """The clips joined: a face that never stops talking."""
        length = CLIP_SECONDS * SAMPLE_RATE
        sounds = [np.pad(read_sound(clip), (0, length))[:length] for clip in self.clips]
        pictures = [(number / 25, bgr) for number, bgr in enumerate(self.pictures(len(self.clips)))]
        write_media(self.folder / name, np.concatenate(sounds), pictures)
        return self.folder / name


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


def live(material: Material) -> None:
    from live_rigs import sound_server

    def play(samples: Samples) -> None:
        with suppress(CalledProcessError):  # it ends with the server
            server.play(np.tile(samples, 4), stderr=DEVNULL)

    grid, seldom = material.model("grid/commands-train.csv"), material.commands("grid/commands-dev.csv", 5)
    many = material.model("arabic/train.csv", per_speaker=True)
    raw, jpeg = material.webcam("rawvideo", "yuyv422"), material.webcam("mjpeg", "yuvj422p")
    empty = material.webcam("rawvideo", "yuyv422", face=False)
    rows = [
        ("36 words | A command every 5 s | None", grid, seldom, None),
        ("36 words | Unbroken talk | None", grid, read_sound(material.talk()), None),
        ("200 words | A command every 5 s | None", many, material.commands("arabic/train.csv", 5), None),
        ("36 words | A command every 5 s | Uncompressed", grid, seldom, raw),
        ("36 words | Unbroken talk | Motion JPEG", grid, read_sound(material.talk()), jpeg),
        ("36 words | A command every 5 s | Uncompressed, no face", grid, seldom, empty),
    ]
    print("\n| Model | Sound | Camera | Pictures a second | Share of a core | Peak memory |")
    print("|---|---|---|---|---|---|")
    for name, model, samples, camera in rows:
        with sound_server() as server:
            os.environ.update(server.environment)
            threading.Thread(target=play, args=[samples], daemon=True).start()
            first, last = measure(model, Devices("pulse", camera), WARM_SECONDS, WARM_SECONDS + LIVE_SECONDS)
        share, rate = np.divide(
            [last.cpu - first.cpu, last.pictures - first.pictures], last.second - first.second
        )
        print(f"| {name} | {rate:.0f} | {share:.1%} | {last.peak_mb:.0f} MB |", flush=True)


def files(material: Material) -> None:
    model, talk = material.model("grid/commands-train.csv"), material.talk("talk.mp4")
    print("\n| Input | Processor time | Peak memory | Commands |\n|---|---|---|---|")
    for minutes in (6, 60):
        long = repeated(talk, CLIP_SECONDS * len(material.clips), 60 * minutes)
        for name, pictures in (("Sound", False), ("Video", True)):
            (end,) = measure(model, Playback(long, pictures=pictures), 60 * minutes - 0.1)
            row = f"{name}, {minutes} min | {end.cpu:.1f} s | {end.peak_mb:.0f} MB | {end.commands:,}"
            print(f"| {row} |", flush=True)


def endless(material: Material) -> None:
    hours = (0.1, 1, 10)
    model = material.model("grid/commands-train.csv")
    print("\n| Hours of input | Processor time | Peak memory | Commands |\n|---|---|---|---|")
    for mark in measure(model, Loop(material.talk()), *(3600 * hour for hour in hours)):
        print(f"| {mark.second / 3600:.1f} | {mark.cpu:.0f} s | {mark.peak_mb:.0f} MB | {mark.commands:,} |")


def main() -> None:
    parts = {part.__name__: part for part in (live, files, endless)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help="any of: " + ", ".join(parts))
    options = parser.parse_args()
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}  # as the command line does
    with tempfile.TemporaryDirectory() as folder:
        material = Material(Path(os.environ["LIPVOX_DATA"]), Path(folder))
        for name in options.parts:
            parts[name](material)


if __name__ == "__main__":
    main()
