"""What the tests of training, editing and recognising share."""

import pytest

import lipvox
from lipvox.talker.takes import say, write_takes

OTHER_WORDS = ("down", "home", "one", "two", "three", "four", "move")


def spoken(folder, words, takes=3, **options):
    write_takes(folder, words, takes, suffix=".wav", **options)
    return folder


def heard(model, words, seed=77, **options):
    with lipvox.Recogniser(model, **options) as recogniser:
        return [recogniser.recognise_samples(say(word, seed).samples).label for word in words]


def file_of(model, tmp_path):
    model.save(tmp_path / "saved.lipvox")
    return (tmp_path / "saved.lipvox").read_bytes()


@pytest.fixture(scope="module")
def model(talker_model):
    return lipvox.Model.load(talker_model)


def in_memory(words, takes, **options):
    return [
        lipvox.Take.from_samples(say(w, seed, **options).samples, w) for w in words for seed in range(takes)
    ]
