"""Models and evaluations that several benchmarks need. Each is computed once, and kept in `build/runs`.

What is kept lies under a digest of the code and the lists, so a change to either measures everything again.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from joblib import Memory

import lipvox
from corpora import DATA, GRID, RESTAURANT
from doc_tables import ROOT
from lipvox.apps.evaluate.joined import Piece
from lipvox.apps.evaluate.noise import WHITE
from tracked import tracked

NOISES = {"white": WHITE, "restaurant": RESTAURANT}


def _digest(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(contents)).hexdigest()[:12]


_INPUTS = [
    *(
        path
        for top in ("host", "sim", "hw")
        for kind in ("py", "npz")
        for path in ROOT.glob(f"{top}/lipvox*/**/*.{kind}")
    ),
    *ROOT.glob("benchmarks/grid.*"),
    *(ROOT / f"benchmarks/{name}.py" for name in ("runs", "tracked", "papers")),
    *DATA.glob("**/*.csv"),
]
kept = Memory(ROOT / "build/runs" / _digest(path.read_bytes() for path in sorted(_INPUTS)), verbose=0).cache


@dataclass(frozen=True)
class Recipe:
    """How to train a model."""

    recordings: Path
    options: lipvox.Options = field(default_factory=lipvox.Options)
    without: tuple[str, ...] = ()  #: no take that holds one of these words is taught


COMMANDS, COMMANDS_TEST = Recipe(GRID / "commands-train.csv"), GRID / "commands-test.csv"


def with_mouths(
    takes: Sequence[lipvox.Take], name: str, piece: Callable[[lipvox.Take], Piece] = Piece.of
) -> list[lipvox.Take]:
    """In memory, with their faces tracked. Each `name` stands for one way to make a `piece`."""
    spans = _digest(f"{take.path.name} {take.start} {take.end}".encode() for take in takes)
    pieces = tracked(f"{name}-{spans}", lambda: map(piece, takes))
    return [
        replace(take, chunks=(lipvox.Sound(0.0, samples), *pictures))
        for take, (_, samples, pictures) in zip(takes, pieces, strict=True)
    ]


@cache
def takes_in(recordings: Path) -> list[lipvox.Take]:
    takes = lipvox.read_takes(recordings)
    return with_mouths(takes, "plain") if recordings.parent == GRID else takes


def trained_from(takes: Sequence[lipvox.Take], options: lipvox.Options) -> lipvox.Model:
    return lipvox.train(takes, replace(options, finder="replay") if takes[0].chunks else options)


@cache
@kept
def model_of(recipe: Recipe) -> lipvox.Model:
    takes = [take for take in takes_in(recipe.recordings) if not set(take.words) & set(recipe.without)]
    return replace(trained_from(takes, recipe.options), report=lipvox.Report())  # which may hold takes


@kept
def evaluated(
    recipe: Recipe, test: Path, streams: str = "both", noise: str | None = None, snr: float | None = None
) -> lipvox.Evaluation:
    [run] = lipvox.evaluate(
        model_of(recipe), takes_in(test), streams=streams, noise=NOISES[noise or "white"], snrs=[snr]
    )
    return replace(run, trials=tuple(t._replace(take=replace(t.take, chunks=())) for t in run.trials))
