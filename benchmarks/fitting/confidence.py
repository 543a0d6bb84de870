"""The networks of the learnt confidence rule, with figures from lessons that each fit has not seen."""

import os
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from candidates import cached, decoded, rows
from lipvox.model.learnt_rule import Perceptron
from tasks import TALK_MINUTES, TASKS

#: So few voices are easy to overfit, so a network is the mean of BAGS, each fitted without some lessons
#: and without a share of the features.
UNITS, BAGS, DROPPED, LINEAR_DECAY, HIDDEN_DECAY, FOLDS = 8, 8, 0.25, 3e-4, 4e-4, 3
COMMANDS = "own", "guest", "first", "second"
#: What it costs each network to get each kind wrong. Without the verifier, guests are a lost cause.
WEIGHTS = {
    "command": {"guest": 0.2, "untaught": 1, "stranger": 0.3, "no speech": 40},
    "verified": {"guest": 1, "untaught": 0.6, "stranger": 0.2, "no speech": 12},
}
USUAL_WEIGHTS = {"own": 1, "first": 0.7, "second": 0.7, "near": 0.6, "talk": 6, "other": 4, "chat": 2}
WRONG_WORD = 1
#: And how many times that in some scenes. Mistakes in quiet are the least forgiven.
QUIET_FACTORS = {
    ("own", "quiet"): 5,
    ("untaught", "quiet"): 2.5,
    ("own", "take"): 2,
    ("untaught", "take"): 4,
    ("near", "take"): 3,
}
FACTORS = {
    "command": QUIET_FACTORS | {("own", "music"): 0.6, ("own", "room"): 1.5, ("untaught", "quiet"): 5},
    "verified": QUIET_FACTORS | {("own", "talker"): 2, ("own", "room"): 2},
}
#: And in some corpora. A generated voice repeats itself so exactly that a loose fit is always another word.
CORPUS_FACTORS = {("generated", "untaught"): 5, ("generated", "near"): 3}
#: The share of talk's candidates that reach the verifier, and false commands an hour without and with it.
GATED_SHARE, FALSE_AN_HOUR = 0.14, {"command": 1.5, "verified": 1.0}
#: Without the verifier, the teacher's untaught words pass sooner than talk. In quiet, at most this share may.
UNTAUGHT_SHARE = 0.025
#: The share of the taught voices' commands, in quiet or in a take, whose speaker is named.
NAMED_SHARE, VERIFIED_NAMED_SHARE = 0.99, 0.997


class Table(NamedTuple):
    """One row for each hypothesis."""

    features: np.ndarray
    lesson: np.ndarray
    proposal: np.ndarray
    said: np.ndarray  #: a number for each thing that was said, or -1
    kind: np.ndarray
    is_right: np.ndarray


#: For each thing that was said, its lesson, kind and scene.
Truth = list[tuple[int, str, str]]


def _lesson_rows(number: int, gate: Perceptron | None) -> tuple[list, list]:
    def make() -> tuple[list, list]:
        lesson = cached(f"decoded-{number}", partial(decoded, number))
        return rows(lesson, gate), [stream for stream, _, _ in lesson.streams]

    return cached(f"{'verified' if gate else 'proposed'}-{number}", make)


def table(gate: Perceptron | None) -> tuple[Table, Truth]:
    columns, truth, proposals = [], [], {}
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for lesson, (found, streams) in enumerate(
            pool.map(partial(_lesson_rows, gate=gate), range(len(TASKS)))
        ):
            firsts = len(truth) + np.cumsum([0, *(len(stream.said) for stream in streams)])
            truth += [
                (lesson, kind, "take" if s.is_take else s.scene) for s in streams for kind, *_ in s.said
            ]
            for stream, proposal, said, is_right, features in found:
                number = proposals.setdefault((lesson, stream, proposal), len(proposals))
                kind = streams[stream].said[said][0] if said >= 0 else streams[stream].scene
                kind = kind if said >= 0 or not streams[stream].said else "other"
                said = said if said < 0 else firsts[stream] + said
                columns.append((features, lesson, number, said, kind, is_right))
    return Table(*map(np.array, zip(*columns, strict=True))), truth


def perceptron(rows: Table, targets: np.ndarray, weights: np.ndarray) -> Perceptron:
    margins = np.array([[-0.5], [0.5]]) * (rows.features.std(axis=0) + 1e-6)
    limits = np.quantile(rows.features[targets], [0.001, 0.999], axis=0) + margins
    inputs, bags = Perceptron(limits, limits, limits).inputs(rows.features).astype(np.float32), []
    for bag in range(BAGS):
        kept = (rows.lesson // FOLDS % BAGS != bag) & (weights > 0)
        used = np.append(True, np.random.default_rng(bag).random(inputs.shape[1] - 1) >= DROPPED)
        hidden, linear, output = regression(inputs[kept] * used, targets[kept], weights[kept], bag)
        bags.append((hidden * used[:, None], linear * used, output))
    hidden, linear, output = zip(*bags, strict=True)
    return Perceptron(limits, np.hstack(hidden), np.concatenate([sum(linear), *output]) / BAGS)


def regression(inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, seed: int) -> list[np.ndarray]:
    """Weighted and logistic, with weight decay. Gives the hidden, linear and output weights."""
    size, shares = inputs.shape[1], np.float32(weights / weights[targets].sum())
    decay = np.repeat(
        [HIDDEN_DECAY / 10, HIDDEN_DECAY, 0, LINEAR_DECAY, HIDDEN_DECAY],
        [UNITS, (size - 1) * UNITS, 1, size - 1, UNITS],
    )

    def parts(vector: np.ndarray) -> list[np.ndarray]:
        hidden, *others = np.split(np.float32(vector), [size * UNITS, size * (UNITS + 1)])
        return [hidden.reshape(size, UNITS), *others]

    def loss(vector: np.ndarray) -> tuple[float, np.ndarray]:
        hidden, linear, output = parts(vector)
        active = np.tanh(inputs @ hidden)
        odds = inputs @ linear + active @ output
        errors = shares * (special.expit(odds) - targets)
        slopes = [
            (inputs.T @ ((1 - active**2) * errors[:, None]) * output).ravel(),
            errors @ inputs,
            errors @ active,
        ]
        total = np.dot(shares, np.logaddexp(0, np.where(targets, -odds, odds)).astype(float))
        return total + vector @ (decay * vector), np.concatenate(slopes) + 2 * decay * vector

    start = np.random.default_rng(seed).normal(0, 0.2, len(decay))
    return parts(optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x)


def shifted(network: Perceptron, odds: float) -> Perceptron:
    return Perceptron(network.limits, network.hidden, network.output + odds * np.eye(len(network.output))[0])


def decider(name: str, rows: Table, truth: Truth) -> Perceptron:
    """Its border is where held-out lessons give the wanted rate of false commands."""
    weights = np.array([(USUAL_WEIGHTS | WEIGHTS[name])[kind] for kind in rows.kind.tolist()], float)
    weights *= [FACTORS[name].get(truth[said][1:], 1) if said >= 0 else 1 for said in rows.said.tolist()]
    corpora = (TASKS[lesson].corpus for lesson in rows.lesson.tolist())
    weights *= [CORPUS_FACTORS.get(key, 1) for key in zip(corpora, rows.kind.tolist(), strict=True)]
    weights[np.isin(rows.kind, COMMANDS) & ~rows.is_right] = WRONG_WORD
    odds, best = np.zeros(len(weights)), np.full(rows.proposal.max() + 1, -np.inf)
    for held in (rows.lesson % FOLDS == fold for fold in range(FOLDS)):
        odds[held] = perceptron(rows, rows.is_right, weights * ~held)(rows.features[held])
    np.maximum.at(best, rows.proposal, odds)
    odds[odds < best[rows.proposal]] = -np.inf
    # So few false commands lie beyond the border that it is read off a line through the tail.
    count = FALSE_AN_HOUR[name] * len(TASKS) * TALK_MINUTES / 60
    ranks, false = np.arange(int(count / 2), int(count * 5)), np.sort(odds[rows.kind == "talk"])[::-1]
    border = np.polyval(np.polyfit(np.log(ranks + 0.5), false[ranks], 1), np.log(count))
    if name == "command":
        border = max(border, untaught_border(rows, truth, odds))
    report(f"{name}, border {border:.2f}", rows, truth, odds > border)
    return shifted(perceptron(rows, rows.is_right, weights), -border)


def untaught_border(rows: Table, truth: Truth, odds: np.ndarray) -> float:
    best = np.full(len(truth) + 1, -100.0)  # the last is for rows that overlap nothing
    np.maximum.at(best, rows.said, odds)
    untaught = [said for said, (_, *what) in enumerate(truth) if what == ["untaught", "quiet"]]
    return float(np.quantile(best[untaught], 1 - UNTAUGHT_SHARE))


def report(title: str, rows: Table, truth: Truth, accepted: np.ndarray) -> None:
    """The percent of each kind that is heard rightly or, if it is no command, accepted."""
    heard, passed = (set(rows.said[accepted & mask].tolist()) for mask in (rows.is_right, ~rows.is_right))
    shares = defaultdict(lambda: defaultdict(list))
    for said, (lesson, kind, scene) in enumerate(truth):
        shares[TASKS[lesson].corpus][kind, scene].append(said in (heard if kind in COMMANDS else passed))
    print(
        f"{title}; false commands:",
        *(
            f"{kind} {np.sum(accepted & (rows.kind == kind))},"
            for kind in ("talk", "chat", "other", "no speech")
        ),
    )
    for corpus, own in shares.items():
        shown = (key for key in sorted(own) if key[0] == "own" or key[1] in ("quiet", "take"))
        print(f"  {corpus}:", *(f"{' '.join(key)} {100 * np.mean(own[key]):.0f}," for key in shown))


def gate_of(rows: Table, truth: Truth) -> Perceptron:
    holds = np.isin(rows.kind, COMMANDS)
    gate = perceptron(rows, holds, np.where(rows.is_right, 1, 0.3 * (holds | (rows.said < 0))))
    gate = shifted(gate, -np.quantile(gate(rows.features[rows.kind == "talk"]), 1 - GATED_SHARE))
    report("gate", rows._replace(is_right=holds), truth, gate(rows.features) >= 0)
    return gate


def voice_of(rows: Table, truth: Truth, share: float) -> Perceptron:
    """From the lessons of one teacher, since a model of several speakers has each one's words apart."""
    right = rows.is_right & np.array([TASKS[lesson].speakers == 1 for lesson in rows.lesson])
    own = rows.kind != "guest"
    quiet = right & np.array([truth[said][2] in ("quiet", "take") for said in rows.said])
    voice = perceptron(rows, own, right + 2.0 * quiet)
    voice = shifted(voice, -np.quantile(voice(rows.features[quiet & own]), 1 - share))
    named = voice(rows.features) >= 0
    print(f"voice: {named[right & own].mean():.0%} of teachers; {named[quiet & ~own].mean():.0%} of guests")
    return voice


def fit() -> dict[str, np.ndarray]:
    proposed = table(None)
    networks = {
        "gate": gate_of(*proposed),
        "voice": voice_of(*proposed, NAMED_SHARE),
        "command": decider("command", *proposed),
    }
    verified = table(networks["gate"])
    networks |= {
        "verified": decider("verified", *verified),
        "verified_voice": voice_of(*verified, VERIFIED_NAMED_SHARE),
    }
    return {
        f"{name} {part}": array for name, network in networks.items() for part, array in vars(network).items()
    }
