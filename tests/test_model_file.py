"""The model file: what was stored always opens, and what is damaged never does."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import lipvox
from lipvox.talker.takes import say

#: Format 1: five takes of each word by the generated talker. It is never made again.
FIXTURE = Path(__file__).parent / "fixtures/format-1/default.lipvox"
WORDS = ("left", "stop", "zoom in")


def rewritten(path, change):
    with zipfile.ZipFile(FIXTURE) as old, zipfile.ZipFile(path, "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        description = json.loads(members["model.json"])
        change(description)
        for name, content in (members | {"model.json": json.dumps(description)}).items():
            new.writestr(name, content)
    return path


@pytest.mark.parametrize("streams", ["both", "audio", "video"])
def test_a_model_of_format_1_gives_the_same_words(tmp_path, streams):
    recogniser = lipvox.Recogniser(lipvox.Model.load(FIXTURE), streams=streams)
    results = []
    for word in *WORDS, "computer":
        say(word, 90).write(tmp_path / f"{word}.mp4")
        results.append(recogniser.recognise(tmp_path / f"{word}.mp4"))
    assert [(result.label, result.index) for result in results] == [
        *zip(WORDS, range(3), strict=True),
        (None, None),
    ]


def test_nothing_is_lost_between_loading_and_saving(tmp_path):
    lipvox.Model.load(FIXTURE).save(tmp_path / "again.lipvox")
    with zipfile.ZipFile(FIXTURE) as old, zipfile.ZipFile(tmp_path / "again.lipvox") as new:
        assert {name: old.read(name) for name in old.namelist()} == {
            name: new.read(name) for name in new.namelist()
        }


def test_damage_is_refused_or_harmless(tmp_path):
    whole, rng, path = FIXTURE.read_bytes(), np.random.default_rng(0), tmp_path / "damaged.lipvox"
    lipvox.Model.load(FIXTURE).save(tmp_path / "whole.lipvox")
    places = [*rng.integers(len(whole), size=60), *range(40), *range(len(whole) - 200, len(whole))]
    flipped = [
        whole[:place] + bytes([whole[place] ^ 1 << rng.integers(8)]) + whole[place + 1 :] for place in places
    ]
    refused = 0
    for content in [*flipped, *(whole[:place] for place in places[::5]), b"path,label\n"]:
        path.write_bytes(content)
        try:
            lipvox.Model.load(path).save(path)
        except lipvox.LipvoxError as fault:
            assert str(fault).startswith(f"{path}: ") and "\n" not in str(fault)
            refused += 1
        else:
            assert path.read_bytes() == (tmp_path / "whole.lipvox").read_bytes()
    assert refused > len(places) // 2


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(lipvox.LipvoxError, match="format 2, and this lipvox reads up to 1; upgrade"):
        lipvox.Model.load(
            rewritten(tmp_path / "new.lipvox", lambda description: description.update(version=2))
        )


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.update(part="Popen"),
        lambda model: model.update(words=[]),
        lambda model: model.update(states=None),
        lambda model: model["words"][0].update(states=[10**6]),
        lambda model: model["words"][0].update(label=7),
        lambda model: model["front_end"].update(audio=model["front_end"]["video"]),
        lambda model: model["front_end"]["senses"].update(sound="os:system"),
        lambda model: model["rejection"].update(thresholds=[3]),
    ],
)
def test_a_description_that_makes_no_working_model_is_refused(tmp_path, change):
    with pytest.raises(lipvox.LipvoxError, match=r"edited\.lipvox: "):
        lipvox.Model.load(
            rewritten(tmp_path / "edited.lipvox", lambda description: change(description["model"]))
        )
