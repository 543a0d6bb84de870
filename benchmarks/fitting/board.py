"""The judge of a board alone, from what its twin finds in the lessons' streams."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import takewhile

import numpy as np
from sklearn.neural_network import MLPClassifier

import recordings
from candidates import cached, decoded, truth
from lipvox import Model
from lipvox.frontend.cepstra import BANDS, STACKED_CEPSTRA
from lipvox.frontend.sliding import FRAME_RATE, Floats
from lipvox.training import generated
from lipvox.training.board_thresholds import judgements
from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.flash_model import fixed
from lipvox_hw.contract.numbers import AUDIO_SYMBOLS
from lipvox_sim.alone.decision import Judgement, misfits
from tasks import TALK_MINUTES, TASKS

DECAY, FOLDS = 1.5, 3
#: What it costs to get each kind wrong. A wrong word for a command costs 1.
WEIGHTS = {"own": 1, "first": 0.5, "second": 0.5, "guest": 0.2, "untaught": 1, "stranger": 0.5, "near": 0.3}
TALK_WEIGHT, MUSIC_WEIGHT = 3, 10
#: Besides its streams, each lesson hears so many of the pieces of recorded music, and generated music.
PIECES, PIECES_HEARD, PIECE_SECONDS, GENERATED_SECONDS = 120, 18, 20, 240
#: The threshold passes this share of the untaught words that are said in quiet to one voice's 20 words.
UNTAUGHT_SHARE = 0.045
TWENTY_WORDS = [number for number, task in enumerate(TASKS) if task[1:3] == (20, 1)]


@cache
def pieces() -> list[Floats]:
    """The one recording of music, made to stand for many: up to an octave away, and in other colours."""
    rng, made = np.random.default_rng(0), []
    for _ in range(PIECES):
        speed = 2 ** rng.uniform(-1, 1)
        piece = recordings.stretch(recordings.music(), int(PIECE_SECONDS * n.SAMPLE_RATE * speed), rng)
        piece = recordings.coloured(recordings.faster(piece, speed), 6, rng, rng.uniform(-4, 2))
        made.append(BANDS.of(recordings.levelled(piece)))
    return made


def in_music(model: Model, rng: np.random.Generator) -> Iterator[Judgement]:
    """A held note can fit a vowel well, and the board has no verifier to tell them apart."""
    recorded = np.concatenate([pieces()[place] for place in rng.permutation(PIECES)[:PIECES_HEARD]])
    for power in recorded, generated.music(BANDS, GENERATED_SECONDS * FRAME_RATE, rng):
        yield from judgements(model, model.front_end.audio(STACKED_CEPSTRA.context(power)))


def judged(number: int) -> tuple[list[tuple], list[tuple[str, str]]]:
    """A row for each judgement, and the kind and scene of each thing that was said."""
    model, streams = cached(f"decoded-{number}", partial(decoded, number))
    rows, said = [], []
    # A board hears no single takes. The streams from the teachers' chat on are for the host's rule.
    streams = takewhile(lambda each: each[0].scene != "chat", streams)
    for stream, frames, _ in (each for each in streams if not each[0].is_take):
        for each in judgements(model, frames.symbols[:, :AUDIO_SYMBOLS]):
            start, end = (each.frame + 1 + n.DELAY_FRAMES - ms // 10 for ms in each.line[-2:])
            place, is_right = truth(stream, each.line.label, start, end)
            kind = stream.said[place][0] if place >= 0 else "other"
            if is_right is not None:
                rows.append((number, stream.scene, kind, len(said) + place, is_right, each.logs))
        said += [(kind, stream.scene) for kind, *_ in stream.said]
    for each in in_music(model, np.random.default_rng(number)):
        rows.append((number, "no speech", "other", -1, False, each.logs))
    return rows, said


def judge(logs: np.ndarray, is_right: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """The board's tables, and as `border` the misfit at which the odds are even."""
    # It learns from standardised means a frame. That is linear in the logarithms, and folds into its weights.
    inputs, mixing = logs / 2**n.LEVEL_BITS, np.eye(len(n.SIGNS))
    mixing[n.SIGNS.index("frames"), : n.SIGNS.index("frames")] = -1
    mean = inputs.mean(axis=0)
    mixing /= (inputs @ mixing).std(axis=0)
    network = MLPClassifier([n.HIDDEN], solver="lbfgs", alpha=DECAY, max_iter=120, random_state=0)
    network.fit((inputs - mean) @ mixing, ~is_right, sample_weight=weights)
    hidden = mixing @ network.coefs_[0]
    biases = (network.intercepts_[0] - mean @ hidden) * 2**n.LEVEL_BITS / n.JUDGE_BIAS
    return {
        "hidden": fixed(np.column_stack([hidden.T, biases]), n.JUDGE_BITS),
        "output": fixed(network.coefs_[1][:, 0], n.JUDGE_BITS),
        "border": fixed(-network.intercepts_[1][0], n.LEVEL_BITS),
    }


def fit() -> dict[str, np.ndarray]:
    lessons = [cached(f"judged-{number}", partial(judged, number)) for number in range(len(TASKS))]
    rows = [row for found, _ in lessons for row in found]
    lesson, scene, kind, said, is_right, logs = map(np.array, zip(*rows, strict=True))
    weights = np.array([WEIGHTS.get(each, TALK_WEIGHT) for each in kind.tolist()])
    weights[np.isin(kind, ["own", "first", "second", "guest"]) & ~is_right] = 1
    weights[scene == "no speech"] = MUSIC_WEIGHT

    over = np.zeros(len(rows))
    for held in (lesson % FOLDS == fold for fold in range(FOLDS)):
        tables = judge(logs[~held], is_right[~held], weights[~held])
        over[held] = misfits(logs[held], tables) - tables["border"]

    def best_of(wanted: str, where: str) -> Iterator[float]:
        """For each such thing that was said, the least misfit of what would count for it."""
        counts = (kind == wanted) & (scene == where) & (is_right | (wanted == "untaught"))
        for number in TWENTY_WORDS:
            own = counts & (lesson == number)
            for place, each in enumerate(lessons[number][1]):
                if each == (wanted, where):
                    yield over[own & (said == place)].min(initial=n.HALF_MAX)

    shift = np.quantile(list(best_of("untaught", "quiet")), UNTAUGHT_SHARE)
    heard = {where: np.mean(np.array(list(best_of("own", where))) < shift) for where in ("quiet", "room")}
    false = np.sum((over < shift) & (scene == "talk")) / (len(TASKS) * TALK_MINUTES / 60)
    print(f"board: {heard['quiet']:.0%} in quiet, {heard['room']:.0%} in rooms, {false:.1f} false an hour")
    print(f"board: {np.sum((over < shift) & (scene == 'no speech'))} false commands in music and clatter")
    tables = judge(logs, is_right, weights)
    return tables | {"border": np.int16(tables["border"] + shift)}
