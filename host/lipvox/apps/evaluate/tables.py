"""Evaluations as rows of text."""

from collections.abc import Sequence

from lipvox.apps.evaluate.figures import Evaluation
from lipvox.apps.evaluate.streams import ListeningEvaluation
from lipvox.frontend.encoder import AUDIO, STREAMS, VIDEO
from lipvox.model.model import Model

STREAM_NAMES = {STREAMS: "sound and lips", (AUDIO,): "sound", (VIDEO,): "lips"}


def condition_name(snr: float | None) -> str:
    return "clean" if snr is None else f"{snr:g} dB"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def figure_table(model: Model, evaluations: Sequence[Evaluation]) -> list[list[str]]:
    """A header, then one row an evaluation."""
    shares = list(evaluations[0].figures(model))[2:]
    rows = [
        [
            condition_name(run.snr),
            STREAM_NAMES[run.streams],
            str(run.count),
            *(percent(getattr(run, s)) for s in shares),
        ]
        for run in evaluations
    ]
    return [["noise", "streams", "takes", *shares], *rows]


def listening_table(evaluations: Sequence[ListeningEvaluation]) -> list[list[str]]:
    rows = [["noise", "takes", "hit_rate", "far", "false_commands", "hours", "false_an_hour"]]
    for run in evaluations:
        rate = "-" if run.false_an_hour is None else f"{run.false_an_hour:.1f}"
        counts = str(len(run.known) + len(run.unknown)), percent(run.hit_rate), percent(run.far)
        rows.append([condition_name(run.snr), *counts, str(run.false_commands), f"{run.hours:.2f}", rate])
    return rows
