"""Properties of the bytes that a core is sent, read back as docs/scoring-core.md describes them."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipvox_hw.contract import layouts
from lipvox_hw.contract.image import fits, frame_bytes, pack_frames, pack_image, rows_needed
from lipvox_hw.contract.layouts import RowKind, byte_count, pack_fields, unpack_fields
from lipvox_hw.contract.network import Centres
from lipvox_hw.contract.numbers import ENTRY_MAX
from lipvox_hw.contract.sizes import ICEBREAKER, SIZES, CoreSizes
from lipvox_hw.errors import LipvoxError
from random_networks import random_frames, random_network

seeded = settings(derandomize=True, deadline=None, database=None)
networks = st.builds(
    random_network,
    st.integers(0, 2**32),
    words=st.integers(1, 30),
    states=st.just((1, 8)),
    centres=st.just((1, 3)),
    codebooks=st.none() | st.tuples(st.integers(1, 256), st.integers(1, 256)),
    nodes=st.integers(1, layouts.MAX_NODES),
    band=st.integers(0, 1),
)
cores = st.builds(CoreSizes, st.just("any"), st.integers(1, 24), st.just(6000), st.sampled_from((1, 6)))


def fields_of(layout, number):
    return unpack_fields(layout, np.array([number], "<u8").view(np.uint8))


def read_image(network, sizes):
    header, body = np.split(np.frombuffer(pack_image(network, sizes), np.uint8), [4])
    rows = body.reshape(-1, sizes.lanes, 32)
    return (
        unpack_fields(layouts.IMAGE_HEADER, header),
        rows[..., :24],
        unpack_fields(layouts.PARAMETERS, rows[..., 24:]),
    )


@seeded
@given(networks, cores)
def test_every_word_can_be_read_back(network, sizes):
    header, centres, rows = read_image(network, sizes)
    assert (header["final_row"] + 1) * sizes.lanes == rows["kind"].size == rows_needed(network, sizes)
    assert (header["final_node"] + 1, header["band"]) == (network.nodes, network.band)
    seen = []
    for lane, kinds in enumerate(rows["kind"].T):
        used = np.flatnonzero(np.isin(kinds, (RowKind.MORE, RowKind.STATE)))
        for word in np.split(used, np.flatnonzero(rows["last"][used, lane]) + 1)[:-1]:
            states = word[kinds[word] == RowKind.STATE]
            assert rows["first"][states, lane].tolist() == [1] + [0] * (len(states) - 1)
            first = fields_of(layouts.FIRST_WAYS, rows["ways"][states[0], lane])
            arc = network.arcs[first["arc"]]
            seen.append(first["arc"])
            assert (first["source"], first["target"], first["entry"]) == (arc.source, arc.target, arc.entry)
            assert len(states) == arc.chains.states
            stored, emissions = centres[word, lane].reshape(len(states), -1), arc.chains.emissions
            if isinstance(emissions, Centres):
                assert np.dstack([stored & 15, stored >> 4]).tobytes() == emissions.symbols.tobytes()
                biases = np.column_stack([rows["audio_bias"][word, lane], rows["video_bias"][word, lane]])
                np.testing.assert_array_equal(biases, emissions.biases.reshape(-1, 2))
            else:
                entries = np.hstack([emissions.audio, emissions.video])
                np.testing.assert_array_equal(stored[:, : entries.shape[1]], entries)
            for place, (lead, move) in enumerate(layouts.WAYS):
                if abs(lead) <= network.band:
                    ways = rows["ways"][states[1:], lane] >> 4 * place & 15
                    np.testing.assert_array_equal(ways, arc.chains.transitions[1:, network.band + lead, move])
    assert sorted(seen) == list(range(len(network.arcs)))


@seeded
@given(networks, cores)
def test_words_end_as_the_ranking_needs(network, sizes):
    _, _, rows = read_image(network, sizes)
    ends = np.flatnonzero(rows["last"].any(axis=1))
    assert rows["last"][ends, 0].all()
    assert (np.diff(ends) >= sizes.exit_rows).all()
    for end in ends:
        lanes = np.flatnonzero(rows["last"][end])
        firsts = [rows["ways"][np.flatnonzero(rows["first"][: end + 1, lane])[-1], lane] for lane in lanes]
        assert len({int(fields_of(layouts.FIRST_WAYS, ways)["target"]) for ways in firsts}) == 1
    loops, states = (
        np.flatnonzero((rows["kind"] == kind).any(axis=1)) for kind in (RowKind.FILLER, RowKind.STATE)
    )
    assert len(loops) == len(network.fillers)
    assert (loops >= states[-1] + sizes.filler_rows).all()


@seeded
@given(networks, st.integers(1, 5), st.booleans())
def test_frames_have_one_size_and_restart_once(network, count, restart):
    frames = random_frames(count, network, count, restart=restart)
    records = np.frombuffer(pack_frames(frames, network), np.uint8).reshape(count, frame_bytes(network))
    trailers = unpack_fields(layouts.FRAME_TRAILER, records[:, -2:])
    assert trailers["restart"].tolist() == [restart] + [0] * (count - 1)
    np.testing.assert_array_equal([trailers["weight"], trailers["filler"]], [frames.weight, frames.filler])


@seeded
@given(st.sampled_from((layouts.PARAMETERS, layouts.REPLY_NODE, layouts.IMAGE_HEADER)), st.data())
def test_fields_survive_packing(layout, data):
    fields = {name: data.draw(st.integers(0, 2**bits - 1)) for name, bits in layout.items()}
    packed = pack_fields(layout, **fields)
    assert len(packed) == byte_count(layout)
    assert unpack_fields(layout, packed) == fields


@pytest.mark.parametrize(("name", "least"), [("icebreaker", 200), ("ulx3s", 1000)])
def test_the_stated_capacity_is_exact(name, least):
    sizes = SIZES[name]
    network = random_network(
        0, words=sizes.words(10) + 1, states=(10, 10), centres=(1, 1), nodes=1, fillers=[]
    )
    assert sizes.words(10) >= least
    assert fits(replace(network, arcs=network.arcs[1:]), sizes)
    with pytest.raises(LipvoxError, match=rf"needs \d+ rows and the {name} holds {sizes.rows}: train with"):
        pack_image(network, sizes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"band": 2}, "a band of 2 and the icebreaker holds 1"),
        ({"nodes": 33}, "33 grammar nodes and the icebreaker holds 32"),
        ({"words": 2048, "states": (1, 1), "centres": (1, 1)}, "2048 words and the icebreaker holds 2047"),
    ],
)
def test_a_model_past_a_limit_is_refused(options, message):
    with pytest.raises(LipvoxError, match=message):
        pack_image(random_network(0, **options), ICEBREAKER)


def test_a_number_too_wide_for_its_field_is_refused():
    network = random_network(0, words=1)
    with pytest.raises(ValueError, match="entry has 12 bits and cannot hold 4096"):
        pack_image(replace(network, arcs=(replace(network.arcs[0], entry=ENTRY_MAX + 1),)), ICEBREAKER)
