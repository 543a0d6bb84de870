"""Vocabularies taught with a face, and what the scorer proposes for them in noise."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

import lip_scenes as scenes
import lipvox
from altered_pictures import still
from lipvox.apps.evaluate.joined import Piece, Stream
from lipvox.decoder.decision import Proposal
from lipvox.decoder.views import StreamDecoder
from lipvox.frontend.clips import Clip, LipExtractor
from lipvox.frontend.encoder import STREAMS
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.media.chunks import Chunk, Sound
from lipvox.scorer.cpu import CpuScorer
from tracked import trained_on

SNRS_DB = -8, 0, 14  #: the least, the commonest and the greatest
TAKES, STREAM_TAKES = 900, 20


class Lesson(NamedTuple):
    corpus: str
    words: int
    takes: int


LESSONS = [
    *[Lesson("commands", 24, 10)] * 3,
    Lesson("commands", 36, 10),
    Lesson("commands", 24, 5),
    Lesson("commands", 24, 3),
    Lesson("commands", 16, 7),
    Lesson("commands", 12, 5),
    Lesson("commands", 8, 10),
    Lesson("commands", 4, 5),
    Lesson("words", 12, 5),
    Lesson("words", 6, 5),
    Lesson("generated", 8, 4),
]


class Said(NamedTuple):
    piece: Piece
    kind: str  #: "plain" or "altered" pictures, "talk", or "unseen" where the face does not say it


class Found(NamedTuple):
    proposal: Proposal
    said: str | None  #: the label of what it lies on
    kind: str
    snr_db: float
    is_stream: bool


@cache
def _corpus(name: str) -> tuple[list[Piece], list[Said]]:
    """Takes to teach with, and takes to try."""
    if name != "commands":
        pieces = scenes.words() if name == "words" else scenes.generated("high")
        half = len(pieces) // 2
        return pieces[:half], [Said(piece, "plain") for piece in pieces[half:]]
    dev, faces = scenes.commands("dev"), scenes.stranger("s2") + scenes.stranger("s4")
    tried = [Said(piece, "plain") for piece in dev] + [Said(piece, "talk") for piece in scenes.talk()]
    tried += [Said(p, "altered") for name in scenes.ALTERATIONS for p in scenes.altered_commands(name)[::2]]
    for own, other, voice in zip(dev, faces, np.array_split(scenes.readers(), 800), strict=False):
        tried += [Said(own._replace(pictures=other.pictures), "unseen")]
        tried += [Said(Piece("", voice, still(own.pictures)), "unseen")]
    return scenes.commands("train"), tried


def taught(number: int) -> lipvox.Model:
    lesson, counts = LESSONS[number], Counter()
    pieces = _corpus(lesson.corpus)[0]
    labels = np.random.default_rng(number).permutation(sorted({piece.label for piece in pieces}))
    chosen = []
    for piece in pieces:
        counts[piece.label] += 1
        chosen += [piece] * (piece.label in labels[: lesson.words] and counts[piece.label] <= lesson.takes)
    return trained_on(chosen, pretrained=False, seed=number)


def proposals(number: int, model: lipvox.Model) -> Iterator[Found]:
    """A third of the takes are tried in streams, and the others by themselves."""
    rng, tried = np.random.default_rng(number), _corpus(LESSONS[number].corpus)[1]
    # Few of the takes are of a small vocabulary's words, so those are picked more often.
    known = np.array([said.piece.label in model.labels and said.kind != "unseen" for said in tried])
    picked = [
        tried[place]
        for mask in (known, ~known)
        for place in np.resize(rng.permutation(np.flatnonzero(mask)), min(TAKES, 4 * mask.sum()))
    ]
    picked = [picked[place] for place in rng.permutation(len(picked))]
    recogniser = lipvox.Recogniser(model)
    for first in range(0, len(picked), STREAM_TAKES):
        batch, noise = picked[first:][:STREAM_TAKES], scenes.noises()[rng.integers(len(scenes.noises()))]
        snr = rng.triangular(*SNRS_DB)
        if first // STREAM_TAKES % 3 == 0:
            stream = Stream([said.piece for said in batch], snr, noise, block=16_000)
            for proposal, place in _in_stream(model, stream):
                label, kind = (
                    (None, "pause") if place is None else (batch[place].piece.label, batch[place].kind)
                )
                yield Found(proposal, label, kind, snr, True)
            continue
        for piece, kind in batch:
            clip = _clip(model, [Sound(0, noise.added(piece.samples, snr)), *piece.pictures])
            frames = clip.encoded(model.front_end, STREAMS)
            yield Found(Proposal(recogniser.best_path(frames).spans, frames), piece.label, kind, snr, False)


def _clip(model: lipvox.Model, chunks: Sequence[Chunk]) -> Clip:
    return Clip.of(chunks, LipExtractor(model.front_end.config, STREAMS, CpuScorer()), "")


def _in_stream(model: lipvox.Model, stream: Stream) -> Iterator[tuple[Proposal, int | None]]:
    """Each proposal, with the place of the take that it lies on."""
    clip, graph, scorer = _clip(model, stream.chunks()), model.decoding_graph(listening=True), CpuScorer()
    scorer.load(graph.network)
    decoder = StreamDecoder(model, graph, scorer, STREAMS, 0.0, 0)
    for sensed in Sound(0, clip.samples), *clip.lips:
        decoder.encoder.add(sensed)
    for proposal in decoder.proposals(last=True):
        middle = (proposal.first_frame + (proposal.spans[0].start + proposal.spans[-1].end) / 2) / FRAME_RATE
        places = (n for n, said in enumerate(stream.spoken) if said.start - 0.1 < middle < said.end + 0.1)
        yield proposal, next(places, None)
