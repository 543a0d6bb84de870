"""The time to score one frame: on each board, and on one CPU core in three ways.

LIPVOX_DATA=FOLDER python benchmarks/scoring_speed.py

Cycles are counted in the compiled gateware. Clocks come from ./build, and a board that has not been built
there is built first. Every scorer but hmmlearn is checked against the golden model as it is timed.
"""

import logging
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from hmmlearn.hmm import GaussianHMM
from threadpoolctl import threadpool_limits

sys.path.append(str(Path(__file__).parents[1] / "sim/benches"))

import lipvox
from compiled_core import CompiledCore
from lipvox_hw.boards.build import BuildReport, build
from lipvox_hw.contract.image import frame_bytes, pack_frames, reply_bytes, rows_needed
from lipvox_hw.contract.network import Arc, Frames, Network
from lipvox_hw.contract.numbers import AUDIO_SYMBOLS, SYMBOLS
from lipvox_hw.contract.protocol import BAUD, MAX_PAYLOAD, Kind, Request, seal
from lipvox_hw.contract.sizes import SIZES
from lipvox_sim.emissions import centre_count
from lipvox_sim.golden import GoldenCore
from random_networks import assert_same_replies, random_frames, random_network

STATES, FRAMES, REPEATS = 10, 100, 15
NUMBA_REPEATS = 5000  # so many that some run undisturbed on a busy machine
TRAINED_WORDS = 20
BYTE_US = 10e6 / BAUD
OUTPUT = Path("build")
#: This machine's vectors, widest first, as LLVM's targets. Numba uses the widest unless told otherwise.
VECTORS = [
    (name, cpu)
    for name, feature, cpu in (("AVX-512", "AVX512BW", "v4"), ("AVX2", "AVX2", "v3"), ("SSE4", "SSE42", "v2"))
    if np._core._multiarray_umath.__cpu_features__.get(feature)
]
TARGETS = {f"Numba, {VECTORS[0][0] if VECTORS else 'native'}": {}} | {
    f"Numba, {name} only": {"NUMBA_CPU_NAME": f"x86-64-{cpu}", "NUMBA_CPU_FEATURES": ""}
    for name, cpu in VECTORS[1:]
}


def workload(words: int) -> tuple[Network, Frames]:
    network = random_network(0, words=words, states=(STATES, STATES), centres=(1, 1), nodes=1, fillers=[])
    return network, random_frames(0, network, FRAMES)


def frame_us(score: Callable[[], object], repeats: int = REPEATS) -> float:
    """The best of several runs over FRAMES frames."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        score()
        times.append(time.perf_counter() - began)
    return 1e6 * min(times) / FRAMES


def product_model(arc: Arc) -> GaussianHMM:
    """A word as one chain of all its cells. The values of its transitions do not affect the time."""
    cells = np.array([(i, j) for i in range(STATES) for j in range(STATES) if abs(i - j) <= 1])
    steps = cells[None] - cells[:, None]
    allowed = ((steps == 0) | (steps == 1)).all(axis=2)
    centres = arc.chains.emissions.symbols[:, 0].astype(float)
    model = GaussianHMM(len(cells), "spherical")  # the same model, and hmmlearn's quickest form
    model.n_features = SYMBOLS
    model.startprob_, model.transmat_ = np.eye(len(cells))[0], allowed / allowed.sum(axis=1, keepdims=True)
    model.means_ = np.hstack([centres[cells[:, 0], :AUDIO_SYMBOLS], centres[cells[:, 1], AUDIO_SYMBOLS:]])
    model.covars_ = np.ones(len(cells))
    return model


def hmmlearn_us(words: int) -> float:
    network, frames = workload(words)
    models, symbols = list(map(product_model, network.arcs)), frames.symbols.astype(float)
    return sum(frame_us(lambda model=model: model.decode(symbols), 3) for model in models)


def golden_us(words: int) -> float:
    network, frames = workload(words)
    core = GoldenCore(network)
    return frame_us(lambda: core.score(frames))


def numba_us(words: int, settings: dict[str, str]) -> float:
    """Needs a process of its own, because Numba chooses its target once."""
    os.environ.update(settings)
    from numba_scorer import NumbaScorer

    network, frames = workload(words)
    scorer = NumbaScorer(network)
    assert_same_replies(scorer.score(frames), GoldenCore(network).score(frames))
    return frame_us(lambda: scorer.score(frames), NUMBA_REPEATS)


def print_trained_model(cores: dict[str, CompiledCore], clocks: dict[str, float]) -> None:
    """A model as `train` makes it, which the Numba scorer cannot run: its words are not all alike."""
    takes = lipvox.read_takes(Path(os.environ["LIPVOX_DATA"], "grid", "commands-train.csv"))
    labels = sorted({take.words for take in takes})[:TRAINED_WORDS]
    model = lipvox.train([take for take in takes if take.words in labels])
    columns = ["States", "Centres a state", "`--board cpu`", *cores, *(f"{name}, cycles" for name in cores)]
    print(f"\n| {len(model.labels)} trained words, microseconds a frame | {' | '.join(columns)} |")
    print("|---|" + "---:|" * len(columns))
    for use, listening in ("One take at a time", False), ("Listening", True):
        network = model.network(listening=listening)
        frames, golden = random_frames(0, network, FRAMES), GoldenCore(network)
        states = [arc.chains.states for arc in network.arcs]
        centres = np.average([centre_count(arc.chains.emissions) for arc in network.arcs], weights=states)
        cycles = {name: core.check(network, [frames]) for name, core in cores.items()}
        times = [frame_us(partial(golden.score, frames)), *(cycles[name] / clocks[name] for name in cores)]
        print_row(use, [sum(states), centres, *times, *cycles.values()], ",.4g")


def clock_mhz(name: str) -> float:
    try:
        return BuildReport.load(OUTPUT / name).clock_mhz
    except FileNotFoundError:
        return build(name, OUTPUT).clock_mhz


def wire_us(words: int) -> tuple[float, float]:
    """A frame's time on the wire: among others in full packets, and alone with its reply. Without USB."""
    network, frames = workload(words)
    packed, size = pack_frames(frames, network), frame_bytes(network)
    count = MAX_PAYLOAD // size
    full, alone = (len(Request(Kind.FRAMES, packed[: size * n]).pack(0)) for n in (count, 1))
    answer = len(seal(bytes(1 + reply_bytes(network))))
    return BYTE_US * full / count, BYTE_US * (alone + answer)


def print_row(name: str, values: list[float | None], form: str = ",.1f") -> None:
    print(f"| {name} |", " | ".join("" if v is None else format(v, form) for v in values), "|", flush=True)


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    threadpool_limits(1)
    # Once it has freed a large block, glibc keeps smaller ones. hmmlearn otherwise waits for new pages.
    np.ones(2**21)
    counts = sorted({20, 200, *(sizes.words(STATES) for sizes in SIZES.values())})
    clocks = {name: clock_mhz(name) for name in SIZES}
    print(f"| Microseconds a frame | {' | '.join(f'{count} words' for count in counts)} |")
    print("|---|" + "---:|" * len(counts))
    times = {"hmmlearn": list(map(hmmlearn_us, counts)), "`--board cpu`": list(map(golden_us, counts))}
    for name, settings in TARGETS.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            times[name] = list(process.map(numba_us, counts, [settings] * len(counts)))
    for name, row in times.items():
        print_row(name, row)

    cores = {name: CompiledCore(sizes) for name, sizes in SIZES.items()}
    for name, sizes in SIZES.items():
        held = [count for count in counts if count <= sizes.words(STATES)]
        cycles = [cores[name].check(network, [frames]) for network, frames in map(workload, held)]
        wires = list(map(wire_us, held))
        times[name] = core = [count / clocks[name] for count in cycles]
        rest = [None] * (len(counts) - len(held))
        busy = [rows_needed(workload(count)[0], sizes) // sizes.lanes * sizes.cycles for count in held]
        print_row(f"{name}, core at {clocks[name]:.4g} MHz", core + rest, ",.2f")
        print_row(
            "... through the UART, streaming", [max(t, w[0]) for t, w in zip(core, wires, strict=True)] + rest
        )
        print_row(
            "... through the UART, one frame alone",
            [t + w[1] for t, w in zip(core, wires, strict=True)] + rest,
        )
        print_row("... cycles", cycles + rest, ",")
        print_row("... share of cycles that use the row memory", [*np.divide(busy, cycles), *rest], ".1%")

    print("\n| At 200 words | Against | Times as fast |\n|---|---|---:|")
    at = counts.index(200)
    for fast, slow in (
        ("`--board cpu`", "hmmlearn"),
        ("icebreaker", "hmmlearn"),
        *(("ulx3s", t) for t in TARGETS),
    ):
        print(f"| {fast} | {slow} | {times[slow][at] / times[fast][at]:.2f} |")
    print_trained_model(cores, clocks)


if __name__ == "__main__":
    main()
