"""The default learner: projections onto symbols, and centres among them, from varied copies of the takes."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from lipvox.frontend.coders import Projection
from lipvox.frontend.encoder import FrontEnd, FrontEndConfig
from lipvox.model.parts import States
from lipvox.model.settings import Settings
from lipvox.training.augment import augmented_lips, augmented_sound
from lipvox.training.cohort import fitted_cohort, general_speech
from lipvox.training.coupled import Coupling, Trained, usual_frames
from lipvox.training.lattice import Shares
from lipvox.training.lda import COST_OF_NAT, Lda
from lipvox.training.mixtures import blank_centres, fitted_centres, store_centres
from lipvox.training.presets import Preset
from lipvox.training.training_set import PAUSE, Learnt, TrainingSet
from lipvox_hw.contract.numbers import (
    AUDIO_SYMBOLS,
    BOARD_BAND,
    VIDEO_SYMBOLS,
)

BACKGROUND_CENTRES = 16
_BACKGROUND_NATS = 0.5  # or the background swallows the parts of a word that noise has masked
_DIMENSIONS = AUDIO_SYMBOLS, VIDEO_SYMBOLS
_SHRINKAGE = 0.004, 0.004
_ALIGNING_SHRINKAGE = 0.1


def aligned(dataset: TrainingSet, best_path_rounds: int, all_path_rounds: int) -> Trained:
    """Which frame belongs to which state, learnt from the takes as they are."""
    coupling = Coupling(dataset, dataset.features)
    trained = coupling.start([Lda(dataset.states, size, _ALIGNING_SHRINKAGE) for size in _DIMENSIONS])
    return coupling.baum_welch(coupling.viterbi_train(trained, best_path_rounds), all_path_rounds)


class DistanceLearner:
    def __init__(self, dataset: TrainingSet) -> None:
        self._dataset = dataset
        trained = aligned(dataset, best_path_rounds=3, all_path_rounds=1)
        self._leaving, self._frames = (
            trained.leaving * np.float32(COST_OF_NAT),
            usual_frames(dataset, trained),
        )
        streams = zip(
            dataset.features, trained.occupancy.streams, (augmented_sound, augmented_lips), strict=True
        )
        with ThreadPoolExecutor() as pool:
            jobs = [
                None if features is None else pool.submit(copies, dataset, shares.likeliest())
                for features, shares, copies in streams
            ]
        self._copies = [job.result() if job else None for job in jobs]
        self._speech = general_speech(dataset) if self._copies[0] and not dataset.front_end else None

    def __call__(self, kept: np.ndarray) -> Learnt:
        dataset, rng = self._dataset, np.random.default_rng(self._dataset.seed)
        words, background = (
            blank_centres(dataset.states, dataset.settings.centres),
            blank_centres(1, BACKGROUND_CENTRES),
        )
        fixed = dataset.front_end or FrontEnd(dataset.config, None, None)
        coders, cohort = [fixed.audio, fixed.video], None
        for stream, copies in enumerate(self._copies):
            if copies is None:
                continue
            features, states, _ = copies if kept.all() else (column[kept[copies.takes]] for column in copies)
            lda = Lda(dataset.states, _DIMENSIONS[stream], _SHRINKAGE[stream])
            coder = coders[stream] = coders[stream] or lda.refit(features, Shares.whole(states)).projection()
            assert isinstance(coder, Projection)
            points, pause = coder.unrounded(features), states == PAUSE
            count = dataset.settings.centres
            centres, nats = fitted_centres(points[~pause], states[~pause], dataset.states, count, rng)
            store_centres(words, stream, centres, nats)
            if stream == 0 and self._speech is not None:
                some = np.flatnonzero(~pause)[::20]
                costs = ((points[some, None] - centres[states[some]]) ** 2).sum(axis=2).min(axis=1)
                cohort = fitted_cohort(self._speech, coder, float(costs.mean()), rng)
            centres, nats = fitted_centres(points[pause], states[pause], 1, BACKGROUND_CENTRES, rng)
            store_centres(background, stream, centres, nats + _BACKGROUND_NATS)
        front_end = FrontEnd(dataset.config, *coders)
        return Learnt(front_end, States(words, self._leaving, self._frames), background, cohort)


DEFAULT = Preset(
    DistanceLearner,
    lambda states, settings, _: blank_centres(states, settings.centres),
    Settings(band=BOARD_BAND),
    FrontEndConfig(lips="levelled-dct", finder="mesh"),
    doubts_lips=True,
)
