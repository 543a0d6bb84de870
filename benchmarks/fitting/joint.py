"""The network that rates sound and lips together, with figures from lessons that each fit has not seen."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from candidates import cached
from confidence import FOLDS, perceptron, shifted
from lip_lessons import LESSONS, proposals, taught
from lipvox.decoder.decision import Decider
from lipvox.decoder.joint_confidence import joint_features
from lipvox.decoder.linear_confidence import linear_rating
from lipvox.frontend.encoder import STREAMS

#: What it costs to accept each kind wrongly, against refusing a right word in plain pictures.
WRONG, ALTERED = {"plain": 1.5, "altered": 1.5, "talk": 2, "unseen": 2, "pause": 2}, 0.4
#: At the border, this share of the right words passes within NEAR_DB of 0 dB, if they had ten takes.
PASSING, NEAR_DB = 0.955, 3


class Row(NamedTuple):
    features: list[float]
    lesson: int
    kind: str
    is_taught: bool
    is_right: bool
    snr_db: float
    is_stream: bool
    linear_odds: float


def _rows(number: int) -> Iterator[tuple]:
    model = taught(number)
    deciders = [Decider(model, model.decoding_graph(listening=live), None) for live in (False, True)]
    for proposal, said, kind, snr, is_stream in proposals(number, model):
        if proposal.spans:
            window, [word], _ = deciders[is_stream].aligned(proposal)
            linear = linear_rating(model.linear_rule, window, [word], wary=False)
            if linear.streams == STREAMS and linear.snr < model.rule.clear_db:
                features, is_right = joint_features(window, word, linear.misfit), said == word.word.label
                yield features, number, kind, said in model.labels, is_right, snr, is_stream, linear.odds


def table() -> Row:
    """Each field is a column."""
    lessons = (cached(f"joint-{n}", partial(list, _rows(n))) for n in range(len(LESSONS)))
    return Row(*map(np.array, zip(*(row for rows in lessons for row in rows), strict=True)))


def report(title: str, rows: Row, accepted: np.ndarray) -> None:
    print(f"{title}; accepted wrongly:", end="")
    for kind in "talk", "unseen", "pause":
        print(f" {kind} {accepted[(rows.kind == kind) & ~rows.is_right].mean():.1%}", end="")
    for number, lesson in enumerate(LESSONS):
        own = (rows.lesson == number) & (rows.kind == "plain")
        right, untaught = accepted[own & rows.is_right], accepted[own & ~rows.is_taught]
        print(f"\n  {lesson}: right {right.mean():.0%}, untaught {untaught.sum()} of {len(untaught)}", end="")
    print()


def fit() -> dict[str, np.ndarray]:
    rows = table()
    # A right word under a face that does not say it is left to the sound, and the drawn face is only a check.
    targets = rows.is_right & (rows.kind != "unseen")
    weights = np.where(rows.is_right, targets, [WRONG[kind] for kind in rows.kind.tolist()])
    weights *= np.where(rows.kind == "altered", ALTERED, 1)
    weights *= [LESSONS[number].corpus != "generated" for number in rows.lesson]
    odds = np.zeros(len(weights))
    for held in (rows.lesson % FOLDS == fold for fold in range(FOLDS)):
        odds[held] = perceptron(rows, targets, weights * ~held)(rows.features[held])
    usual = targets & (rows.kind == "plain") & (abs(rows.snr_db) < NEAR_DB)
    usual &= [LESSONS[number].takes == 10 for number in rows.lesson]
    border = float(np.quantile(odds[usual], 1 - PASSING))
    report("linear rule", rows, rows.linear_odds >= 0)
    report(f"border {border:.2f}, median {np.median(odds[usual]):.2f}", rows, odds >= border)
    return vars(shifted(perceptron(rows, targets, weights), -border))
