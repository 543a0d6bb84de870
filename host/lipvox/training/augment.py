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
from lipvox.frontend.sliding import FRAME_RATE, Context, Floats
from lipvox.frontend.spectrum import HOP
from lipvox.media.chunks import Samples
from lipvox.training.lattice import Indices
from lipvox.training.noises import Noises, colour, vocoded, warped
from lipvox.training.training_set import PAUSE, TrainingSet

_SNR_DB, _QUIET_SNR_DB = (-15, 25), (25, 55)
#: Shares of the sittings. Those through a telephone and those that clip are among the quiet ones.
_QUIET_SHARE, _TELEPHONE_SHARE, _CLIPPED_SHARE, _ECHO_SHARE, _IN_STREAM_SHARE = 0.42, 0.07, 0.1, 0.08, 0.5
_TELEPHONE_HZ, _OVERDRIVE = (3500, 4200), 6
_TEMPO, _WARP_BANDS, _COLOUR_DB = 0.12, 0.25, 3.0
_STREAM_MARGIN = 10  # frames of pause on each side of a copy that stands in a stream
_LIP_JITTER = 1.5  # frames
#: Neighbouring frames teach little that is new, so a copy gives one frame in this many.
_STRIDES = {AUDIO: 3, VIDEO: 4}
_WANTED_FRAMES = {AUDIO: 150_000, VIDEO: 80_000}
_COPIES = 3, 60
_SENTENCES_A_SITTING = 12
_GOLDEN = (5**0.5 - 1) / 2  # its multiples cover 0 to 1 more evenly than chance would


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


def augmented_sound(dataset: TrainingSet, states: Indices) -> AugmentedFrames:
    sound, examples = sound_feature(dataset.config.sound), dataset.examples
    noises = Noises(sound.bands, examples, dataset.room, dataset.seed)
    recorded = np.concatenate([example.power for example in examples])
    clipped = np.concatenate([sound.bands.of(_overdriven(example.clip.samples)) for example in examples])
    hops = (
        np.concatenate([e.clip.samples[: len(e) * HOP] for e in examples]).reshape(-1, HOP)
        if sound.meter
        else None
    )
    levels = np.array([example.level for example in examples], np.float32)
    turns = itertools.count()

    def heard(sitting: _Sitting, rng: np.random.Generator) -> Floats:
        level, turn = levels[sitting.takes, None], next(turns) * _GOLDEN % 1
        source = clipped if _TELEPHONE_SHARE <= turn < _TELEPHONE_SHARE + _CLIPPED_SHARE else recorded
        power = warped(source[sitting.sources], rng.normal(0, _WARP_BANDS)) * sitting.spoken[:, None]
        power *= colour(power.shape[1], _COLOUR_DB, rng)
        power = _echoed(power, rng) if rng.random() < _ECHO_SHARE else power
        noisiness = (turn - _QUIET_SHARE) / (1 - _QUIET_SHARE)
        snr = rng.uniform(*_QUIET_SNR_DB) if noisiness < 0 else float(np.interp(noisiness, [0, 1], _SNR_DB))
        power += noises.power(len(power), rng)[sitting.times] * (level * 10 ** (-snr / 10))
        if turn < _TELEPHONE_SHARE:
            over = np.maximum(sound.bands.edges_hz[1:-1] / rng.uniform(*_TELEPHONE_HZ) - 1, 0)
            power *= np.exp(-rng.uniform(20, 80) * np.minimum(over, 0.5), dtype=np.float32)
        if hops is None:
            return power
        return sound.measured(vocoded(sound.bands, power, rng, hops[sitting.sources].ravel()), power)

    return _copies(dataset, AUDIO, states, sound.context, heard)


def augmented_lips(dataset: TrainingSet, states: Indices) -> AugmentedFrames:
    lips, bounds = lip_feature(dataset.config.lips), dataset.bounds
    measured = np.concatenate(dataset.lip_measurements)

    def seen(sitting: _Sitting, rng: np.random.Generator) -> Floats:
        late = sitting.sources + round(rng.normal(0, _LIP_JITTER))
        return lips.varied(measured[late.clip(bounds[sitting.takes], bounds[sitting.takes + 1] - 1)], rng)

    return _copies(dataset, VIDEO, states, lips.context, seen)


def _copies(
    dataset: TrainingSet,
    stream: str,
    states: Indices,
    context: Context,
    varied: Callable[[_Sitting, np.random.Generator], Floats],
) -> AugmentedFrames:
    rng, stride = np.random.default_rng(dataset.seed), _STRIDES[stream]
    count = int(np.clip(round(_WANTED_FRAMES[stream] * stride / dataset.bounds[-1]), *_COPIES))
    made = []
    for takes in _groups(dataset, stream):
        for copy in range(count):
            sitting = _sitting(takes, dataset.bounds, context, (copy % stride, stride), rng)
            kept = sitting.kept
            if stream == VIDEO:
                kept = kept[dataset.seen[sitting.sources[kept]]]
            features = context.function(varied(sitting, rng))[kept - context.before]
            labels = np.where(sitting.spoken[kept], states[sitting.sources[kept]], PAUSE)
            made.append((features, labels, sitting.takes[kept]))
    return AugmentedFrames(*map(np.concatenate, zip(*made, strict=True)))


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


def _echoed(power: Floats, rng: np.random.Generator) -> Floats:
    decay = 10 ** (-6 / (rng.uniform(0.15, 0.7) * FRAME_RATE))
    tail = power * (rng.uniform(0.05, 0.6) * (1 - decay))
    for delay in 1, 2, 4, 8, 16:
        tail[delay:] += decay**delay * tail[:-delay]
    power[1:] += tail[:-1]
    return power
