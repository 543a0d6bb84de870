"""The papers' learner: a codebook for each stream, and a table of symbol costs for each state."""

import numpy as np

from lipvox.frontend.coders import Codebook
from lipvox.frontend.encoder import AUDIO, STREAMS, FrontEnd, Streams
from lipvox.frontend.registry import lip_feature
from lipvox.frontend.sliding import Floats
from lipvox.model.parts import States, picked
from lipvox.model.settings import Settings
from lipvox.papers.tables import Table
from lipvox.training.coupled import Coupling, Trained, usual_frames
from lipvox.training.kmeans import cluster_means
from lipvox.training.lda import COST_OF_NAT
from lipvox.training.presets import preset, table_trainer
from lipvox.training.training_set import PAUSE, Learnt, TrainingSet
from lipvox_hw.contract.lips import LIP_SYMBOLS
from lipvox_hw.contract.network import Bytes, Tables
from lipvox_hw.contract.numbers import BYTE_MAX

#: The entries of the codebook that `Settings.codebook` leaves open.
SOUND_CODES, LIP_CODES = 37, LIP_SYMBOLS

BEST_PATH_ROUNDS, ALL_PATH_ROUNDS = 3, 3
BACKGROUND_NATS = 1.0  # or the background swallows the parts of a word that noise has masked


def segmental_then_em(
    dataset: TrainingSet, coupling: Coupling, start: Trained, rng: np.random.Generator
) -> Trained:
    """The usual trainer."""
    return coupling.baum_welch(coupling.viterbi_train(start, BEST_PATH_ROUNDS), ALL_PATH_ROUNDS)


class TableLearner:
    def __init__(self, dataset: TrainingSet) -> None:
        self._dataset, rng = dataset, np.random.default_rng(dataset.seed)
        self._usable = np.ones_like(dataset.seen), dataset.seen
        self.front_end = dataset.front_end or self._new_front_end(rng)
        coders = self.front_end.audio, self.front_end.video
        self._symbols = [
            coder(features)[:, 0] if coder and features is not None else None
            for coder, features in zip(coders, dataset.features, strict=True)
        ]
        tables = [
            Table.even(dataset.states, len(coder.entries)) if isinstance(coder, Codebook) else None
            for coder in coders
        ]
        # Lips move before and after the sound, so by themselves they must not be held to its ends.
        coupling = Coupling(dataset, self._symbols, firm_ends=AUDIO in dataset.streams)
        self.trained = table_trainer(dataset.settings.trainer)(dataset, coupling, coupling.start(tables), rng)

    def __call__(self, kept: np.ndarray) -> Learnt:
        dataset, trained = self._dataset, self.trained
        frames = kept.repeat(np.diff(dataset.bounds))
        costs = []
        for table, symbols, shares, usable in zip(
            trained.emissions, self._symbols, trained.occupancy.streams, self._usable, strict=True
        ):
            if isinstance(table, Table) and symbols is not None:
                counted = shares._replace(weight=shares.weight * (frames & usable)[shares.frame])
                costs.append(_stored(table.refit(symbols, counted).chances))
            else:
                costs.append(np.zeros((dataset.states, 1), np.uint8))
        tables = Tables(*costs)
        states = States(tables, trained.leaving * np.float32(COST_OF_NAT), usual_frames(dataset, trained))
        return Learnt(self.front_end, states, picked(tables, [PAUSE]))

    def _new_front_end(self, rng: np.random.Generator) -> FrontEnd:
        config, (sound, lips) = self._dataset.config, self._dataset.features
        sizes = codebook_sizes(self._dataset.settings)
        audio = None if sound is None else Codebook(cluster_means(sound, sizes[0], rng))
        if lips is None:
            return FrontEnd(config, audio, None)
        if symbols := lip_feature(config.lips).symbols:  # the feature is its own entry's number
            return FrontEnd(config, audio, Codebook(np.arange(1, symbols + 1, dtype=np.float32)[:, None]))
        return FrontEnd(config, audio, Codebook(cluster_means(lips[self._usable[1]], sizes[1], rng)))


def codebook_sizes(settings: Settings) -> tuple[int, int]:
    """For sound and for lips. The size that a user chooses is that of the preset's first stream."""
    assert settings.codebook
    hears = AUDIO in preset(settings.preset).streams
    return (settings.codebook, LIP_CODES) if hears else (SOUND_CODES, settings.codebook)


def blank_tables(states: int, settings: Settings, streams: Streams) -> Tables:
    sizes = zip(STREAMS, codebook_sizes(settings), strict=True)
    return Tables(*(np.zeros((states, size if stream in streams else 1), np.uint8) for stream, size in sizes))


def _stored(chances: Floats) -> Bytes:
    nats = -np.log(chances)
    nats[PAUSE] += BACKGROUND_NATS
    return np.minimum(np.rint(nats * COST_OF_NAT), BYTE_MAX).astype(np.uint8)
