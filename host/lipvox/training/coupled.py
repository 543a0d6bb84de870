"""Coupled training of any kind of emission: segmental k-means with backtracking, then EM."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np

from lipvox.frontend.sliding import Floats
from lipvox.training.lattice import Indices, Lattices, Occupancy, Shares, TakeCosts
from lipvox.training.training_set import PAUSE, TrainingSet
from lipvox_hw.contract.network import Move

_AUDIO_WEIGHT = 0.65
_PAUSE_NATS = 2.0  # a pause is broad enough to swallow a word's quiet ends unless it costs extra
_GAP_NATS = -20.0  # and words would learn the gaps between them, were a pause not favoured there
_USUAL_ADVANCE, _PRIOR_FRAMES = 0.3, 4.0


class Emissions(Protocol):
    def costs(self, features: np.ndarray, states: Indices) -> Floats:
        """[frames, states] negative log probabilities."""

    def refit(self, features: np.ndarray, shares: Shares) -> Self:
        """The maximisation step. `features` holds the frames of all takes."""


class Trained(NamedTuple):
    emissions: list[Emissions | None]  #: audio and video
    leaving: Floats  #: [states, columns, Move], in nats
    occupancy: Occupancy  #: from which both were estimated


class Coupling:
    """Trains on one lesson's takes. `features` and emissions are audio then video, None where unused."""

    def __init__(
        self, dataset: TrainingSet, features: Sequence[np.ndarray | None], *, firm_ends: bool = False
    ) -> None:
        """With `firm_ends`, words keep to the speech that was found in each take."""
        self._dataset, self._features = dataset, features
        gaps = np.concatenate([example.gaps() for example in dataset.examples])
        if firm_ends:
            gaps |= dataset.first_guess == PAUSE
        self._pause_nats = np.where(gaps, _GAP_NATS, _PAUSE_NATS).astype(np.float32)[:, None]
        lengths = np.diff(dataset.bounds)
        self._lattices = Lattices(dataset.scripts, lengths.tolist(), dataset.settings.band)
        faces = np.array([example.lips is not None for example in dataset.examples])
        self._audio_weights = np.where(faces, _AUDIO_WEIGHT * (features[0] is not None), 1).tolist()

    def start(self, emissions: Sequence[Emissions | None]) -> Trained:
        """Estimate from the lesson's first guess."""
        dataset = self._dataset
        shares = Shares.whole(dataset.first_guess)
        moves = np.zeros((dataset.states, 2 * dataset.settings.band + 1, len(Move)))
        return self._estimated(emissions, Occupancy(np.zeros(len(dataset.examples)), (shares, shares), moves))

    def viterbi_train(self, trained: Trained, rounds: int) -> Trained:
        for _ in range(rounds):
            costs = self._costs(trained.emissions)
            trained = self._estimated(trained.emissions, self._lattices.best_paths(costs, trained.leaving))
        return trained

    def baum_welch(self, trained: Trained, rounds: int) -> Trained:
        for _ in range(rounds):
            costs = self._costs(trained.emissions)
            trained = self._estimated(trained.emissions, self._lattices.all_paths(costs, trained.leaving))
        return trained

    def _estimated(self, emissions: Sequence[Emissions | None], occupancy: Occupancy) -> Trained:
        audio, video = occupancy.streams
        shares = audio, video._replace(weight=video.weight * self._dataset.seen[video.frame])
        refitted = [
            None if stream is None or features is None else stream.refit(features, share)
            for stream, features, share in zip(emissions, self._features, shares, strict=True)
        ]
        return Trained(refitted, leaving_costs(occupancy.moves), occupancy)

    def _costs(self, emissions: Sequence[Emissions | None]) -> TakeCosts:
        def costs(take: int, states: Indices) -> list[Floats]:
            frames = slice(*self._dataset.bounds[take : take + 2])
            weights = self._audio_weights[take], 1 - self._audio_weights[take]
            both = [
                np.zeros((frames.stop - frames.start, len(states)), np.float32)
                if stream is None or features is None
                else weight * stream.costs(features[frames], states)
                for stream, features, weight in zip(emissions, self._features, weights, strict=True)
            ]
            both[0][:, states == PAUSE] += self._pause_nats[frames]
            return both

        return costs


def usual_frames(dataset: TrainingSet, trained: Trained) -> Floats:
    """How long each state lasts, on average."""
    shares = trained.occupancy.streams[0]
    visits = np.concatenate([word.states for words in dataset.said for word in words])
    frames = np.bincount(shares.state, shares.weight, dataset.states)
    return (frames / np.maximum(np.bincount(visits, minlength=dataset.states), 1)).astype(np.float32)


def leaving_costs(moves: np.ndarray) -> Floats:
    """Costs of leaving each cell, from counts of the moves made: both [states, columns, Move].

    Whether each chain advances depends on the states of both.
    """
    frames = moves.sum(axis=-1) + _PRIOR_FRAMES
    audio, video = (
        (moves[..., Move.BOTH] + moves[..., alone] + _PRIOR_FRAMES * _USUAL_ADVANCE) / frames
        for alone in (Move.AUDIO, Move.VIDEO)
    )
    if moves.shape[1] == 1:  # without a band the chains are one
        chances = [1 - audio, audio, np.ones_like(audio), np.ones_like(audio)]
    else:
        chances = [(1 - audio) * (1 - video), audio * video, audio * (1 - video), (1 - audio) * video]
    return -np.log(np.stack(chances, axis=-1)).astype(np.float32)
