"""Training and recognising when the picture holds more than the speaker's face, or less."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import lipvox
from altered_pictures import picture, still
from lipvox.talker.takes import say

WORDS = "left", "zoom in", "stop"


def spoken(word, seed, voice="low"):
    return say(word, seed, voice=voice, margin=0.2, size=(200, 150), fps=15)


def taught(alter):
    takes = []
    for word in WORDS:
        for seed in range(3):
            take = spoken(word, seed)
            takes.append(
                lipvox.Take.from_samples(take.samples, word, alter(list(take.pictures()), len(takes)))
            )
    return lipvox.train(takes)


def with_bystander(pictures, seed, moving=True):
    """Another face, on either side, says something else."""
    talk = list(
        say(["computer", "up", "right"], seed, voice="high", margin=0, size=(200, 150), fps=15).pictures()
    )
    others = talk[seed % 7 :] if moving else still(talk)
    return [
        picture(own.time, np.hstack([other.bgr(), own.bgr()][:: 1 if seed % 2 else -1]))
        for own, other in zip(pictures, others, strict=False)
    ]


def by_lips(model, alter):
    takes = [
        lipvox.Take.from_samples(take.samples, word, alter(list(take.pictures()), seed))
        for seed, word in enumerate(WORDS)
        for take in [spoken(word, 50 + seed)]
    ]
    return lipvox.evaluate(model, takes, streams="video")[0]


@pytest.fixture(scope="module")
def model():
    return taught(with_bystander)


def test_training_learns_the_face_that_speaks(model):
    assert by_lips(model, lambda pictures, _: pictures).hit_rate == 1


def test_a_still_face_beside_the_speaker_is_passed_over(model):
    assert by_lips(model, lambda pictures, seed: with_bystander(pictures, seed, moving=False)).hit_rate == 1


def test_training_says_when_two_faces_speak_alike(caplog):
    taught(lambda pictures, _: [picture(one.time, np.hstack([one.bgr()] * 2)) for one in pictures[::2]])
    assert "it is unclear which face speaks" in caplog.text


def cropped(pictures, _):
    return [picture(one.time, one.bgr()[80:118, 72:128]) for one in pictures]


def test_video_of_a_mouth_alone_is_learnt_without_an_option():
    model = taught(cropped)
    assert model.front_end.config.finder == "close-up" and by_lips(model, cropped).accuracy == 1


def test_video_of_something_else_is_not_taken_for_a_mouth():
    def curtain(pictures, seed):
        folds = cv2.resize(np.random.default_rng(seed).integers(0, 256, (4, 30, 3), np.uint8), (400, 40))
        return [
            replace(picture(0, folds[:, n : n + 60].copy()), time=one.time) for n, one in enumerate(pictures)
        ]

    assert taught(curtain).streams == ("audio",)
