"""The ULX3S's core, with all its lanes, against the golden model on real and random models.

LIPVOX_DATA=FOLDER python benchmarks/ulx3s_full_width.py
"""

import sys
from collections.abc import Iterator
from itertools import chain, product
from pathlib import Path

from threadpoolctl import threadpool_limits

sys.path.append(str(Path(__file__).parents[1] / "sim/benches"))

import lipvox
from compiled_core import CompiledCore
from corpora import GRID
from doc_tables import write_table
from lipvox.scorer.cpu import CpuScorer
from lipvox_hw.contract.image import rows_needed
from lipvox_hw.contract.network import Frames, Network, Replies
from lipvox_hw.contract.sizes import ULX3S
from random_networks import STYLES, random_frames, random_network

EVERY = 40  #: of the test takes


class Recorder(CpuScorer):
    """Keeps the frames that a recogniser sends."""

    def __init__(self) -> None:
        super().__init__()
        self.takes: list[Frames] = []

    def score(self, frames: Frames) -> Replies:
        self.takes.append(frames)
        return super().score(frames)


def trained(preset: str) -> Iterator[tuple[str, Network, list[Frames]]]:
    options = lipvox.Options(preset=preset, fit=ULX3S.name, pretrained=False)  # the core never sees those
    model = lipvox.train(GRID / "commands-train-3.csv", options)
    recorder = Recorder()
    recogniser = lipvox.Recogniser(model, recorder)
    for take in lipvox.read_takes(GRID / "commands-test.csv")[::EVERY]:
        recogniser.recognise(take.path, take.start, take.end)
    for use, listening in ("one take at a time", False), ("listening", True):
        yield f"GRID commands, preset `{preset}`, {use}", model.network(listening=listening), recorder.takes


def made_up() -> Iterator[tuple[str, Network, list[Frames]]]:
    """These reach what trained models do not: every lane's last rows, ties, saturation and many nodes."""
    full = random_network(0, words=ULX3S.words(10), states=(10, 10), centres=(1, 1), nodes=1, fillers=[])
    yield "Random, as many words as fit", full, [random_frames(0, full, 30)]
    for seed, (style, nodes) in enumerate(product(STYLES, (1, 2, 15))):
        network = random_network(seed, words=45, nodes=nodes, fillers=[0], style=style)
        name = f"Random, {style}, {nodes} node{'s' * (nodes > 1)}"
        yield name, network, [random_frames(seed, network, 40, style=style)]


def checked(core: CompiledCore) -> Iterator[list[str]]:
    for name, network, takes in chain(made_up(), trained("default"), trained("kubanek")):
        core.check(network, takes)
        yield [name, f"{rows_needed(network, ULX3S):,}", f"{sum(map(len, takes)):,}"]


if __name__ == "__main__":
    threadpool_limits(1)
    header = "Network", "Rows", "Frames, all equal in every field"
    write_table("scoring-core", "full_width", header, checked(CompiledCore(ULX3S)))
