"""The cohort: what other people's speech looks like among a model's symbols."""

import numpy as np

from lipvox.frontend.coders import Projection, half_distances
from lipvox.frontend.registry import sound_feature
from lipvox.frontend.sliding import Floats
from lipvox.model.learnt_rule import COHORT_CENTRES, Cohort
from lipvox.training.acoustics import Acoustics, scene_of, vocoded
from lipvox.training.kmeans import cluster_means
from lipvox.training.mixtures import blank_centres, store_centres
from lipvox.training.training_set import TrainingSet

_SITTINGS, _FRAMES, _STRIDE = 80, 300, 3
_LOWEST_SNR_DB = 0


def general_speech(dataset: TrainingSet) -> Floats:
    """Feature vectors of generated talk, in the scenes that the takes are copied into."""
    sound, rng = sound_feature(dataset.config.sound), np.random.default_rng(dataset.seed)
    acoustics, features = Acoustics(sound.bands, dataset.examples, dataset.room, dataset.seed), []
    for scene, snr in map(scene_of, range(_SITTINGS)):
        noise = acoustics.noise(scene, _FRAMES, rng) * np.float32(10 ** (-max(snr, _LOWEST_SNR_DB) / 10))
        power = acoustics.heard(acoustics.noise("talker", _FRAMES, rng), scene, noise, rng)
        measured = sound.measured(vocoded(sound.bands, power, rng), power) if sound.meter else power
        features.append(sound.context.function(measured)[::_STRIDE])
    return np.concatenate(features)


def fitted_cohort(
    speech: Floats, projection: Projection, word_cost: float, rng: np.random.Generator
) -> Cohort:
    points, centres = projection.unrounded(speech), blank_centres(1, COHORT_CENTRES)
    means = cluster_means(points, COHORT_CENTRES, rng, rounds=6)
    store_centres(centres, 0, means[None], np.zeros((1, COHORT_CENTRES), np.float32))
    return Cohort(
        centres, round(2 * float(half_distances(points, means).min(axis=1).mean()), 1), round(word_cost, 1)
    )
