"""Each word's template for the verifier: the average of its takes in Whisper's view, clean and augmented."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from lipvox.decoder.recogniser import Recogniser
from lipvox.frontend.embedding import Embedding, matched, unit
from lipvox.frontend.registry import sound_feature
from lipvox.frontend.sliding import Floats
from lipvox.frontend.spectrum import HOP
from lipvox.frontend.whisper import FRAMES_A_POSITION
from lipvox.model.learnt_rule import LearntRule
from lipvox.model.model import Model
from lipvox.model.parts import Word
from lipvox.progress import Progress
from lipvox.training.acoustics import Acoustics, vocoded
from lipvox.training.examples import Example, Key
from lipvox.training.learnt import statistics
from lipvox.training.training_set import TrainingSet

_MOST_TAKES, _VIEWS = 12, 10  # a word with few takes gets augmented copies, up to so many views in all
_SCENES = ("talker", 10), ("quiet", 30), ("music", 7), ("noise", 8)  # each with its SNR
_WINDOW_FRAMES, _SLACK = (110, 400), 3


def with_templates(
    model: Model, dataset: TrainingSet, progress: Progress, only: Collection[str] = ()
) -> Model:
    """For the words of the model that these takes hold, or `only` some. An old template keeps its share."""
    rule = model.rule
    assert isinstance(rule, LearntRule)
    spoken = _spoken(replace(model, rule=replace(rule, embedding=None), grammar=None), dataset)
    longest = max(np.median([span.stop - span.start for _, span in takes]) for takes in spoken.values())
    frames = 2 * round(np.clip(1.25 * longest + 2 * rule.following, *_WINDOW_FRAMES) / 2)
    embedding = rule.embedding or _shipped_embedding()
    embedding = replace(embedding, frames=max(frames, embedding.frames))
    acoustics = Acoustics(
        sound_feature(dataset.config.sound).bands, dataset.examples, dataset.room, dataset.seed
    )

    def templated(word: Word) -> Word:
        if not (takes := spoken.get((word.label, word.speaker))) or (only and word.label not in only):
            return word
        rng = np.random.default_rng([dataset.seed, *word.label.encode()])
        some = [
            takes[place]
            for place in np.linspace(0, len(takes) - 1, min(len(takes), _MOST_TAKES)).round().astype(int)
        ]
        views = [_view(embedding, example.clip.samples, span, rule.following) for example, span in some]
        for turn in range(max(_VIEWS - len(some), len(some) // 2)):
            (example, span), (scene, snr) = some[turn % len(some)], _SCENES[turn % len(_SCENES)]
            noise = acoustics.noise(scene, len(example), rng) * np.float32(example.level * 10 ** (-snr / 10))
            power = acoustics.heard(example.power, scene, noise, rng)
            samples = vocoded(acoustics.bands, power, rng, example.clip.samples[: len(example) * HOP])
            views.append(_view(embedding, samples, span, rule.following))
        return _averaged(word, views, len(some), len(takes) / max(word.takes, len(takes)), embedding)

    words = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for word in pool.map(templated, model.words):
            words.append(word)
            progress("making templates", len(words), len(model.words))
    return replace(model, words=tuple(words), rule=replace(rule, embedding=embedding))


def _shipped_embedding() -> Embedding:
    learnt = statistics("embedding")
    splits, steps = (tuple(learnt[name].tolist()) for name in ("splits", "steps"))
    return Embedding(learnt["projection"], learnt["offsets"], learnt["centres"], splits, steps, 0)


def _spoken(model: Model, dataset: TrainingSet) -> dict[Key, list[tuple[Example, slice]]]:
    """Each word's takes, with the frames that the scorer gives it there, as it will in use."""
    recogniser, spoken = Recogniser(model), defaultdict(list)
    for example, words in zip(dataset.examples, dataset.said, strict=True):
        spans = [word.frames for word in words]
        if len(words) == 1 and (frames := example.clip.encoded(model.front_end, model.streams[:1])):
            found = recogniser.best_path(frames).spans
            if [recogniser.graph.words[span.arc].label for span in found] == [example.take.label]:
                spans = [slice(found[0].start, found[0].end)]
        for key, span in zip(example.keys, spans, strict=True):
            spoken[key].append((example, span))
    return spoken


def _view(embedding: Embedding, samples: np.ndarray, span: slice, following: int) -> Floats:
    """The word's vectors, with _SLACK more on each side."""
    last = span.stop + following
    vectors = embedding(np.pad(samples, (0, following * HOP))[: last * HOP], last - span.start + 20)
    first, end = (len(vectors) - (last - edge) // FRAMES_A_POSITION for edge in (span.start, span.stop))
    return vectors[first - _SLACK : end + _SLACK]


def _averaged(word: Word, views: Sequence[Floats], clean: int, share: float, embedding: Embedding) -> Word:
    """By DTW, onto the clean view of median length or onto the old template. The views are this share."""

    def phonetic(vectors: Floats) -> Floats:
        return unit(embedding.parts(vectors).phonetic)

    old = None if word.template is None else word.template.astype(np.float32)
    template = sorted(views[:clean], key=len)[clean // 2][_SLACK:-_SLACK] if old is None else old
    for _ in range(2):
        warped = np.array(
            [view[matched(phonetic(template), phonetic(view), embedding.steps)] for view in views]
        )
        template = warped.mean(axis=0)
        template = template if old is None else old + np.float32(share) * (template - old)
    spread = 1 - float(np.vecdot(phonetic(warped[:clean]), phonetic(template)).mean())
    spread = spread if old is None else word.spread + share * (spread - word.spread)
    return replace(word, template=template.astype(np.float16), spread=round(spread, 3))
