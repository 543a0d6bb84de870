"""The time to score one frame: on each board, and on one CPU core in three ways.

LIPVOX_DATA=FOLDER python benchmarks/scoring_speed.py

Cycles are counted in the compiled gateware. Clocks come from ./build, and a board that has not been built
there is built first. Every scorer but hmmlearn is checked against the golden model as it is timed.
"""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from hmmlearn.hmm import GaussianHMM
from threadpoolctl import threadpool_limits

sys.path.append(str(Path(__file__).parents[1] / "sim/benches"))

import lipvox
from bitstreams import STATES, TITLES, built
from compiled_core import CompiledCore
from corpora import GRID
from doc_tables import write_table
from lipvox_hw.contract.image import frame_bytes, pack_frames, reply_bytes
from lipvox_hw.contract.network import Arc, Frames, Network
from lipvox_hw.contract.numbers import AUDIO_SYMBOLS, SYMBOLS
from lipvox_hw.contract.protocol import BAUD, MAX_PAYLOAD, Kind, Request, seal
from lipvox_hw.contract.sizes import SIZES
from lipvox_sim.emissions import centre_count
from lipvox_sim.golden import GoldenCore
from random_networks import assert_same_replies, random_frames, random_network

FRAMES = 100
#: Each time is the best of at least so many runs over so long, so that some run undisturbed.
REPEATS, SECONDS = 3, 1.0
TRAINED_WORDS = 20
BYTE_US = 10e6 / BAUD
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


def frame_us(score: Callable[[], object], seconds: float = SECONDS) -> float:
    """The best of many runs over FRAMES frames."""
    times, until = [], time.process_time() + seconds
    while len(times) < REPEATS or time.process_time() < until:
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
    return sum(frame_us(lambda model=model: model.decode(symbols), SECONDS / words) for model in models)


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
    return frame_us(lambda: scorer.score(frames))


def trained_model_rows(cores: dict[str, CompiledCore], clocks: dict[str, float]) -> Iterator[list[str]]:
    """A model as `train` makes it, which the Numba scorer cannot run: its words are not all alike."""
    takes = lipvox.read_takes(GRID / "commands-train.csv")
    labels = sorted({take.label for take in takes})[:TRAINED_WORDS]
    model = lipvox.train([take for take in takes if take.label in labels], lipvox.Options(pretrained=False))
    for use, listening in ("One take at a time", False), ("Listening", True):
        network = model.network(listening=listening)
        frames, golden = random_frames(0, network, FRAMES), GoldenCore(network)
        states = [arc.chains.states for arc in network.arcs]
        centres = np.average([centre_count(arc.chains.emissions) for arc in network.arcs], weights=states)
        boards = [core.check(network, [frames]) / clocks[name] for name, core in cores.items()]
        yield [use, f"{sum(states):,}", *cells([centres, frame_us(partial(golden.score, frames)), *boards])]


def wire_us(words: int) -> tuple[float, float]:
    """A frame's time on the wire: among others in full packets, and alone with its reply. Without USB."""
    network, frames = workload(words)
    packed, size = pack_frames(frames, network), frame_bytes(network)
    count = MAX_PAYLOAD // size
    full, alone = (len(Request(Kind.FRAMES, packed[: size * n]).pack(0)) for n in (count, 1))
    answer = len(seal(bytes(1 + reply_bytes(network))))
    return BYTE_US * full / count, BYTE_US * (alone + answer)


def cells(values: list[float]) -> list[str]:
    """To three significant figures, or whole."""
    return [f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}" for value in values]


def cpu_times(counts: list[int]) -> dict[str, list[float]]:
    times = {"hmmlearn": list(map(hmmlearn_us, counts)), "`--board cpu`": list(map(golden_us, counts))}
    for name, settings in TARGETS.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            times[name] = list(process.map(numba_us, counts, [settings] * len(counts)))
    return times


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    threadpool_limits(1)
    # Once it has freed a large block, glibc keeps smaller ones. hmmlearn otherwise waits for new pages.
    np.ones(2**21)
    counts = sorted({20, 200, *(sizes.words(STATES) for sizes in SIZES.values())})
    clocks = {name: built(name).clock_mhz for name in SIZES}
    cores = {name: CompiledCore(sizes) for name, sizes in SIZES.items()}
    times = cpu_times(counts)
    rows = [[name, *cells(row)] for name, row in times.items()]
    for name, sizes in SIZES.items():
        held = [count for count in counts if count <= sizes.words(STATES)]
        cycles = [cores[name].check(network, [frames]) for network, frames in map(workload, held)]
        times[TITLES[name]] = core = np.divide(cycles, clocks[name])
        streaming, alone = np.transpose(list(map(wire_us, held)))
        rows += [
            [f"**The {TITLES[name]}'s core at {clocks[name]:.5g} MHz**", *cells(core)],
            ["... through the UART, in a stream of frames", *cells(np.maximum(core, streaming))],
            ["... through the UART, one frame and its reply", *cells(core + alone)],
            ["... in clock cycles", *(f"{count:,}" for count in cycles)],
        ]
    header = ["Microseconds a frame", *(f"{count:,} words" for count in counts)]
    write_table("scoring-core", "speed", header, (row + [""] * (len(header) - len(row)) for row in rows))

    pairs = [
        ("`--board cpu`", "hmmlearn"),
        ("iCEBreaker", "hmmlearn"),
        *(("ULX3S", name) for name in TARGETS),
    ]
    at = counts.index(200)
    ratios = ([fast, slow, *cells([times[slow][at] / times[fast][at]])] for fast, slow in pairs)
    write_table("scoring-core", "ratios", ["At 200 words", "Against", "Times as fast"], ratios)
    header = ["Microseconds a frame", "States", "Centres a state", "`--board cpu`", *map(TITLES.get, cores)]
    write_table("scoring-core", "trained", header, trained_model_rows(cores, clocks))


if __name__ == "__main__":
    main()
