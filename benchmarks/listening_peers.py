"""The strongest peers that can be taught a word, set up for `listening.py` as well as we know how."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from scipy import signal, special

import lipvox
from corpora import DATA
from lipvox.frontend.embedding import matched, unit, warped_costs
from lipvox.frontend.spectrum import MelBands
from lipvox.frontend.vad import active_frames
from lipvox.media.chunks import SAMPLE_RATE
from lipvox.media.files import read_sound

STEP, SPAN, STEPS = 0.08, 0.775, (0.05, 0.0, 0.05)  # seconds between embeddings, and in each
DEVELOPMENT_TALK, DEVELOPMENT_SECONDS = DATA / "listening/talk/train-1.opus", 1800


@cache
def _extractor() -> object:
    from openwakeword.utils import AudioFeatures

    return AudioFeatures(ncpu=1)


def _embedded(samples: np.ndarray) -> np.ndarray:
    """Google's speech embedding, as openWakeWord computes it: one vector every 80 ms."""
    whole, minute = np.int16(np.clip(samples, -1, 1) * 32767), 60 * SAMPLE_RATE
    pieces = [whole[first : first + minute + 12_000] for first in range(0, len(whole) - 13_000, minute)]
    return np.concatenate([_extractor()._get_embeddings(piece)[: round(60 / STEP)] for piece in pieces])


@cache
def _of_file(path: Path) -> tuple[float, np.ndarray]:
    samples = read_sound(path, end=DEVELOPMENT_SECONDS if path == DEVELOPMENT_TALK else None)
    return len(samples) / SAMPLE_RATE, _embedded(samples)


def by_templates(taught: Path, files: list[Path]) -> dict:
    """Each word's takes are averaged by DTW. Its threshold is its best match in 30 minutes of talk."""
    talk = _of_file(DEVELOPMENT_TALK)[1]
    mean, views = talk.mean(axis=0), defaultdict(list)
    for take in lipvox.read_takes(taught):
        samples = read_sound(take.path, take.start, take.end)
        speech = active_frames(MelBands().of(samples), 40)
        vectors = unit(_embedded(np.pad(samples, SAMPLE_RATE)) - mean)
        first, last = (round((1 + edge / 100 - SPAN / 2) / STEP) for edge in (speech.start, speech.stop))
        views[take.label].append(vectors[first - 1 : last + 2])
    templates = {}
    for label, own in views.items():
        middle = sorted(own, key=len)[len(own) // 2][1:-1]
        templates[label] = unit(np.mean([view[matched(middle, view, STEPS)] for view in own], axis=0))

    def distances(vectors: np.ndarray) -> np.ndarray:
        centred = unit(vectors - mean)
        return np.array([warped_costs(1 - t @ centred.T, STEPS)[-1] / len(t) for t in templates.values()])

    labels, borders, found = list(templates), distances(talk).min(axis=1, keepdims=True) - 0.01, {}
    for path in files:
        seconds, vectors = _of_file(path)
        plain = distances(vectors)
        best, events = plain.argmin(axis=0), []
        leads = np.take_along_axis(borders - plain, best[None], axis=0)[0]
        for place in signal.find_peaks(leads, -0.15, distance=round(1 / STEP))[0]:
            end, label = place * STEP + SPAN / 2, labels[best[place]]
            events.append(
                (label, end - len(templates[label]) * STEP, end, float(special.expit(20 * leads[place])))
            )
        found[path] = seconds, events
    return found


@cache
def _whisper() -> tuple:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    return tuple(
        kind.from_pretrained("openai/whisper-tiny")
        for kind in (WhisperProcessor, WhisperForConditionalGeneration)
    )


@cache
def _transcripts(path: Path) -> tuple[float, list[tuple[float, float, str]]]:
    """Each take of a stream is cut out for it, as no listener could do. Other files go by 30 s."""
    samples, (processor, model), texts = read_sound(path), _whisper(), []
    seconds, is_stream = len(samples) / SAMPLE_RATE, path.parent.name == "streams"
    spans = [(start, min(start + 30, seconds)) for start in range(0, int(seconds), 30)]
    if is_stream:
        spans = [(take.start, take.end) for take in lipvox.read_takes(path.with_suffix(".csv"))]
    for first in range(0, len(spans), 16):
        batch = [
            samples[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)]
            for start, end in spans[first : first + 16]
        ]
        features = processor(batch, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        tokens = model.generate(features, language="en", max_new_tokens=8 if is_stream else 130)
        texts += processor.batch_decode(tokens, skip_special_tokens=True)
    return seconds, [(*span, text.lower()) for span, text in zip(spans, texts, strict=True)]


def by_whisper(taught: Path, files: list[Path]) -> dict:
    """A command is a word of the list that Whisper-tiny writes as a sentence of its own."""
    labels, found = {take.label for take in lipvox.read_takes(taught)}, {}
    for path in files:
        seconds, transcripts = _transcripts(path)
        sentences = [
            (start, end, " ".join(re.findall(r"\w+", s)))
            for start, end, text in transcripts
            for s in re.split("[.!?]", text)
        ]
        found[path] = seconds, [(text, start, end, 1.0) for start, end, text in sentences if text in labels]
    return found
