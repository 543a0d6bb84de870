"""The numbers of the learnt confidence rule, which `lipvox.decoder.learnt_confidence` applies."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lipvox.frontend.embedding import Embedding
from lipvox.model.linear_rule import LinearRule
from lipvox_hw.contract.network import Centres

COHORT_CENTRES = 128
PERCEPTRONS = "command", "voice", "gate", "verified", "verified_voice"


@dataclass(frozen=True, eq=False)
class Perceptron:
    """From features to log odds: a linear part, and one small hidden layer beside it."""

    limits: (
        np.ndarray
    )  #: [2, features]: each is held to the range that was fitted on, and scaled to +-1 there
    hidden: np.ndarray  #: [1 + features, units]
    output: np.ndarray  #: [1 + features + units]

    def inputs(self, features: ArrayLike) -> np.ndarray:
        low, high = self.limits
        scaled = (2 * np.clip(np.asarray(features), low, high) - low - high) / (high - low)
        return np.concatenate([np.ones((*scaled.shape[:-1], 1)), scaled], axis=-1)

    def __call__(self, features: ArrayLike) -> np.ndarray:
        inputs = self.inputs(features)
        return np.concatenate([inputs, np.tanh(inputs @ self.hidden)], axis=-1) @ self.output


@dataclass(frozen=True, eq=False)
class Cohort:
    """Other people's speech, as one state among the model's symbols."""

    centres: Centres
    talk_cost: float  #: what a frame of such speech usually costs in it
    word_cost: float  #: and a frame of a word in its own state


@dataclass(frozen=True, eq=False)
class LearntRule:
    cohort: Cohort
    command: Perceptron  #: that the scorer's word was said
    voice: Perceptron  #: that the speaker is the one who taught it
    gate: Perceptron  #: that the verifier will find some word there
    verified: Perceptron  #: that a word was said, with the verifier's features
    verified_voice: Perceptron
    embedding: Embedding | None = None  #: None: there is no verifier
    lips: LinearRule | None = None  #: for what the lips carry

    following: int = 12  #: frames after a word that are looked at
    generality_share: float = 0.7  #: of the distance to general speech, which is taken off a template's
    sentence_odds: float = 1.5  #: added for a sentence, all of whose words must pass
    unverified_odds: float = 8.0  #: taken off for a candidate that the gate keeps from the verifier
    scale: float = 1.5  #: log odds for each unit of the confidence's own
    clear_db: float = 22.0  #: from this SNR up, the sound decides alone
    joint: Perceptron | None = None  #: below it, with `lips`: that a word was heard and seen
    joint_odds: float = 0.0  #: added to that, by how this face's takes fared in cross-validation
    joint_stream_odds: float = 0.75  #: and in a stream, where right words and near misses both score lower
