"""Sizes a core, makes its test vectors with the golden model, and writes the folder."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from lipvox_hw.axis import write_axis_core
from lipvox_hw.contract.image import (
    frame_bytes,
    pack_frames,
    pack_image,
    pack_replies,
    reply_bytes,
    rows_needed,
)
from lipvox_hw.contract.layouts import ARC_FILLER
from lipvox_hw.contract.network import Arc, Centres, Chains, Frames, Move, Network
from lipvox_hw.contract.numbers import BYTE_MAX, DEAD, FULL_WEIGHT, SYMBOL_MAX, SYMBOLS, TRANSITION_MAX
from lipvox_hw.contract.sizes import CoreSizes, wide_core
from lipvox_hw.errors import LipvoxError
from lipvox_sim.golden import GoldenCore

_USUAL_DEPTH = 512  # a block RAM's, at its widest, in most FPGAs


class NamedNetwork(NamedTuple):
    network: Network
    words: Sequence[str]  #: of each arc
    final_nodes: Sequence[int]


class _Vectors(NamedTuple):
    name: str
    graph: NamedNetwork
    image: bytes
    frames: bytes
    replies: bytes


def export_core(
    folder: Path, lanes: int, rows: int | None = None, graphs: Mapping[str, NamedNetwork] | None = None
) -> list[Path]:
    """Write a core of `rows` in all, or else just enough for the `graphs`, and return the files' paths.

    Without graphs, a made-up one tests the core.
    """
    needed = max((rows_needed(it.network, wide_core(lanes)) for it in (graphs or {}).values()), default=0)
    sizes = wide_core(lanes, (needed or lanes * _USUAL_DEPTH) if rows is None else rows)
    if needed > sizes.rows:
        raise LipvoxError(f"on {lanes} lanes the model needs {needed} rows, not {rows}: raise or omit --rows")
    vectors = [
        _vectors(name, graph, sizes) for name, graph in (graphs or {"example": _example(sizes)}).items()
    ]

    templates = Environment(
        loader=PackageLoader("lipvox_sim", "kit"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    facts = {"sizes": sizes, "vectors": vectors, "patience": 4 * sizes.depth + 1000, "dead": DEAD}
    facts |= {
        "filler_arc": ARC_FILLER,
        "frame_bytes": frame_bytes,
        "reply_bytes": reply_bytes,
        "c_text": _c_text,
    }
    texts = {
        name: templates.get_template(f"{name}.jinja").render(facts)
        for name in ("Makefile", "lipvox_core_tb.v", "lipvox_model.h")
    }
    for it in vectors:
        for kind in "image", "frames", "replies":
            texts[f"{it.name}_{kind}.hex"] = getattr(it, kind).hex("\n") + "\n"

    makefile = folder / "Makefile"
    if makefile.exists() and not makefile.read_bytes().startswith(b"# lipvox's scoring core."):
        raise LipvoxError(
            f"{makefile} is not lipvox's and would be replaced: name another folder with --output"
        )
    folder.mkdir(parents=True, exist_ok=True)
    write_axis_core(sizes, folder / "lipvox_core.v")
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
    return [folder / name for name in ("lipvox_core.v", *texts)]


def _vectors(name: str, graph: NamedNetwork, sizes: CoreSizes) -> _Vectors:
    network = graph.network
    image, frames = pack_image(network, sizes), _frames_of_a_word(network)
    replies = pack_replies(GoldenCore(network).score(frames))
    return _Vectors(name, graph, image, pack_frames(frames, network), replies)


def _frames_of_a_word(network: Network) -> Frames:
    """A frame or two near each state of the longest word from the start, so that live paths reach its end."""
    rng = np.random.default_rng(0)
    chains = max((arc.chains for arc in network.arcs if arc.source == 0), key=lambda it: it.states)
    states = np.arange(chains.states).repeat(rng.integers(1, 3, chains.states))
    states, emissions = np.pad(states, 2, "edge"), chains.emissions
    if isinstance(emissions, Centres):
        symbols = (emissions.symbols[states, 0] + rng.integers(-1, 2, (len(states), SYMBOLS))).clip(
            0, SYMBOL_MAX
        )
    else:
        symbols = np.column_stack(
            [table[states].argmin(axis=1) for table in (emissions.audio, emissions.video)]
        )
    weight, filler = (
        rng.integers(most + 1, size=len(states), dtype=np.uint8) for most in (FULL_WEIGHT, BYTE_MAX)
    )
    return Frames(symbols.astype(np.uint8), weight, filler, restart=True)


def _example(sizes: CoreSizes) -> NamedNetwork:
    """Random words of two centres a state: two for each lane, or one if the lanes are that short."""
    rng = np.random.default_rng(0)

    def up_to(most: int, *shape: int) -> np.ndarray:
        return rng.integers(most + 1, size=shape, dtype=np.uint8)

    states = min(sizes.depth // 2, 4)
    emissions = (
        Centres(up_to(SYMBOL_MAX, states, 2, SYMBOLS), up_to(BYTE_MAX, states, 2, 2))
        for _ in range(sizes.lanes * min(sizes.depth // 8, 2) or sizes.lanes)
    )
    arcs = tuple(Arc(Chains(it, up_to(TRANSITION_MAX, states, 3, len(Move))), 0, 0) for it in emissions)
    return NamedNetwork(Network(arcs, nodes=1), [f"word {number}" for number in range(len(arcs))], [0])


def _c_text(text: str) -> str:
    """For a string literal. Octal escapes end after three digits, and leave no trigraph or comment."""
    return re.sub(rb"[^\w ]", lambda found: b"\\%03o" % ord(found[0]), text.encode()).decode()
