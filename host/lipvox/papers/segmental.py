"""The usual trainer: segmental k-means from words cut into equal parts, then EM."""

import numpy as np

from lipvox.training.coupled import Coupling, Trained
from lipvox.training.training_set import TrainingSet

BEST_PATH_ROUNDS, ALL_PATH_ROUNDS = 3, 3


def segmental_then_em(
    dataset: TrainingSet, coupling: Coupling, start: Trained, rng: np.random.Generator
) -> Trained:
    return coupling.baum_welch(coupling.viterbi_train(start, BEST_PATH_ROUNDS), ALL_PATH_ROUNDS)
