"""Networks, frames and replies as the bytes that the core takes and gives. See docs/scoring-core.md."""

from typing import NamedTuple

import numpy as np

from lipvox_hw.contract.layouts import (
    ARC_FILLER,
    CENTRE_BYTES,
    FIRST_WAYS,
    FRAME_TRAILER,
    IMAGE_HEADER,
    PARAMETERS,
    REPLY_HEADER,
    REPLY_NODE,
    ROW_BYTES,
    TABLE_PLACE,
    WAYS,
    RowKind,
    byte_count,
    join_fields,
    pack_fields,
    unpack_fields,
)
from lipvox_hw.contract.network import Arc, Bytes, Centres, Chains, Frames, Network, Replies, Tables
from lipvox_hw.contract.numbers import (
    BOARD_BAND,
    DEAD,
    FILLER,
    NO_ARC,
    SYMBOL_BITS,
    SYMBOL_MAX,
    TRANSITION_BITS,
)
from lipvox_hw.contract.sizes import CoreSizes
from lipvox_hw.errors import LipvoxError


class _Batch(NamedTuple):
    """Words with one target, one to a lane, that end together just before row `end`."""

    arcs: list[int]
    end: int


def rows_needed(network: Network, sizes: CoreSizes) -> int:
    """The rows that the image takes in all lanes, padding included. A core has `sizes.rows`."""
    return _plan(network, sizes)[-1] * sizes.lanes


def fits(network: Network, sizes: CoreSizes) -> bool:
    return _obstacle(network, sizes) is None


def pack_image(network: Network, sizes: CoreSizes) -> bytes:
    """The message that loads `network` into a core."""
    if obstacle := _obstacle(network, sizes):
        raise LipvoxError(f"{obstacle}, or use `--board cpu`")
    batches, filler_rows, depth = _plan(network, sizes)
    rows = np.zeros((depth, sizes.lanes, ROW_BYTES), np.uint8)
    for arcs, end in batches:
        for lane, number in enumerate(arcs):
            word = _word_rows(network.arcs[number], number)
            rows[end - len(word) : end, lane] = word
    for row, node in zip(filler_rows, sorted(network.fillers), strict=True):
        loop = join_fields(FIRST_WAYS, arc=ARC_FILLER, source=node, target=node)
        rows[row, 0, CENTRE_BYTES:] = pack_fields(PARAMETERS, kind=RowKind.FILLER, first=1, last=1, ways=loop)
    header = pack_fields(
        IMAGE_HEADER,
        final_row=depth - 1,
        final_node=network.nodes - 1,
        tables=_tables(network) is not None,
        band=network.band,
    )
    return header.tobytes() + rows.tobytes()


def frame_bytes(network: Network) -> int:
    symbols = 2 * byte_count(TABLE_PLACE) if _tables(network) else CENTRE_BYTES
    return symbols + byte_count(FRAME_TRAILER)


def reply_bytes(network: Network) -> int:
    return byte_count(REPLY_HEADER) + network.nodes * byte_count(REPLY_NODE)


def pack_frames(frames: Frames, network: Network) -> bytes:
    """One record of `frame_bytes` for each frame. A restart travels in the first, so it needs a frame."""
    network.check(frames)
    if tables := _tables(network):
        row, byte = np.divmod(frames.symbols + np.array([0, tables.audio.shape[1]]), CENTRE_BYTES)
        symbols = np.hstack(list(pack_fields(TABLE_PLACE, byte=byte.T, row=row.T)))
    else:
        symbols = _paired(frames.symbols)
    restart = (np.arange(len(frames)) == 0) & frames.restart
    trailer = pack_fields(FRAME_TRAILER, filler=frames.filler, weight=frames.weight, restart=restart)
    return np.hstack([symbols, trailer]).tobytes()


def pack_replies(replies: Replies) -> bytes:
    """As a core gives them."""
    fields = {name: getattr(replies, name) for name in REPLY_NODE}
    for name in "arc", "second_arc":
        fields[name] = np.select(
            [fields[name] == FILLER, fields[name] == NO_ARC], [ARC_FILLER, 0], fields[name]
        )
    header = pack_fields(REPLY_HEADER, offset=replies.offset, least=replies.least)
    return np.hstack([header, pack_fields(REPLY_NODE, **fields).reshape(len(replies), -1)]).tobytes()


def unpack_replies(packed: bytes, network: Network) -> Replies:
    """From any number of records of `reply_bytes`."""
    records = np.frombuffer(packed, np.uint8).reshape(-1, reply_bytes(network))
    header, nodes = np.hsplit(records, [byte_count(REPLY_HEADER)])
    fields = unpack_fields(REPLY_HEADER, header)
    fields |= unpack_fields(REPLY_NODE, nodes.reshape(len(records), network.nodes, byte_count(REPLY_NODE)))
    for arcs, scores in (fields["arc"], fields["score"]), (fields["second_arc"], fields["second_score"]):
        arcs[arcs == ARC_FILLER] = FILLER
        arcs[scores == DEAD] = NO_ARC
    return Replies(**{name: values.astype(np.int32) for name, values in fields.items()})


def _obstacle(network: Network, sizes: CoreSizes) -> str | None:
    limits = [
        ("a band of {}", network.band, BOARD_BAND, "train with a narrower band"),
        ("{} grammar nodes", network.nodes, sizes.nodes, "simplify the grammar"),
        ("{} words", len(network.arcs), ARC_FILLER, "train fewer words"),
        ("{} rows", rows_needed(network, sizes), sizes.rows, f"train with `--fit {sizes.name}`"),
    ]
    for what, needed, limit, remedy in limits:
        if needed > limit:
            return f"the model needs {what.format(needed)} and the {sizes.name} holds {limit}: {remedy}"
    return None


def _tables(network: Network) -> Tables | None:
    emissions = network.arcs[0].chains.emissions
    return emissions if isinstance(emissions, Tables) else None


def _rows_a_state(emissions: Centres | Tables) -> int:
    if isinstance(emissions, Centres):
        return emissions.symbols.shape[1]
    return -(-(emissions.audio.shape[1] + emissions.video.shape[1]) // CENTRE_BYTES)


def _plan(network: Network, sizes: CoreSizes) -> tuple[list[_Batch], list[int], int]:
    """The batches, the fillers' rows, and the depth that they fill."""
    lengths = [arc.chains.states * _rows_a_state(arc.chains.emissions) for arc in network.arcs]
    # A single lane takes the arcs in order, which lets it break ties without comparing their numbers.
    groups = [list(range(len(lengths)))]
    if sizes.lanes > 1:
        longest_first = sorted(groups[0], key=lambda number: -lengths[number])
        groups = [
            [n for n in longest_first if network.arcs[n].target == node] for node in range(network.nodes)
        ]
    batches, end = [], 0
    for group in groups:
        for start in range(0, len(group), sizes.lanes):
            end += max(lengths[group[start]], sizes.exit_rows)
            batches.append(_Batch(group[start : start + sizes.lanes], end))
    fillers = [end - 1 + sizes.filler_rows + count * sizes.exit_rows for count in range(len(network.fillers))]
    return batches, fillers, fillers[-1] + 1 if fillers else end


def _word_rows(arc: Arc, number: int) -> Bytes:
    """[rows, ROW_BYTES]"""
    emissions, states = arc.chains.emissions, arc.chains.states
    shape = states, _rows_a_state(emissions)
    if isinstance(emissions, Centres):
        centres, biases = _paired(emissions.symbols), emissions.biases
    else:
        centres, biases = (
            np.zeros((states, shape[1] * CENTRE_BYTES), np.uint8),
            np.zeros((*shape, 2), np.uint8),
        )
        entries = np.hstack([emissions.audio, emissions.video])
        centres[:, : entries.shape[1]] = entries
    costs = _way_costs(arc.chains)
    ways = join_fields(dict.fromkeys(costs, TRANSITION_BITS), **costs)
    stay = next(iter(costs.values()))[0]
    ways[0] = join_fields(
        FIRST_WAYS, stay=stay, entry=arc.entry, arc=number, source=arc.source, target=arc.target
    )
    state, closing = np.arange(states)[:, None], np.arange(shape[1]) == shape[1] - 1
    parameters = pack_fields(
        PARAMETERS,
        audio_bias=biases[..., 0],
        video_bias=biases[..., 1],
        kind=np.where(closing, RowKind.STATE, RowKind.MORE),
        first=closing & (state == 0),
        last=closing & (state == states - 1),
        ways=closing * ways[:, None],
    )
    return np.dstack([centres.reshape(*shape, CENTRE_BYTES), parameters]).reshape(-1, ROW_BYTES)


def _way_costs(chains: Chains) -> dict[str, Bytes]:
    margin = BOARD_BAND - chains.band
    costs = np.zeros((chains.states, 2 * BOARD_BAND + 1, chains.transitions.shape[2]), np.uint8)
    costs[:, margin : costs.shape[1] - margin] = chains.transitions
    return {
        f"transition {move.name} into lead {lead}": costs[:, BOARD_BAND + lead, move] for lead, move in WAYS
    }


def _paired(symbols: Bytes) -> Bytes:
    if symbols.max(initial=0) > SYMBOL_MAX:
        raise ValueError(f"a symbol has {SYMBOL_BITS} bits and cannot hold {symbols.max()}")
    return (symbols[..., 0::2] | symbols[..., 1::2] << SYMBOL_BITS).astype(np.uint8)
