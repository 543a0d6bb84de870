"""A model's words trained again and scored in floating point: the measure of what the integers lose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from lipvox.data.reading import Recordings
from lipvox.data.takes import Take
from lipvox.frontend.clips import Clip, LipExtractor
from lipvox.frontend.encoder import AUDIO, VIDEO, Streams
from lipvox.frontend.registry import lip_feature, sound_feature
from lipvox.frontend.sliding import Floats
from lipvox.frontend.snr_estimate import SNR_ESTIMATE
from lipvox.media.files import read_media
from lipvox.model.model import Model
from lipvox.model.parts import Word
from lipvox.model.report import Report
from lipvox.papers.mixtures import Mixtures
from lipvox.papers.systems import with_energy_ends
from lipvox.papers.table_learner import BACKGROUND_NATS, TableLearner, segmental_then_em
from lipvox.progress import quietly
from lipvox.scorer.opening import open_board
from lipvox.training.coupled import Coupling, Trained
from lipvox.training.examples import Example, usable
from lipvox.training.lattice import IMPOSSIBLE, Indices, Lattices, Segment
from lipvox.training.loading import command_takes, read_examples
from lipvox.training.training_set import PAUSE, TrainingSet
from lipvox.training.vocabulary import Vocabulary, even_spans, whole_words
from lipvox_hw.errors import LipvoxError

COMPONENTS = 2


@dataclass(frozen=True, eq=False)
class Reference:
    """It has the model's features, states, band and exponents. It runs on no board and rejects nothing."""

    model: Model
    words: Sequence[Word]
    trained: Trained
    by_symbols: bool

    @staticmethod
    def train(model: Model, recordings: Recordings, components: int | None = COMPONENTS) -> Reference:
        """Gaussian mixtures of the features; or, with None, the model's own tables before rounding."""
        takes = command_takes(recordings, per_speaker=bool(model.speakers))
        examples = read_examples(takes, model.front_end.config, model.streams, "cpu", quietly, Report())
        return Reference.learn(model, examples, components)

    @staticmethod
    def learn(model: Model, examples: Sequence[Example], components: int | None = COMPONENTS) -> Reference:
        """`train`, for takes that are already measured with the model's senses."""
        if model.settings.preset != "kubanek" or model.settings.sentences:
            raise LipvoxError("the reference is for single words of the kubanek preset; train such a model")
        front_end, examples = model.front_end, usable(examples, model.streams, Report())
        spans = even_spans(examples)
        vocabulary = whole_words(examples, spans, model.settings, Vocabulary())
        examples, said = vocabulary.said(examples, spans, Report())
        dataset = TrainingSet(
            examples, said, vocabulary.states, front_end.config, model.streams, model.settings
        )
        dataset = with_energy_ends(replace(dataset, front_end=front_end))
        trained = _with_mixtures(dataset, components) if components else TableLearner(dataset).trained
        return Reference(model, vocabulary.words, trained, not components)

    def recognise(self, take: Take, streams: str = "both") -> str | None:
        """The word that fits best; None if the take is shorter than every word."""
        config, used = self.model.front_end.config, self.model.front_end.usable(streams)
        chunks = read_media(take.path, take.start, take.end, pictures=VIDEO in used)
        with open_board("cpu") as board:
            clip = Clip.of(chunks, LipExtractor(config, used, board), take.name)
        return self.labels([Example.of(take, clip, config)], used)[0]

    def labels(self, examples: Sequence[Example], streams: Streams) -> list[str | None]:
        """`recognise`, for many takes that are already measured."""
        pause, count = Segment((PAUSE,), optional=True), len(self.words)
        scripts = [(pause, Segment(word.states), pause) for word in self.words] * len(examples)
        lengths = [len(example) for example in examples for _ in self.words]

        @lru_cache(maxsize=1)  # a take's words are asked for one after another
        def weighted(take: int) -> list[Floats]:
            return self._costs(examples[take], streams)

        def costs(script: int, states: Indices) -> list[Floats]:
            return [stream[:, states] for stream in weighted(script // count)]

        lattices = Lattices(scripts, lengths, self.model.settings.band)
        totals = lattices.best_paths(costs, self.trained.leaving).costs.reshape(-1, count)
        return [self.words[int(row.argmin())].label if row.min() < IMPOSSIBLE else None for row in totals]

    def _costs(self, example: Example, streams: Streams) -> list[Floats]:
        """The weighted audio and video costs, each [frames, states]."""
        front_end, states = self.model.front_end, np.arange(len(self.trained.leaving))
        config, sound, lips = front_end.config, None, None
        if AUDIO in streams:
            feature = sound_feature(config.sound)
            sound = feature.context(feature.measured(example.clip.samples, example.power))
        if VIDEO in streams and example.lips is not None:
            lips = lip_feature(config.lips).context(example.lips)
        exponent = np.full(len(example), float(sound is not None))
        if sound is not None and lips is not None:
            exponent = np.interp(SNR_ESTIMATE(example.power), config.weights.snr_db, config.weights.weight)
        both = []
        for emissions, coder, features, share in zip(
            self.trained.emissions,
            (front_end.audio, front_end.video),
            (sound, lips),
            (exponent, 1 - exponent),
            strict=True,
        ):
            costs = np.zeros((len(example), len(states)), np.float32)
            if emissions and coder and features is not None:
                costs += emissions.costs(coder(features)[:, 0] if self.by_symbols else features, states)
                costs[:, PAUSE] += BACKGROUND_NATS
            both.append(costs * share[:, None])
        return both


def _with_mixtures(dataset: TrainingSet, components: int) -> Trained:
    rng, coupling = np.random.default_rng(dataset.seed), Coupling(dataset, dataset.features, firm_ends=True)
    seeds = [
        None
        if features is None
        else Mixtures.seeded(features, dataset.first_guess, dataset.states, components, rng)
        for features in dataset.features
    ]
    return segmental_then_em(dataset, coupling, coupling.start(seeds), rng)
