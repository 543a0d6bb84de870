"""One self-contained HTML page about a model's evaluations."""

from collections import Counter
from collections.abc import Sequence
from io import StringIO

import numpy as np
from jinja2 import Environment, PackageLoader
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lipvox.apps.evaluate.figures import Evaluation, Trial
from lipvox.apps.evaluate.tables import STREAM_NAMES, condition_name, figure_table
from lipvox.model.model import Model
from lipvox.storage import PathLike, write_bytes

_MOST_ROWS = 25


def write_report(path: PathLike, model: Model, evaluations: Sequence[Evaluation], title: str) -> None:
    """Confusions, rejection and the worst takes are those of the first evaluation's streams."""
    main = [evaluation for evaluation in evaluations if evaluation.streams == evaluations[0].streams]
    trials = [(condition_name(evaluation.snr), trial) for evaluation in main for trial in evaluation.trials]
    confusions = Counter(
        (t.take.label, " ".join(t.heard)) for _, t in trials if t.is_known and not t.is_right
    )
    at_their_worst = {named[1].take: named for named in sorted(trials, key=lambda named: _badness(named[1]))}
    pages = Environment(loader=PackageLoader("lipvox.apps.evaluate", "."), autoescape=True)
    page = pages.get_template("report.html").render(
        title=title,
        streams=STREAM_NAMES[main[0].streams],
        table=figure_table(model, evaluations),
        accuracy_plot=_svg(_accuracy_plot(evaluations)),
        rejection_plot=_svg(_rejection_plot(main)),
        confusions=confusions.most_common(_MOST_ROWS),
        worst=sorted(at_their_worst.values(), key=lambda named: -_badness(named[1]))[:_MOST_ROWS],
    )
    write_bytes(path, page.encode(errors="backslashreplace"))


def _confidence(trial: Trial) -> float:
    return trial.result.best.confidence if trial.result.best else 0.0


def _badness(trial: Trial) -> float:
    """A wrong command that is obeyed comes first, then whatever is missed, then the narrowest hits."""
    if trial.is_right:
        return 1 - _confidence(trial)
    return 2 + _confidence(trial) if trial.result.accepted else float(trial.is_known)


def _axes(across: str, up: str) -> Axes:
    axes = Figure((7.5, 3.4), layout="constrained").subplots()
    axes.set(xlabel=across, ylabel=up, ylim=(-2, 102))
    axes.grid(alpha=0.3)
    return axes


def _accuracy_plot(evaluations: Sequence[Evaluation]) -> Axes:
    axes = _axes("signal-to-noise ratio", "accuracy, %")
    for streams in dict.fromkeys(evaluation.streams for evaluation in evaluations):
        runs = sorted(
            (e for e in evaluations if e.streams == streams), key=lambda e: np.inf if e.snr is None else e.snr
        )
        accuracies = 100 * np.array([run.accuracy for run in runs], float)
        axes.plot([condition_name(run.snr) for run in runs], accuracies, "o-", label=STREAM_NAMES[streams])
    return axes


def _rejection_plot(evaluations: Sequence[Evaluation]) -> Axes:
    axes = _axes("sensitivity", "takes, %")
    sensitivities = np.linspace(0, 1, 101)
    for colour, evaluation in enumerate(evaluations):
        unknown = [trial for trial in evaluation.trials if not trial.is_known]
        curves = (evaluation.known, "-", "right and accepted"), (unknown, ":", "unknown but accepted")
        for trials, line, meaning in curves:
            if trials:
                confidences = [
                    _confidence(t) if t.result.best and (t.is_right or not t.is_known) else -1 for t in trials
                ]
                shares = 100 * (np.array(confidences)[:, None] >= 1 - sensitivities).mean(axis=0)
                label = f"{condition_name(evaluation.snr)}: {meaning}"
                axes.plot(sensitivities, shares, line, color=f"C{colour}", label=label)
    return axes


def _svg(axes: Axes) -> str:
    """No word of the user's is drawn, so the markup is safe to embed."""
    figure, text = axes.get_figure(root=True), StringIO()
    assert figure
    figure.legend(loc="outside right upper", fontsize="small", frameon=False)
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]
