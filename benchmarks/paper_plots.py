"""The pictures of papers.py."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from doc_tables import ROOT

COLOURS = {"paper": "0.55", "kubanek": "C0", "kubanek with shape": "C2", "default": "C3"}


def draw_sizes(states: Sequence[int], codebooks: Sequence[int], figures: np.ndarray) -> None:
    """`figures` is [states, codebooks, FAR then FRR then recognised then right]."""
    figure = Figure((11, 2.8), layout="constrained")
    titles = "FAR: a wrong word, %", "FRR: no word, %", "recognised, %", "right before rejection, %"
    panels = figure.subplots(1, len(titles), sharey=True)
    for axes, title, values in zip(panels, titles, np.moveaxis(figures, 2, 0), strict=True):
        colours = "Reds" if title in titles[:2] else "Greens"
        axes.imshow(values, colours, alpha=0.55, aspect="auto")
        for (down, across), value in np.ndenumerate(values):
            axes.text(across, down, f"{value:.1f}", ha="center", va="center")
        axes.set_xticks(range(len(codebooks)), codebooks)
        axes.set(title=title, xlabel="codebook entries")
    panels[0].set_yticks(range(len(states)), states)
    panels[0].set_ylabel("states")
    _save(figure, "sizes")


def draw_noise(snrs: Sequence[int], curves: Mapping[str, Mapping[str, Sequence[float]]]) -> None:
    figure = Figure((11, 3.6), layout="constrained")
    panels = figure.subplots(1, len(curves), sharey=True)
    for axes, (noise, systems) in zip(panels, curves.items(), strict=True):
        for name, accuracies in systems.items():
            system, streams = name.split(", ")
            axes.plot(
                snrs, accuracies, "o--" if streams == "sound" else "o-", color=COLOURS[system], label=name
            )
        axes.set(title=f"{noise} noise", xlabel="SNR, dB", xticks=snrs, ylim=(0, 103))
        axes.invert_xaxis()
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("accuracy, %")
    title = "the paper's recordings\nand noise are its own"
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside right upper", frameon=False, title=title
    )
    _save(figure, "noise")


def draw_genetic(
    codebooks: Sequence[int], trainers: Sequence[str], figures: Mapping[str, np.ndarray]
) -> None:
    """Each figure is [codebooks, trainers, seeds], and is drawn as the gain over the first trainer."""
    figure = Figure((11, 3.2), layout="constrained")
    panels = figure.subplots(1, len(figures))
    for axes, (name, values) in zip(panels, figures.items(), strict=True):
        gains = values - values[:, :1]
        for place, trainer in enumerate(trainers[1:], start=1):
            across = np.arange(len(codebooks)) + (place - len(trainers) / 2) / len(trainers)
            axes.bar(across, gains[:, place].mean(axis=1), 0.9 / len(trainers), label=trainer)
            axes.plot(across, gains[:, place], "k.", markersize=4)
        axes.axhline(0, color="k", linewidth=0.8)
        axes.set_xticks(range(len(codebooks)), codebooks)
        axes.set(title=name, xlabel="codebook entries", ylabel=f"gain over {trainers[0]}")
    figure.legend(
        *panels[0].get_legend_handles_labels(),
        loc="outside right upper",
        frameon=False,
        title="a dot is a seed",
    )
    _save(figure, "genetic")


def _save(figure: Figure, name: str) -> None:
    figure.savefig(ROOT / f"docs/papers-{name}.png", dpi=90, metadata={"Software": None})
