"""The experiments of both papers, repeated on GRID's speaker 1 and scored on `cpu`.

LIPVOX_DATA=FOLDER python benchmarks/papers.py [sizes] [noise] [seeds] [reference] [genetic]

Tables go to standard output, and pictures into ./build.
"""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from lipvox import Evaluation, LipvoxError, Model, Options, Recogniser, Take, open_board, read_takes
from lipvox.apps.evaluate.figures import Trial
from lipvox.apps.evaluate.noise import WHITE, Noise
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

DATA = Path(os.environ["LIPVOX_DATA"])
NOISES = {"white": Noise(WHITE), "restaurant": Noise(DATA / "noise/restaurant.flac")}

STATES, CODEBOOKS = (5, 8, 10, 15), (32, 37, 64, 128, 256)
SNRS = 20, 15, 10, 5, 0
#: Kubanek et al., table 2: the best number of states for each.
PRINTED = {
    "paper, sound and lips": (96.1, 89.8, 83.3, 77.1, 71.3),
    "paper, sound": (96.0, 77.4, 52.3, 37.8, 29.7),
}
LIP_CODEBOOKS, SEEDS = (3, 4, 7, 12, 64), (0, 1, 2)

one_start = partial(restarted, starts=1)
TRAINERS["one start"] = f"{__name__}:one_start"


@cache
def clips(name: str, lips: str, finder: str) -> list[tuple[Take, Clip]]:
    """A list's takes, decoded and measured once for all the experiments."""
    takes, config = read_takes(DATA / f"grid/commands-{name}.csv"), FrontEndConfig(lips=lips, finder=finder)
    found = []
    for take, clip in read_clips(takes, config, STREAMS, open_board("cpu"), lambda _, clip: clip):
        if isinstance(clip, LipvoxError):
            raise clip
        found.append((take, clip))
    return found


def heard(
    name: str, config: FrontEndConfig, noise: str | None = None, snr: float = 0
) -> list[tuple[Take, Clip]]:
    return [
        (take, replace(clip, samples=NOISES[noise].added(clip.samples, snr)) if noise else clip)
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


def header(*names: object) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def sizes() -> None:
    """Kubanek et al., table 1, whose FAR is the share of takes that are given a wrong word."""
    header("States", "Codebook", "FAR", "FRR", "Recognised", "Right before rejection")
    figures = []
    for states, codebook in product(STATES, CODEBOOKS):
        trials = tested(trained(Options(preset="kubanek", states=states, codebook=codebook))).trials
        wrong = percent(trial.result.accepted and not trial.is_right for trial in trials)
        rejected = percent(not trial.result.accepted for trial in trials)
        figures.append((wrong, rejected, 100 - wrong - rejected, percent(trial.is_right for trial in trials)))
        row(states, codebook, *figures[-1])
    draw_sizes(STATES, CODEBOOKS, np.reshape(figures, (len(STATES), len(CODEBOOKS), -1)))


def noise() -> None:
    """Kubanek et al., table 2."""
    symbol, shape = (trained(Options(preset="kubanek", lips=lips)) for lips in ("symbol", "shape"))
    systems = {
        "kubanek, sound": (symbol, (AUDIO,)),
        "kubanek, sound and lips": (symbol, STREAMS),
        "kubanek with shape, sound and lips": (shape, STREAMS),
        "default, sound": (trained(Options()), (AUDIO,)),
        "default, sound and lips": (trained(Options()), STREAMS),
    }
    curves: dict[str, dict[str, Sequence[float]]] = {name: dict(PRINTED) for name in NOISES}
    header("System", "Noise", "clean", *(f"{snr} dB" for snr in SNRS))
    for system, printed in PRINTED.items():
        row(system, "not stated", "", *printed)
    for system, (model, streams) in systems.items():
        clean = accuracy(model, streams)
        for name in NOISES:
            curves[name][system] = [accuracy(model, streams, name, snr) for snr in SNRS]
            row(system, name, clean, *curves[name][system])
    draw_noise(SNRS, curves)
    header("Preset", "Lips", "From lips alone")
    for options in [
        *(Options(preset="kubanek", lips=lips) for lips in ("symbol", "shape")),
        Options(lips="shape"),
        Options(),
    ]:
        model = trained(options)
        row(options.preset, model.front_end.config.lips, accuracy(model, (VIDEO,)))


def seeds() -> None:
    """How much the codebook's random start moves the lip symbol's small gain."""
    header("Seed", "clean", *(f"gain from lips, {name} 0 dB" for name in NOISES))
    for seed in range(5):
        model = trained(Options(preset="kubanek", seed=seed))
        gains = (accuracy(model, STREAMS, name) - accuracy(model, (AUDIO,), name) for name in NOISES)
        row(seed, accuracy(model), *gains)


def reference() -> None:
    """What the codebooks lose, and what the rounding does."""
    conditions = [(STREAMS, None), *((STREAMS, name) for name in NOISES), ((VIDEO,), None)]
    header("Lips", "Form", "clean", *(f"{name} 0 dB" for name in NOISES), "lips alone")
    for lips in "symbol", "shape":
        model = trained(Options(preset="kubanek", lips=lips))
        config = model.front_end.config
        for form, components in ("mixtures, floating point", 2), ("tables, floating point", None):
            floating, shares = Reference.learn(model, examples("train", config), components), []
            for streams, name in conditions:
                takes = examples("test", config, name)
                labels = zip(floating.labels(takes, streams), takes, strict=True)
                shares.append(percent(label == example.take.label for label, example in labels))
            row(lips, form, *shares)
        row(lips, "tables, integers", *(accuracy(model, *condition) for condition in conditions))


def genetic() -> None:
    """Makhlouf et al., table 1 and figure 8. Each cell is the mean over the seeds, and half their range."""
    likelihoods = []

    def learner(dataset: TrainingSet) -> Learner:
        made = TableLearner(dataset)
        likelihoods.append(-made.trained.occupancy.costs.mean())
        return made

    trainers, shape = ("one start", "em", "restarts", "genetic"), (len(LIP_CODEBOOKS), -1, len(SEEDS))
    accuracies = [
        accuracy(trained(Options(preset="makhlouf", codebook=codebook, trainer=trainer, seed=seed), learner))
        for codebook, trainer, seed in product(LIP_CODEBOOKS, trainers, SEEDS)
    ]
    figures = {
        "accuracy, %": np.reshape(accuracies, shape),
        "log-likelihood of a training take": np.reshape(likelihoods, shape),
    }
    for name, values in figures.items():
        header(f"Codebook: {name}", *trainers)
        for codebook, runs in zip(LIP_CODEBOOKS, values, strict=True):
            row(codebook, *(f"{run.mean():.1f} ± {np.ptp(run) / 2:.1f}" for run in runs))
    draw_genetic(LIP_CODEBOOKS, trainers, figures)


def main() -> None:
    experiments = {
        experiment.__name__: experiment for experiment in (sizes, noise, seeds, reference, genetic)
    }
    if unknown := set(sys.argv[1:]) - set(experiments):
        sys.exit(f"there is no experiment {unknown.pop()!r}; choose from {', '.join(experiments)}")
    logging.disable(logging.WARNING)  # weak models find many words alike
    cv2.setNumThreads(1)
    threadpool_limits(1)
    for name in sys.argv[1:] or experiments:
        experiments[name]()
        print(f"{name}: done after {time.process_time():.0f} s of CPU", file=sys.stderr)


if __name__ == "__main__":
    main()
