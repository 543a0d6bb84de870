"""The ULX3S's core, with all its lanes, against the golden model on real models and takes.

LIPVOX_DATA=FOLDER python benchmarks/ulx3s_full_width.py
"""

import logging
import os
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "sim/benches"))

import lipvox
from compiled_core import CompiledCore
from lipvox.scorer.cpu import CpuScorer
from lipvox_hw.contract.image import rows_needed
from lipvox_hw.contract.network import Frames, Replies
from lipvox_hw.contract.sizes import ULX3S

EVERY = 10  #: of the test takes


class Recorder(CpuScorer):
    """Keeps the frames that a recogniser sends."""

    def __init__(self) -> None:
        super().__init__()
        self.takes: list[Frames] = []

    def score(self, frames: Frames) -> Replies:
        self.takes.append(frames)
        return super().score(frames)


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    grid = Path(os.environ["LIPVOX_DATA"], "grid")
    model = lipvox.train(grid / "commands-train.csv", lipvox.Options(fit=ULX3S.name))
    recorder = Recorder()
    recogniser = lipvox.Recogniser(model, recorder)
    for take in lipvox.read_takes(grid / "commands-test.csv")[::EVERY]:
        recogniser.recognise(take.path, take.start, take.end)

    count = sum(map(len, recorder.takes))
    print("| Network | Lanes | Rows | Takes | Frames with every field equal |\n|---|---:|---:|---:|---:|")
    core = CompiledCore(ULX3S)
    for name, listening in ("one take at a time", False), ("listening", True):
        network = model.network(listening=listening)
        core.check(network, recorder.takes)
        rows = rows_needed(network, ULX3S)
        print(f"| {name} | {ULX3S.lanes} | {rows:,} | {len(recorder.takes)} | {count:,} |")


if __name__ == "__main__":
    main()
