"""The model file: what was stored always opens, and what is damaged never does."""

import json
import re
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import lipvox
from lipvox.talker.takes import say, write_takes

#: Written by release 0.1.0 from the generated talker, each beside the results that it gave. Never made again.
FORMAT_1 = Path(__file__).parent / "fixtures/format-1"
NAMES = sorted(path.stem for path in FORMAT_1.glob("*.lipvox"))
FIXTURE = FORMAT_1 / "default.lipvox"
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


def contents(path):
    """Every array and every number or text of a model file, wherever its format puts them."""
    with zipfile.ZipFile(path) as archive:
        arrays = sorted(archive.read(name) for name in archive.namelist() if name.endswith(".npy"))
        document = re.sub(r'"(part|array)": "[^"]*"', "", archive.read("model.json").decode())
    return arrays, Counter(re.findall(r'"[^"]*"(?!:)(?=[,\]}])|-?\d[\d.]*', document.partition('"model"')[2]))


@pytest.mark.parametrize("name", NAMES)
def test_format_1_opens_whole_and_gives_what_it_gave(tmp_path, name):
    lipvox.Model.load(FORMAT_1 / f"{name}.lipvox").save(tmp_path / "new.lipvox")
    (old_arrays, old_values), (arrays, values) = map(
        contents, (FORMAT_1 / f"{name}.lipvox", tmp_path / "new.lipvox")
    )
    assert arrays == old_arrays and not old_values - values
    model = lipvox.Model.load(tmp_path / "new.lipvox")
    for wanted in json.loads((FORMAT_1 / f"{name}.json").read_text()):
        say(wanted["said"], 90, voice=wanted["voice"], margin=0.6).write(tmp_path / "take.mkv")
        result = lipvox.Recogniser(model).recognise(tmp_path / "take.mkv")
        speaker = result.best.speaker if result.accepted else None
        assert (result.label, result.index, speaker) == (wanted["label"], wanted["index"], wanted["speaker"])
        assert (result.best and result.best.confidence) == pytest.approx(wanted["confidence"], abs=0.02)
        assert [heard.label for heard in lipvox.listen(model, tmp_path / "take.mkv")] == wanted["listened"]


def test_a_known_word_of_format_1_can_only_be_replaced(tmp_path):
    write_takes(tmp_path, ["stop"], 3, voice="high")
    with pytest.raises(lipvox.LipvoxError, match=r"no takes can be added to 'stop'.*--replace"):
        lipvox.add(lipvox.Model.load(FIXTURE), tmp_path)
    model = lipvox.add(lipvox.Model.load(FIXTURE), tmp_path, replace_known=True)
    assert lipvox.Recogniser(model).recognise_samples(say("stop", 9, voice="high").samples).index == 1


def test_a_saved_model_keeps_its_own_settings(tmp_path):
    model = lipvox.Model.load(FIXTURE)
    changed = replace(model, decoder=replace(model.decoder, word_cost=7), rule=replace(model.rule, scale=9.0))
    changed.save(tmp_path / "changed.lipvox")
    loaded = lipvox.Model.load(tmp_path / "changed.lipvox")
    assert (loaded.decoder, loaded.rule) == (changed.decoder, changed.rule)


def test_the_manual_names_every_key_of_the_file(tmp_path):
    lipvox.Model.load(FORMAT_1 / "grammar.lipvox").save(tmp_path / "new.lipvox")
    with zipfile.ZipFile(tmp_path / "new.lipvox") as archive:
        keys = set(re.findall(r'"(\w+)":', archive.read("model.json").decode()))
    page = (Path(__file__).parents[1] / "docs/model-format.md").read_text(encoding="utf-8")
    assert not keys - set(re.findall(r'[`"](\w+)[`"]', page))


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
    with pytest.raises(lipvox.LipvoxError, match="format 3, and this lipvox reads up to 2; upgrade"):
        lipvox.Model.load(
            rewritten(tmp_path / "new.lipvox", lambda description: description.update(version=3))
        )


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model["background"].update(part="Popen"),
        lambda model: model.update(words=[]),
        lambda model: model.update(states=None),
        lambda model: model["words"][0].update(states=[10**6]),
        lambda model: model["words"][0].update(label=7),
        lambda model: model["front_end"].update(audio=model["front_end"]["video"]),
        lambda model: model["front_end"]["senses"].update(sound="os:system"),
        lambda model: model["front_end"]["senses"].update(sound="x" * 5000),
        lambda model: model["rejection"].update(thresholds=[3]),
        lambda model: model["states"].update(frames=model["states"]["leaving"]),
    ],
)
def test_a_description_that_makes_no_working_model_is_refused(tmp_path, change):
    with pytest.raises(lipvox.LipvoxError, match=r"edited\.lipvox: .{1,500}$"):
        lipvox.Model.load(
            rewritten(tmp_path / "edited.lipvox", lambda description: change(description["model"]))
        )
