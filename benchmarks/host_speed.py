"""The time of every command, API call, page action and server, on a small input and one ten times as large.

LIPVOX_DATA=FOLDER python benchmarks/host_speed.py [speed_ratios] [speed_peers] [speed_commands] [speed_calls]
                                                   [speed_servers]

`speed_peers` needs the extra `peers`. Parts that run together share their models.
"""

import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import av
import numpy as np
from threadpoolctl import threadpool_limits

import lipvox
from corpora import DATA, FSDD, GRID, SPEAKERS, Row
from doc_tables import write_tables
from lipvox.media.chunks import SAMPLE_RATE
from lipvox.media.files import read_sound
from peers import PocketSphinx, WhisperTiny
from server_speed import speed_servers
from timing import (
    LIPVOX,
    Cost,
    arabic,
    cost_of,
    least_seconds,
    listed,
    scratch,
    sound_of,
    spaced,
    taught,
    wav,
)

SIZES = 1, 10


def decode(takes: Sequence[lipvox.Take]) -> None:
    """Each clip once, on one core, up to the end of its last stretch: its only key picture is its first."""
    for path, stretches in groupby(sorted(takes, key=lambda take: take.path), lambda take: take.path):
        end = max(take.end for take in stretches)
        with av.open(path) as container:
            container.streams.video[0].cctx.thread_count = 1
            for frame in container.decode():
                if isinstance(frame, av.VideoFrame) and frame.time > end:
                    break


def speed_ratios() -> Iterator[Row]:
    def row(name: str, ours: float, against: str, theirs: float) -> Row:
        return name, f"{ours:.3g}", against, f"{theirs:.3g}", f"{ours / theirs:.1f}"

    yield "Whole process", "Seconds", "Against", "Seconds", "Times as long"
    takes = lipvox.read_takes(GRID / "commands-train.csv")
    one = "recognise", taught("GRID").path, wav(sound_of(lipvox.read_takes(GRID / "commands-test.csv")[0]))
    started = (sys.executable, "-c", "import numpy"), (*LIPVOX, "--help"), (*LIPVOX, *one)
    numpy, *ours = np.min([[cost_of(*command).seconds for command in started] for _ in range(7)], axis=0)
    for name, seconds in zip(("`--help`", "`recognise`, one WAV"), ours, strict=True):
        yield row(name, seconds, "`import numpy`", numpy)
    (decoding,) = least_seconds([partial(decode, takes)], 2)
    for option, name in ("", "GRID"), (" --no-pretrained", "GRID, not pretrained"):
        yield row(f"`train{option}`, GRID's commands", taught(name).cost.seconds, "Decoding them", decoding)


def speed_peers() -> Iterator[Row]:
    yield "lipvox", "ms a take", "Peer", "ms a take", "Times as fast"
    sounds = list(map(sound_of, lipvox.read_takes(GRID / "commands-test.csv")[:100]))
    labels = lipvox.Model.load(taught("GRID").path).labels
    for name, model, peer_name, peer, heard in (
        (
            "Without the verifier",
            "GRID, not pretrained",
            "PocketSphinx",
            PocketSphinx.of_words(labels),
            sounds,
        ),
        ("With the verifier", "GRID", "Whisper-tiny, transcribing", WhisperTiny(), sounds[::17]),
    ):
        both = lipvox.Recogniser(lipvox.Model.load(taught(model).path)).recognise_samples, peer
        with threadpool_limits(1):  # they take turns on each take, so that a slow spell falls on both
            seconds = [least_seconds([partial(hear, sound) for hear in both], 3) for sound in heard]
        ours, theirs = 1000 * np.mean(seconds, axis=0)
        yield name, f"{ours:.1f}", peer_name, f"{theirs:.1f}", f"{theirs / ours:.1f}"


def speed_commands() -> Iterator[Row]:
    def row(name: str, inputs: str, small: Cost, large: Cost) -> Row:
        seconds = (f"{cost.seconds:.2f}" for cost in (small, large))
        return f"`{name}`", inputs, *seconds, f"{large.seconds / small.seconds:.1f}", f"{large.peak_mb:.0f}"

    def timed(name: str, inputs: str, arguments: Callable[[int], Sequence[object]]) -> Row:
        command, *options = name.split()
        return row(name, inputs, *(cost_of(*LIPVOX, command, *arguments(size), *options) for size in SIZES))

    def model(size: int = 1) -> Path:
        return shutil.copy(taught(f"{20 * size} words").path, scratch(".lipvox"))

    yield "Command", "Small and large input", "Small, s", "Large, s", "Ratio", "Peak MB"
    for inputs, *names in (
        ("20 and 200 words, five takes each", "20 words", "200 words"),
        ("135 and 1,350 takes of ten digits", "135 digits", "1,350 digits"),
        ("30 and 300 sentences, by sound", "30 sentences", "300 sentences"),
        ("36 and 360 takes on video", "a tenth of GRID", "GRID"),
    ):
        yield row("train", inputs, *(taught(name).cost for name in names))
    tested, more, grid = arabic("test", 20), arabic("train", 30)[100:], taught("GRID").path
    wavs, clips = [wav(sound_of(take)) for take in tested], sorted(GRID.glob("s1/*.mp4"))
    stream, talk = spaced(tested[::8], 2.5)[: 30 * SAMPLE_RATE], DATA / "listening/talk/test-1.opus"
    # The first two speakers have clipped takes, which `record` refuses.
    said = [take for take in lipvox.read_takes(SPEAKERS[2]) if take.path.stem <= "05"]
    words = list(dict.fromkeys(take.label for take in said))
    streams = {size: wav(np.tile(stream, size)) for size in SIZES}
    report, picture = scratch(".html"), scratch(".png")
    for name, inputs, arguments in (
        (
            "record",
            "5 and 50 takes in a file",
            lambda n: [scratch(), *words[:n], "--input", wav(spaced(said[: 5 * n], 2))],
        ),
        ("add", "1 and 10 words, to 20", lambda n: [model(), listed(more[: 5 * n])]),
        ("remove", "One word, of 20 and 200", lambda n: [model(n), tested[0].label]),
        ("recognise", "10 and 100 WAV files", lambda n: [model(), *wavs[: 10 * n]]),
        ("recognise", "1 and 10 videos of 3 s", lambda n: [grid, *clips[:n]]),
        ("recognise", "A file of 10 and 100 s", lambda n: [model(), wav(spaced(tested[: 4 * n], 2.5))]),
        ("evaluate", "10 and 100 takes", lambda n: [model(), listed(tested[: 10 * n]), "--report", report]),
        ("evaluate --listen", "10 and 100 takes", lambda n: [model(), listed(tested[: 10 * n])]),
        ("inspect", "A model of 20 and 200 words", lambda n: [model(n)]),
        ("inspect", "A file of 3 and 30 s", lambda n: [model(), streams[1], "--end", 3 * n, "-o", picture]),
        ("listen", "30 and 300 s of commands", lambda n: [model(), "--input", streams[n]]),
        ("listen", "10 and 100 s of talk", lambda n: [model(), "--input", wav(read_sound(talk, 0, 10 * n))]),
        (
            "camera --no-preview",
            "30 and 300 s of commands",
            lambda n: [model(), "--input", streams[n], "--move", f"{tested[0].label}=up"],
        ),
        ("export", "A core of 1 and 10 lanes", lambda n: ["core", "--lanes", n, "-o", scratch()]),
    ):
        yield timed(name, inputs, arguments)
    for name in "download", "devices":
        cost = cost_of(*LIPVOX, name)
        yield f"`{name}`", "", f"{cost.seconds:.2f}", "", "", f"{cost.peak_mb:.0f}"


def _calls(words: int) -> dict[str, Callable[[], object]]:
    path, recordings = taught(f"{words} words").path, listed(arabic("train", words))
    model, takes = lipvox.Model.load(path), arabic("test", 20)[::10]
    recogniser, session, saved = lipvox.Recogniser(model), lipvox.Session(model), scratch(".lipvox")
    take, samples, stream = takes[0], sound_of(takes[0]), wav(spaced(takes[:4], 2.5))
    chunks, new = list(lipvox.Playback(stream).chunks()), lipvox.read_takes(FSDD / "test.csv")[:5]
    return {
        "`read_takes`, five a word": lambda: lipvox.read_takes(recordings),
        "`Model.load`": lambda: lipvox.Model.load(path),
        "`Model.save`": lambda: model.save(saved),
        "`Recogniser(model)`": lambda: lipvox.Recogniser(model),
        "`Recogniser.recognise`, a file of 1 s": lambda: recogniser.recognise(take.path),
        "`Recogniser.recognise_samples`, 1 s": lambda: recogniser.recognise_samples(samples),
        "`Session(model)`": lambda: lipvox.Session(model),
        "`Session.push`, 10 s with four commands": lambda: [session.reset(), *map(session.push, chunks)],
        "`listen`, the same in a file": lambda: list(lipvox.listen(model, lipvox.Playback(stream))),
        "`evaluate`, 10 takes": lambda: lipvox.evaluate(model, takes),
        "`inspect`, 1 s": lambda: lipvox.inspect(model, take.path),
        "`add`, one word": lambda: lipvox.add(model, new),
        "`remove`, one word": lambda: lipvox.remove(model, [take.label]),
        "`CoreCodec(model).image`": lambda: lipvox.CoreCodec(model).image(1),
    }


def speed_calls() -> Iterator[Row]:
    yield "Call", "20 words, ms", "200 words, ms"
    small, large = _calls(20), _calls(200)
    for name in small:
        with threadpool_limits(1):
            seconds = least_seconds([small[name], large[name]], 2)
        yield name, *(f"{1000 * each:.1f}" for each in seconds)


if __name__ == "__main__":
    write_tables("results", speed_ratios, speed_peers, speed_commands, speed_calls, speed_servers)
