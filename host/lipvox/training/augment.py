"""Augmentation: copies of takes in noise, in another room, through another microphone.

Each imagined sitting is shared by one take of every word, so that no word is favoured by its luck.
Sound is varied as mel power, which is a hundred times cheaper than varying samples. A feature
that takes samples is given the takes' own, filtered to that power.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lipvox.frontend.encoder import AUDIO, VIDEO
from lipvox.frontend.registry import lip_feature, sound_feature
from lipvox.frontend.sliding import Context, Floats
from lipvox.frontend.spectrum import HOP
from lipvox.media.chunks import Samples
from lipvox.training.acoustics import Acoustics, scene_of, vocoded
from lipvox.training.lattice import Indices
from lipvox.training.training_set import PAUSE, TrainingSet

_IN_STREAM_SHARE, _RUN_TOGETHER_SHARE = 0.5, 0.15
_TEMPO, _OVERDRIVE = 0.12, 6
_STREAM_MARGIN = 10  # frames of pause on each side of a copy that stands in a stream
_LIP_JITTER = 1.5  # frames
#: Neighbouring frames teach little that is new, so a copy gives one frame in this many.
_STRIDES = {AUDIO: 3, VIDEO: 4}
_WANTED_FRAMES = {AUDIO: 150_000, VIDEO: 80_000}
_COPIES = 3, 60
#: With so many frames a state, the sound is also learnt as it is. With fewer, that only does harm in noise.
_PLENTY_FRAMES = 150
_SENTENCES_A_SITTING = 12


class AugmentedFrames(NamedTuple):
    """Frames of one stream."""

    features: Floats
    states: Indices
    takes: Indices


class _Sitting(NamedTuple):
    """Takes end to end at one tempo, each with the frames of context that it needs."""

    takes: Indices  #: for each frame
    sources: Indices  #: which frame of all the takes it shows
    times: Indices  #: which frame of the noise; a take that stands alone repeats its ends
    spoken: np.ndarray  #: otherwise it lies in the pause around a take
    kept: Indices

    def labels(self, states: Indices) -> Indices:
        return np.where(self.spoken, states[self.sources], PAUSE)


def augmented_sound(dataset: TrainingSet, states: Indices) -> AugmentedFrames:
    sound, examples = sound_feature(dataset.config.sound), dataset.examples
    acoustics = Acoustics(sound.bands, examples, dataset.room, dataset.seed)
    recorded = np.concatenate([example.power for example in examples])
    clipped = np.concatenate([sound.bands.of(_overdriven(example.clip.samples)) for example in examples])
    hops = [example.clip.samples[: len(example) * HOP].reshape(-1, HOP) for example in examples]
    levels = np.array([example.level for example in examples], np.float32)
    turns = itertools.count()

    def heard(sitting: _Sitting, rng: np.random.Generator) -> tuple[Floats, np.ndarray]:
        level, (scene, snr) = levels[sitting.takes, None], scene_of(next(turns))
        power = (clipped if scene == "clipped" else recorded)[sitting.sources] * sitting.spoken[:, None]
        # In fluent speech another word takes the pause's place. It is context, and belongs to no state.
        taken = (sitting.labels(states) == PAUSE) & (rng.random() < _RUN_TOGETHER_SHARE)
        if taken.any():
            power += acoustics.own_voice(len(power), rng) * level * taken[:, None]
        noise = acoustics.noise(scene, len(power), rng)[sitting.times] * (level * 10 ** (-snr / 10))
        power = acoustics.heard(power, scene, noise, rng)
        if sound.meter:
            voice = np.concatenate(hops)[sitting.sources].ravel()
            return sound.measured(vocoded(sound.bands, power, rng, voice), power), ~taken
        return power, ~taken

    copies = _copies(dataset, AUDIO, states, sound.context, heard)
    if dataset.bounds[-1] < _PLENTY_FRAMES * dataset.states or (features := dataset.features[0]) is None:
        return copies
    takes = np.arange(len(examples)).repeat(np.diff(dataset.bounds))
    audible = np.array([example.has(AUDIO) for example in examples])[takes]
    return _joined([copies, AugmentedFrames(features[audible], states[audible], takes[audible])])


def augmented_lips(dataset: TrainingSet, states: Indices) -> AugmentedFrames:
    lips, bounds = lip_feature(dataset.config.lips), dataset.bounds
    measured = np.concatenate(dataset.lip_measurements)

    def seen(sitting: _Sitting, rng: np.random.Generator) -> tuple[Floats, np.ndarray]:
        late = sitting.sources + round(rng.normal(0, _LIP_JITTER))
        late = late.clip(bounds[sitting.takes], bounds[sitting.takes + 1] - 1)
        return lips.varied(measured[late], rng), dataset.seen[sitting.sources]

    return _copies(dataset, VIDEO, states, lips.context, seen)


def _copies(
    dataset: TrainingSet,
    stream: str,
    states: Indices,
    context: Context,
    varied: Callable[[_Sitting, np.random.Generator], tuple[Floats, np.ndarray]],
) -> AugmentedFrames:
    """`varied` gives a sitting's measurements, and which of its frames may be learnt from."""
    rng, stride = np.random.default_rng(dataset.seed), _STRIDES[stream]
    count = int(np.clip(round(_WANTED_FRAMES[stream] * stride / dataset.bounds[-1]), *_COPIES))
    made = []
    for takes in _groups(dataset, stream):
        for copy in range(count):
            sitting = _sitting(takes, dataset.bounds, context, (copy % stride, stride), rng)
            measured, is_usable = varied(sitting, rng)
            kept = sitting.kept[is_usable[sitting.kept]]
            features = context.function(measured)[kept - context.before]
            made.append(AugmentedFrames(features, sitting.labels(states)[kept], sitting.takes[kept]))
    return _joined(made)


def _joined(parts: list[AugmentedFrames]) -> AugmentedFrames:
    return AugmentedFrames(*map(np.concatenate, zip(*parts, strict=True)))


def _groups(dataset: TrainingSet, stream: str) -> Iterator[Indices]:
    """The first take of every word, then the second, and so on; sentences by the dozen."""
    groups, dozens = defaultdict(list), len(dataset.examples) // _SENTENCES_A_SITTING + 1
    turns: Counter[object] = Counter()
    for take, example in enumerate(dataset.examples):
        if example.has(stream):
            word = example.keys[0] if len(example.keys) == 1 else None
            turns[word] += 1
            group = ("words", turns[word]) if word else ("sentences", turns[word] % dozens)
            groups[group].append(take)
    return map(np.array, groups.values())


def _sitting(
    takes: Indices, bounds: Indices, context: Context, every: tuple[int, int], rng: np.random.Generator
) -> _Sitting:
    margin, (phase, stride) = _STREAM_MARGIN * (rng.random() < _IN_STREAM_SHARE), every
    recorded = np.diff(bounds)[takes]
    lengths = np.ceil(recorded * rng.lognormal(0, _TEMPO)).astype(np.intp)
    sizes = lengths + (context.before + 2 * margin + context.after)
    origins = (np.cumsum(sizes) - sizes + context.before + margin).repeat(sizes)
    steps, lengths = np.arange(len(origins)) - origins, lengths.repeat(sizes)
    within = steps.clip(0, lengths - 1)
    sources = bounds[takes].repeat(sizes) + (2 * within + 1) * recorded.repeat(sizes) // (2 * lengths)
    moments = steps if margin else within
    kept = np.flatnonzero((np.abs(steps - within) <= margin) & (steps % stride == phase))
    return _Sitting(takes.repeat(sizes), sources, origins + moments, moments == within, kept)


def _overdriven(samples: Samples) -> Samples:
    """No change to the power can imitate clipping."""
    ceiling = np.abs(samples).max() / _OVERDRIVE
    return samples.clip(-ceiling, ceiling)
