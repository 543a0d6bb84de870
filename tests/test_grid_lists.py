"""The script that builds GRID's lists gives those that the figures were measured on."""

import csv
from itertools import groupby

import numpy as np

import lipvox
from grid_lists import chosen, convert, words_in, write_lists
from lipvox.media.files import read_media, read_sound


def rows(path):
    return list(csv.reader(path.read_text().splitlines()))


def test_the_lists_follow_from_the_word_times(data, tmp_path):
    grid = data / "grid"
    split = lipvox.read_takes([grid / "sentences-train.csv", grid / "sentences-test.csv"])
    assert chosen(sorted(path.stem for path in grid.glob("s1/*.mp4"))) == [take.path.stem for take in split]
    training = [
        (path, [lipvox.TimedWord(label, float(start), float(end)) for _, label, start, end in words])
        for path, words in groupby(rows(grid / "words-train.csv")[1:], lambda row: row[0])
    ]
    write_lists(tmp_path, training, [("s1/lgam1a.mp4", words_in(grid / "original/lgam1a.align"))])
    for name in "commands-train", "commands-train-3", "commands-dev", "words-train", "sentences-train":
        assert rows(tmp_path / f"{name}.csv") == rows(grid / f"{name}.csv")
    for name, count in ("commands-test", 3), ("sentences-test", 2):
        assert rows(tmp_path / f"{name}.csv") == rows(grid / f"{name}.csv")[:count]


def test_a_published_clip_keeps_its_timing(data, tmp_path):
    convert(data / "grid/original/lgam1a.mpg", tmp_path / "new.mp4")
    clips = tmp_path / "new.mp4", data / "grid/s1/lgam1a.mp4"
    assert np.corrcoef([read_sound(clip, 0, 2.9) for clip in clips])[0, 1] > 0.95
    new, known = ([one for one in read_media(clip) if isinstance(one, lipvox.Picture)] for clip in clips)
    assert len(new) == len(known) == 75
    assert np.allclose(*([one.time for one in pictures] for pictures in (new, known)), atol=0.002)
    mouths = (np.array([one.grey[190:240, 140:220] for one in pictures], float) for pictures in (new, known))
    ours, theirs = (np.diff(mouth, axis=0).ravel() for mouth in mouths)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.8  # a picture early or late gives under 0.2
