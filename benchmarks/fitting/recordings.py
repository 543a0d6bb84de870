"""The development recordings, and scenes that are made from them. No test list or stream is read."""

import os
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from scipy import fft, signal

import lipvox
from lipvox.frontend.spectrum import HOP, MelBands
from lipvox.frontend.vad import active_frames
from lipvox.media.chunks import SAMPLE_RATE, Samples
from lipvox.media.files import read_sound

DATA = Path(os.environ["LIPVOX_DATA"])
LEVEL = 0.03

#: For each speaker and word, its takes.
Corpus = dict[str, dict[str, list[Samples]]]

sound_of = cache(read_sound)


def _corpus(*lists: Path, most: int = 99) -> Corpus:
    corpus: Corpus = defaultdict(lambda: defaultdict(list))
    for take in lipvox.read_takes(lists):
        if len(takes := corpus[take.speaker or "s1"][take.label]) < most:
            first, last = (time and round(time * SAMPLE_RATE) for time in (take.start, take.end))
            takes.append(sound_of(take.path)[first:last])
    return corpus


@cache
def corpus(name: str) -> Corpus:
    if name == "arabic":
        return _corpus(DATA / "arabic/train.csv")
    if name == "digits":
        return _corpus(DATA / "fsdd/train.csv", most=15)
    if name == "commands":
        return _corpus(DATA / "grid/commands-train.csv", DATA / "grid/commands-dev.csv", most=16)
    return _corpus(DATA / "grid/words-train.csv", DATA / "grid/other-speakers-words.csv", most=12)


def arabic_words() -> tuple[list[str], list[str]]:
    """Those that the embedding is fitted on, and those that the confidence rule is."""
    words = sorted(next(iter(corpus("arabic").values())))
    return words[::2], words[1::2]


@cache
def talk() -> Samples:
    return np.concatenate([read_sound(path) for path in sorted(DATA.glob("listening/talk/train-*"))])


def music() -> Samples:
    return sound_of(DATA / "listening/music/train.opus")


def stretch(sound: Samples, length: int, rng: np.random.Generator) -> Samples:
    first = rng.integers(len(sound) - length) if length < len(sound) else 0
    return np.resize(sound[first : first + length], length)


def spoken_part(take: Samples) -> slice:
    frames = active_frames(MelBands().of(take), 40)
    return slice(frames.start * HOP, frames.stop * HOP)


def faster(sound: Samples, speed: float) -> Samples:
    """As a tape would: at a higher pitch too, and so much like another person."""
    return signal.resample_poly(sound, 50, round(50 * speed)).astype(np.float32)


def levelled(sound: Samples, level: float = LEVEL) -> Samples:
    return sound * np.float32(level / (sound.std() + 1e-9))


def room(rng: np.random.Generator) -> Samples:
    """An impulse response: measured, or noise that decays."""
    if rng.random() < 0.6:
        paths = sorted(DATA.glob("listening/rooms/*"))
        response = faster(sound_of(paths[rng.integers(len(paths))]), rng.uniform(0.85, 1.2))
        return response[max(np.abs(response).argmax() - 20, 0) :]
    seconds = rng.uniform(0.2, 0.9)
    times = np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    tail = coloured(rng.standard_normal(len(times)) * 10 ** (-3 * times / seconds), 3, rng)
    tail *= 10 ** (rng.uniform(-4, 10) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return tail


def coloured(sound: Samples, decibels: float, rng: np.random.Generator, slope: float = 0) -> Samples:
    """Through a smooth random filter, which falls by `slope` dB an octave."""
    octaves = np.log2(np.linspace(60, SAMPLE_RATE / 2, 129) / 60)
    gains = np.interp(octaves, np.linspace(0, 7, 6), rng.normal(0, decibels, 6)) - slope * octaves
    return signal.oaconvolve(sound, np.roll(fft.irfft(10 ** (gains / 20)), 128), "same").astype(np.float32)


def in_scene(sound: Samples, scene: str, rng: np.random.Generator, louder: float = 0) -> Samples:
    """Speech at LEVEL, in a "dry", "quiet", "room", "music", "talker", "noise" or "babble" scene."""
    length = len(sound)
    if scene == "dry":
        return sound

    def hiss(snr_db: float) -> Samples:
        noise = coloured(rng.standard_normal(length, np.float32), 3, rng, rng.uniform(0, 6))
        return levelled(noise, LEVEL * 10 ** (-snr_db / 20))

    if scene == "room" or (scene != "quiet" and rng.random() < 0.15):
        sound = levelled(signal.oaconvolve(sound, room(rng))[:length], sound.std()).astype(np.float32)
    if scene != "quiet" and rng.random() < 0.5:
        sound = levelled(coloured(sound, 3, rng), sound.std())
    sound = sound + hiss(rng.uniform(0, 18) - louder if scene == "noise" else rng.uniform(22, 60))
    if scene in ("quiet", "room", "noise"):
        return sound
    voices = rng.integers(4, 9) if scene == "babble" else 1
    other = sum(
        levelled(stretch(music() if scene == "music" else talk(), length, rng)) for _ in range(voices)
    )
    snr_db = {"music": (2, 12), "talker": (7, 17), "babble": (4, 18)}[scene]
    return sound + levelled(other, LEVEL * 10 ** ((louder - rng.uniform(*snr_db)) / 20))
