"""The experiments of both papers, repeated on GRID's speaker 1 and scored on `cpu`.

LIPVOX_DATA=FOLDER python benchmarks/papers.py [PART...]

The parts are noise, lips, seeds, sizes, reference, genetic and likelihood. Each writes its table in
docs/papers.md, and any picture beside it.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from statistics import fmean

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from corpora import GRID, Row
from doc_tables import write_tables
from lipvox import Evaluation, LipvoxError, Model, Options, Recogniser, Take, open_board, read_takes
from lipvox.apps.evaluate.figures import Trial
from lipvox.apps.evaluate.noise import Noise
from lipvox.frontend.clips import Clip, read_clips
from lipvox.frontend.encoder import AUDIO, STREAMS, VIDEO, FrontEndConfig, Streams
from lipvox.papers.genetic import restarted
from lipvox.papers.reference import Reference
from lipvox.papers.table_learner import TableLearner
from lipvox.training.examples import Example
from lipvox.training.presets import TRAINERS, preset
from lipvox.training.trainer import Trainer
from lipvox.training.training_set import Learner, TrainingSet
from paper_plots import draw_genetic, draw_noise, draw_sizes
from runs import COMMANDS, COMMANDS_TEST, NOISES, evaluated, kept

STATES, CODEBOOKS = (5, 8, 10, 15), (32, 37, 64, 128, 256)
SNRS = 20, 15, 10, 5, 0
#: Kubanek et al., table 1: percent recognised, by states and codebook.
PRINTED_SIZES = (88, 92, 88, 86, 84), (96, 100, 98, 92, 86), (86, 94, 86, 86, 84), (86, 90, 84, 82, 82)
#: Kubanek et al., table 2: the best number of states for each.
PRINTED = {
    "paper, sound and lips": (96.1, 89.8, 83.3, 77.1, 71.3),
    "paper, sound": (96.0, 77.4, 52.3, 37.8, 29.7),
}
LIP_CODEBOOKS, SEEDS = (3, 4, 7, 12, 64), (0, 1, 2)
RIVALS = "one start", "em", "restarts", "genetic"

one_start = partial(restarted, starts=1)
TRAINERS["one start"] = f"{__name__}:one_start"


@cache
@kept
def clips(name: str, lips: str, finder: str) -> list[tuple[Take, Clip]]:
    """A list's takes, decoded and measured once for all the experiments."""
    takes, config = read_takes(GRID / f"commands-{name}.csv"), FrontEndConfig(lips=lips, finder=finder)
    found = []
    for take, clip in read_clips(takes, config, STREAMS, open_board("cpu"), lambda _, clip: clip):
        if isinstance(clip, LipvoxError):
            raise clip
        found.append((take, clip))
    return found


def heard(
    name: str, config: FrontEndConfig, noise: str | None = None, snr: float = 0
) -> list[tuple[Take, Clip]]:
    source = noise and Noise(NOISES[noise])
    return [
        (take, replace(clip, samples=source.added(clip.samples, snr)) if source else clip)
        for take, clip in clips(name, config.lips, config.finder)
    ]


def examples(name: str, config: FrontEndConfig, noise: str | None = None) -> list[Example]:
    return [Example.of(take, clip, config) for take, clip in heard(name, config, noise)]


@cache
def trained(options: Options, learner: Callable[[TrainingSet], Learner] | None = None) -> Model:
    system = preset(options.preset)
    config = replace(system.config, lips=options.lips or system.config.lips)
    system = replace(system, config=config, learner=learner or system.learner)
    return Trainer(system, options).learn(examples("train", config))


def tested(model: Model, streams: Streams = STREAMS, noise: str | None = None, snr: float = 0) -> Evaluation:
    recogniser, front_end = Recogniser(model), model.front_end
    trials = (
        Trial.of(
            take,
            recogniser.decide(clip.encoded(front_end, tuple(s for s in streams if s in model.streams))),
            model,
        )
        for take, clip in heard("test", front_end.config, noise, snr)
    )
    return Evaluation(snr if noise else None, streams, tuple(trials))


def accuracy(model: Model, streams: Streams = STREAMS, noise: str | None = None, snr: float = 0) -> float:
    return percent(trial.is_right for trial in tested(model, streams, noise, snr).trials)


def percent(truths: Iterable[bool]) -> float:
    return 100 * fmean(truths)


def decimals(values: Iterable[float]) -> list[str]:
    return [f"{value:.1f}" for value in values]


def by_default(streams: str, noise: str | None = None, snr: float | None = None) -> float:
    return 100 * evaluated(COMMANDS, COMMANDS_TEST, streams, noise, snr).accuracy


def noise() -> Iterator[Row]:
    """Kubanek et al., table 2."""
    yield "System", "Noise", "clean", *(f"{snr} dB" for snr in SNRS)
    symbol, shape = (trained(Options(preset="kubanek", lips=lips)) for lips in ("symbol", "shape"))
    systems = {
        "kubanek, sound": partial(accuracy, symbol, (AUDIO,)),
        "kubanek, sound and lips": partial(accuracy, symbol, STREAMS),
        "kubanek with shape, sound and lips": partial(accuracy, shape, STREAMS),
        "default, sound": partial(by_default, "audio"),
        "default, sound and lips": partial(by_default, "both"),
    }
    curves: dict[str, dict[str, Sequence[float]]] = {name: dict(PRINTED) for name in NOISES}
    for system, printed in PRINTED.items():
        yield system, "not stated", "", *decimals(printed)
    for system, measure in systems.items():
        clean = measure()
        for name in NOISES:
            curves[name][system] = [measure(name, snr) for snr in SNRS]
            yield system, name, *decimals([clean, *curves[name][system]])
    draw_noise(SNRS, curves)


def lips() -> Iterator[Row]:
    yield "Preset", "Lips", "From lips alone"
    for options in (
        Options(preset="kubanek", lips="symbol"),
        Options(preset="kubanek", lips="shape"),
        Options(lips="shape", pretrained=False),  # the verifier has no part in reading lips
    ):
        yield options.preset, options.lips, f"{accuracy(trained(options), (VIDEO,)):.1f}"
    yield "default", preset("default").config.lips, f"{by_default('video'):.1f}"


def seeds() -> Iterator[Row]:
    """How much the codebook's random start moves the lip symbol's small gain."""
    yield "Seed", "clean", *(f"gain from lips, {name} 0 dB" for name in NOISES)
    for seed in range(5):
        model = trained(Options(preset="kubanek", seed=seed))
        gains = (accuracy(model, STREAMS, name) - accuracy(model, (AUDIO,), name) for name in NOISES)
        yield str(seed), *decimals([accuracy(model), *gains])


def sizes() -> Iterator[Row]:
    """Kubanek et al., table 1, whose FAR is the share of takes that are given a wrong word."""
    yield "Recognised, paper / here", *map(str, CODEBOOKS)
    figures = np.zeros((len(STATES), len(CODEBOOKS), 4))
    for states, printed, row in zip(STATES, PRINTED_SIZES, figures, strict=True):
        for codebook, cell in zip(CODEBOOKS, row, strict=True):
            trials = tested(trained(Options(preset="kubanek", states=states, codebook=codebook))).trials
            wrong = percent(trial.result.accepted and not trial.is_right for trial in trials)
            rejected = percent(not trial.result.accepted for trial in trials)
            cell[:] = wrong, rejected, 100 - wrong - rejected, percent(trial.is_right for trial in trials)
        yield f"{states} states", *map("{} / {:.1f}".format, printed, row[:, 2], strict=True)
    draw_sizes(STATES, CODEBOOKS, figures)


def reference() -> Iterator[Row]:
    """What the codebooks lose, and what the rounding does."""
    conditions = [(STREAMS, None), *((STREAMS, name) for name in NOISES), ((VIDEO,), None)]
    yield "Lips", "Form", "clean", *(f"{name} 0 dB" for name in NOISES), "lips alone"
    for feature in "symbol", "shape":
        model = trained(Options(preset="kubanek", lips=feature))
        config = model.front_end.config
        for form, components in ("mixtures, floating point", 2), ("tables, floating point", None):
            floating, shares = Reference.learn(model, examples("train", config), components), []
            for streams, name in conditions:
                takes = examples("test", config, name)
                labels = zip(floating.labels(takes, streams), takes, strict=True)
                shares.append(percent(label == example.take.label for label, example in labels))
            yield feature, form, *decimals(shares)
        yield feature, "tables, integers", *decimals(accuracy(model, *condition) for condition in conditions)


@kept
def makhlouf(codebook: int, trainer: str, seed: int) -> tuple[float, float]:
    """Its accuracy, and the log-likelihood of a training take."""
    learners = []

    def learner(dataset: TrainingSet) -> Learner:
        learners.append(TableLearner(dataset))
        return learners[-1]

    options = Options(preset="makhlouf", codebook=codebook, trainer=trainer, seed=seed)
    model = trained.__wrapped__(options, learner)  # the cache would hold on to each training set
    return accuracy(model), -learners[-1].trained.occupancy.costs.mean()


def by_trainer(figure: int) -> Iterator[Row]:
    """Makhlouf et al., table 1 and figure 8. Each cell is the mean over the seeds, and half their range."""
    names = "accuracy, %", "log-likelihood of a training take"
    yield f"Codebook: {names[figure]}", *RIVALS
    runs = [makhlouf(*choice) for choice in product(LIP_CODEBOOKS, RIVALS, SEEDS)]
    figures = np.transpose(runs).reshape(len(names), len(LIP_CODEBOOKS), len(RIVALS), len(SEEDS))
    for codebook, row in zip(LIP_CODEBOOKS, figures[figure], strict=True):
        yield str(codebook), *(f"{cell.mean():.1f} ± {np.ptp(cell) / 2:.1f}" for cell in row)
    draw_genetic(LIP_CODEBOOKS, RIVALS, dict(zip(names, figures, strict=True)))


def genetic() -> Iterator[Row]:
    return by_trainer(0)


def likelihood() -> Iterator[Row]:
    return by_trainer(1)


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # weak models find many words alike
    cv2.setNumThreads(1)
    threadpool_limits(1)
    write_tables("papers", noise, lips, seeds, sizes, reference, genetic, likelihood)
