"""The ULX3S's core, with all its lanes, against the golden model on real and random models.

LIPVOX_DATA=FOLDER python benchmarks/ulx3s_full_width.py
"""

import logging
import os
import sys
from collections.abc import Iterator
from itertools import chain, product
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "sim/benches"))

import lipvox
from compiled_core import CompiledCore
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


def trained(grid: Path, preset: str) -> Iterator[tuple[str, Network, list[Frames]]]:
    model = lipvox.train(grid / "commands-train-3.csv", lipvox.Options(preset=preset, fit=ULX3S.name))
    recorder = Recorder()
    recogniser = lipvox.Recogniser(model, recorder)
    for take in lipvox.read_takes(grid / "commands-test.csv")[::EVERY]:
        recogniser.recognise(take.path, take.start, take.end)
    for use, listening in ("one take at a time", False), ("listening", True):
        yield f"`{preset}`, {use}", model.network(listening=listening), recorder.takes


def made_up() -> Iterator[tuple[str, Network, list[Frames]]]:
    """These reach what trained models do not: every lane's last rows, ties, saturation and many nodes."""
    full = random_network(0, words=ULX3S.words(10), states=(10, 10), centres=(1, 1), nodes=1, fillers=[])
    yield "Random, as many words as fit", full, [random_frames(0, full, 30)]
    for seed, (style, nodes) in enumerate(product(STYLES, (1, 2, 15))):
        network = random_network(seed, words=45, nodes=nodes, fillers=[0], style=style)
        yield f"Random, {style}, {nodes} nodes", network, [random_frames(seed, network, 40, style=style)]


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    grid, core = Path(os.environ["LIPVOX_DATA"], "grid"), CompiledCore(ULX3S)
    print("| Network | Lanes | Rows | Takes | Frames with every field equal |\n|---|---:|---:|---:|---:|")
    for name, network, takes in chain(made_up(), trained(grid, "default"), trained(grid, "kubanek")):
        core.check(network, takes)
        rows, frames = rows_needed(network, ULX3S), sum(map(len, takes))
        print(f"| {name} | {ULX3S.lanes} | {rows:,} | {len(takes)} | {frames:,} |", flush=True)


if __name__ == "__main__":
    main()
