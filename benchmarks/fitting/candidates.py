"""What the scorer proposes in each lesson's streams, with the features that the confidence rule would see."""

import logging
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import lipvox
from lipvox.decoder.decision import Decider, Proposal
from lipvox.decoder.endpointer import Endpointer
from lipvox.frontend.clips import Clip
from lipvox.frontend.encoder import Encoded, Encoder
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.media.chunks import SAMPLE_RATE
from lipvox.model.graph import WordSpan
from lipvox.model.learnt_rule import Perceptron
from lipvox.storage import write_bytes
from tasks import Lesson, Stream

#: Decoding takes minutes, so it is kept here. Delete this folder after any change to training.
CACHE = Path("build/fitting")
BLOCK = 10 * SAMPLE_RATE


class Row(NamedTuple):
    """One hypothesis."""

    stream: int
    proposal: int
    said: int  #: what it overlaps, by its place in the stream; or -1
    is_right: bool
    features: np.ndarray


class Found(NamedTuple):
    """A proposal, without the frames that it shares with the others of its stream."""

    spans: list[WordSpan]
    frames: int
    free_from: int = 0


class Decoded(NamedTuple):
    model: lipvox.Model
    streams: list[tuple[Stream, Encoded, list[Found]]]


def cached[Result](name: str, make: Callable[[], Result]) -> Result:
    if (path := CACHE / f"{name}.pickle").exists():
        return pickle.loads(path.read_bytes())
    CACHE.mkdir(parents=True, exist_ok=True)
    write_bytes(path, pickle.dumps(result := make()))
    return result


def decoded(number: int) -> Decoded:
    logging.disable(logging.WARNING)
    lesson = Lesson(number)
    takes = [lipvox.Take.from_samples(samples, word) for word, _, samples in lesson.takes()]
    model = lipvox.train(takes, lipvox.Options(seed=number))
    return Decoded(model, list(decoded_streams(model, lesson.streams())))


def decoded_streams(
    model: lipvox.Model, streams: Iterator[Stream]
) -> Iterator[tuple[Stream, Encoded, list[Found]]]:
    recogniser = lipvox.Recogniser(model)
    for stream in streams:
        if stream.is_take:
            frames = Clip(stream.samples, []).encoded(model.front_end, model.streams)
            found = [
                Found(spans, len(frames.weight)) for spans in [recogniser.best_path(frames).spans] if spans
            ]
        else:
            frames = _encoded(model, stream.samples)
            found = list(_found(model, stream, frames))
        yield stream._replace(samples=stream.samples[:0]), frames, found


def _encoded(model: lipvox.Model, samples: np.ndarray) -> Encoded:
    encoder, runs = Encoder(model.front_end, model.streams), []
    for first in range(0, len(samples), BLOCK):
        encoder.add(lipvox.Sound(first / SAMPLE_RATE, samples[first : first + BLOCK]))
        runs += filter(None, [encoder.drain(last=first + BLOCK >= len(samples))])
    return Encoded.joined(runs)


def _found(model: lipvox.Model, stream: Stream, frames: Encoded) -> Iterator[Found]:
    """As a session finds them, were it to accept exactly the right ones."""
    graph, scorer, given_until = model.decoding_graph(listening=True), lipvox.open_board("cpu"), 0
    endpointer = Endpointer(graph, model.decoder)
    scorer.load(graph.network)
    replies = scorer.score(frames.for_board(model.decoder.filler_cost))
    for proposal in [*endpointer.push(frames, replies), *endpointer.finish()]:
        arc, start, end = proposal.spans[0]
        if start >= given_until - model.decoder.shared_frames:
            yield Found(proposal.spans, len(proposal.frames.weight), given_until)
            if truth(stream, graph.words[arc].label, start, end)[1]:
                given_until = end


def truth(stream: Stream, label: str, start: int, end: int) -> tuple[int, bool | None]:
    """What these frames overlap, and whether the label is right there: None for only a part of it."""
    start, end = start / FRAME_RATE, end / FRAME_RATE
    overlaps = [min(end, last) - max(start, first) for _, _, first, last in stream.said]
    if not overlaps or max(overlaps) < 0.25 * (end - start):
        return -1, False
    _, said, first, last = stream.said[place := int(np.argmax(overlaps))]
    return place, said == label and (stream.is_take or overlaps[place] > 0.4 * min(last - first, 0.6) or None)


def rows(lesson: Decoded, gate: Perceptron | None) -> list[Row]:
    """With a gate, the verifier's hypotheses for what passes it; without, the scorer's."""
    model, found = lesson.model, []
    deciders = [
        Decider(model, model.decoding_graph(listening=listening), None) for listening in (True, False)
    ]
    for number, (stream, frames, proposals) in enumerate(lesson.streams):
        decider = deciders[stream.is_take]
        for count, (spans, length, free_from) in enumerate(proposals):
            window, path, first = decider.aligned(Proposal(spans, frames.part(slice(length)), 0, free_from))
            hypotheses = decider.rate.proposed(window, path)
            if gate:
                passes = stream.is_take or gate(hypotheses[0].features) >= 0
                hypotheses = list(decider.rate.verified(window, hypotheses, 0)) if passes else []
            for word, features, _ in hypotheses:
                place, is_right = truth(
                    stream, word.word.label, *(first + edge for edge in word.spoken(window))
                )
                if is_right is not None:
                    found.append(Row(number, count, place, is_right, np.float32(features)))
    return found
