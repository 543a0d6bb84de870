"""A model hears in use what it heard in training: frames depend on the stream, not on how it arrives."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import fft

import lipvox
from lipvox.apps.evaluate.noise import Noise
from lipvox.frontend.clips import Clip, LipExtractor
from lipvox.frontend.encoder import STREAMS, Encoded, Encoder
from lipvox.frontend.sliding import dct_matrix
from lipvox.media.chunks import SAMPLE_RATE, Sound
from lipvox.talker.takes import say
from lipvox.training.examples import Example
from lipvox.training.training_set import TrainingSet
from talker_model import talker_model as talker_model


@pytest.fixture(scope="module")
def front_end(talker_model):
    return lipvox.Model.load(talker_model).front_end


@pytest.fixture(scope="module")
def clip(front_end):
    extractor = LipExtractor(front_end.config, STREAMS, lipvox.open_board("cpu"))
    return Clip.of(say(["left", "zoom in"], 50, pause=0.5).chunks(), extractor, "")


def assert_same_frames(found, wanted):
    """A matrix product's last bit depends on its size, and so a symbol on a rounding edge may differ."""
    assert found.seen.tolist() == wanted.seen.tolist()
    np.testing.assert_allclose(found.snr, wanted.snr, atol=1e-3)
    for ours, theirs in (found.symbols, wanted.symbols), (found.weight, wanted.weight):
        steps = np.abs(ours.astype(int) - theirs)
        assert steps.max() <= 1 and np.count_nonzero(steps) <= 3


@settings(max_examples=40, deadline=None, derandomize=True)
@given(sizes=st.lists(st.integers(1, 3500), min_size=1, max_size=8), gap=st.sampled_from([0, 3, 12]))
def test_any_chunks_give_the_frames_of_the_whole_file(front_end, clip, sizes, gap):
    clip = replace(clip, lips=clip.lips[:15] + clip.lips[15 + gap :])
    encoder, runs, lips = Encoder(front_end, STREAMS), [], list(clip.lips)
    cuts = np.cumsum(np.resize([*sizes, 500], 1000))
    for first, samples in zip(
        [0, *cuts], np.split(clip.samples, cuts[cuts < len(clip.samples)]), strict=False
    ):
        encoder.add(Sound(first / SAMPLE_RATE, samples))
        while lips and lips[0].time <= (first + len(samples)) / SAMPLE_RATE:
            encoder.add(lips.pop(0))
        runs.append(encoder.drain())
    found = Encoded.joined([run for run in [*runs, encoder.drain(last=True)] if run])
    at_once = Encoder(front_end, STREAMS)
    for sensed in Sound(0, clip.samples), *clip.lips:
        at_once.add(sensed)
    assert_same_frames(found, at_once.drain(last=True))


def test_a_take_that_is_cut_close_does_not_open_as_noise(front_end, clip):
    close = Clip(
        clip.samples[5000:], [replace(sample, time=sample.time - 5 / 16) for sample in clip.lips[8:]]
    )
    assert close.encoded(front_end, STREAMS).weight[:50].tolist() == [12] * 50


@pytest.mark.parametrize("gap", [0, 12])
def test_training_sees_the_same_frames_also_around_a_gap_in_the_face(front_end, clip, gap):
    clip = replace(clip, lips=clip.lips[:15] + clip.lips[15 + gap :])
    dataset = TrainingSet([Example.of(None, clip, front_end.config)], [], 0, front_end.config, STREAMS, None)
    frames = clip.encoded(front_end, STREAMS)
    symbols = np.hstack(
        [coder(f) for coder, f in zip((front_end.audio, front_end.video), dataset.features, strict=True)]
    )
    assert_same_frames(frames._replace(symbols=symbols, seen=dataset.seen), frames)
    assert frames.seen.all() == (not gap)


@pytest.mark.parametrize(("missing", "all_seen"), [(3, True), (12, False)])
def test_only_a_short_gap_in_the_face_is_bridged(front_end, clip, missing, all_seen):
    frames = replace(clip, lips=clip.lips[:15] + clip.lips[15 + missing :]).encoded(front_end, STREAMS)
    assert frames.seen.all() == all_seen
    assert (frames.weight[~frames.seen] == 16).all()


def test_loudness_is_no_matter(front_end, clip):
    loud, quiet = (
        replace(clip, samples=clip.samples * gain).encoded(front_end, STREAMS) for gain in (1, 1 / 8)
    )
    assert np.mean(loud.symbols != quiet.symbols) < 0.002


def test_the_weight_of_the_sound_falls_with_the_noise_to_nothing_when_muted(front_end, clip):
    sounds = [clip.samples, *(Noise().added(clip.samples, snr) for snr in (0, -40)), 0 * clip.samples]
    clean, noisy, drowned, muted = (
        replace(clip, samples=s).encoded(front_end, STREAMS).weight[40:] for s in sounds
    )
    assert clean.mean() > 2 * noisy.mean() > 2 * drowned.mean()
    assert not muted.any()


def test_the_dct_is_scipys():
    np.testing.assert_allclose(dct_matrix(12), fft.dct(np.eye(12), norm="ortho", axis=0), atol=1e-6)
