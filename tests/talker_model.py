"""A model of the generated talker, trained once for all the tests of a process that import the fixture."""

from functools import cache

import pytest

import lipvox
from lipvox.talker.takes import write_takes

WORDS = ("left", "right", "up", "zoom in", "stop", "computer")


@cache
def _trained(folder):
    write_takes(folder / "words", WORDS, takes=5)
    lipvox.train(folder / "words", lipvox.Options(pretrained=False)).save(folder / "words.lipvox")
    return folder / "words.lipvox"


@pytest.fixture(scope="session")
def talker_model(tmp_path_factory):
    """The model's file."""
    return _trained(tmp_path_factory.getbasetemp() / "talker-model")
