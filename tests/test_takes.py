import csv
import io
import random
import unicodedata

import pytest

from lipvox.data.folders import read_folder
from lipvox.data.reading import read_takes
from lipvox_hw.errors import LipvoxError

WORDS = ["stój", "يمين", "停止", "zoom in", "yes, please", '6" nail', "a;b", "007", "<b>x", "می\u200cروم"]


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return path


def listed(folder, text):
    touch(folder / "a.wav")
    (folder / "list.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_takes(folder / "list.csv")


def test_a_folder_gives_its_takes_and_nothing_else(tmp_path, caplog):
    takes = ["go left/2.WAV", "go left/a.mp4", "sto\u0301j/1.flac", "stój/2.flac", "يمين/1.MOV", "停止/1.ogg"]
    litter = [
        ".DS_Store",
        "train.csv",
        "room.wav",
        "go left/._2.WAV",
        "go left/notes.txt",
        "go left/Thumbs.db",
    ]
    for name in [*reversed(takes), *litter, ".git/x.wav", "__MACOSX/1.wav", "photos/1.jpg"]:
        touch(tmp_path / name)
    found = read_takes(tmp_path)
    assert [take.path for take in found] == [tmp_path / name for name in takes]
    assert [take.label for take in found] == ["go left", "go left", "stój", "stój", "يمين", "停止"]
    assert "photos: holds no sound or video files" in caplog.text
    assert "room.wav: not in the folder of any word" in caplog.text
    caplog.clear()
    assert read_folder(tmp_path, loose_files=False) == found and "room.wav" not in caplog.text


@pytest.mark.parametrize(
    ("layout", "named"),
    [
        ({"left/01": "left", "left/day2/01": "left", "up/2026-03-01/01": "up"}, None),
        ({"speaker1/left/01": "left", "speaker2/day 1/up/01": "up", "up/Speaker_3/01": "up"}, None),
        ({"day1/01": "day1", "day1/day2/01": "day1"}, None),
        ({"left_01": "left", "left (2)": "left", "zoom in 3": "zoom in", "up": "up"}, None),
        ({"01": "words", "words-2": "words"}, None),
        ({"left/01": "left", "left 2": "left", "room": None}, "room.wav: not in the folder"),
        ({"left/01": "left", "left/bad/01": None, "anna/up/01": None}, "up and 1 more: it is not plain"),
    ],
)
def test_other_layouts_are_read_where_plain_and_otherwise_named(tmp_path, caplog, layout, named):
    words = {touch(tmp_path / "words" / f"{name}.wav"): word for name, word in layout.items()}
    takes = read_takes(tmp_path / "words")
    assert {take.path: take.label for take in takes} == {path: word for path, word in words.items() if word}
    assert named in caplog.text if named else not caplog.text


@pytest.mark.parametrize(
    "layout",
    [
        "anna/left/1 bob/left/1",
        "IMG_0412 VID_0413",
        "memo1 memo2",
        "0_anna_1 0_bob_1",
        "up_anna up_bob",
        "1 2",
    ],
)
def test_a_layout_that_could_be_misread_is_refused(tmp_path, layout):
    for name in layout.split():
        touch(tmp_path / f"{name}.wav")
    with pytest.raises(LipvoxError, match=r"name each person's folder|give each word a sub-folder"):
        read_takes(tmp_path)


def test_several_folders_and_lists_are_each_read_once(tmp_path):
    touch(tmp_path / "all/speaker1/left/1.wav")
    listed(tmp_path, "path,label,start\na.wav,go,-0.0\n")
    takes = read_takes([tmp_path / "all", str(tmp_path / "list.csv"), tmp_path / "all"])
    assert [(t.label, t.speaker, t.start) for t in takes] == [("left", "speaker1", None), ("go", None, 0)]


def test_takes_without_word_folders_are_explained(tmp_path):
    touch(tmp_path / "left.wav")
    with pytest.raises(LipvoxError, match="give each word a sub-folder"):
        read_takes(tmp_path)
    with pytest.raises(LipvoxError, match="is one recording"):
        read_takes(tmp_path / "left.wav")


def saved_somehow(rows, rng):
    """The rows as one of many people and programs would save them."""
    separator = rng.choice(",;\t")
    decimal, slash, accents = rng.choice(".,"), rng.choice("/\\"), rng.choice(["NFC", "NFD"])
    columns = ["path", "label", "start", "end", "speaker", "notes"]
    rng.shuffle(columns)
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"]))
    writer.writerows(rng.choice([[], [["My takes, by path"], []], [[f"sep={separator}"]]]))
    writer.writerow([rng.choice([str.upper, str.title, " {} ".format])(name) for name in columns])
    for path, label, start, end, speaker in rows:
        times = ["" if time is None else str(time).replace(".", decimal) for time in (start, end)]
        cells = {
            "path": path.replace("/", slash),
            "label": rng.choice(["{}", " {} ", "\u200f{}"]).format(label),
        }
        cells |= {
            "start": times[0],
            "end": times[1],
            "speaker": speaker or "",
            "notes": rng.choice(["", "a\nb"]),
        }
        writer.writerow([cells[name] for name in columns] + [""] * rng.randrange(2))
        writer.writerows(rng.choice([[], [], [[]], [[""] * 6]]))
    return rng.choice(["", "\ufeff"]) + unicodedata.normalize(accents, text.getvalue())


@pytest.mark.parametrize("seed", range(5))
def test_a_list_gives_the_same_takes_however_it_was_saved(tmp_path, seed):
    rng = random.Random(seed)
    paths = ["stój/1.wav", "my takes/a, b.wav", "يمين.mp4"]
    for path in paths:
        touch(tmp_path / path)
    for _ in range(60):
        starts = [rng.choice([None, 0.0, rng.randrange(5000) / 1000]) for _ in range(4)]
        rows = [
            (
                rng.choice(paths),
                rng.choice(WORDS),
                start,
                rng.choice([None, 6.125]),
                rng.choice([None, "Zoë"]),
            )
            for start in starts
        ]
        takes = listed(tmp_path, saved_somehow(rows, rng))
        assert [
            (t.path.relative_to(tmp_path).as_posix(), t.label, t.start, t.end, t.speaker) for t in takes
        ] == rows


def test_a_transcript_is_a_sentence_and_a_label_is_one_word(tmp_path):
    sentence, word = listed(tmp_path, "title\npath,label,transcript\na.wav,,go  left\n\na.wav,go left,\n")
    assert (sentence.words, sentence.is_sentence) == (("go", "left"), True)
    assert (word.words, word.is_sentence) == (("go left",), False)
    assert word.name == f"{tmp_path / 'list.csv'}, row 5 (a.wav)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        ("a.wav,go\n", "no header row; a list needs the columns path, and label or transcript"),
        ("path,label\n\n", "no takes under the header"),
        ("path,label,Label\n", "row 1: two columns are called label"),
        ("path,label,start_ms\n", "rename the column 'start_ms' to start"),
        ("path,label\na.wav,go\nb.wav,go\n", "row 3: there is no file 'b.wav'"),
        ("path,label\nrtsp://camera.invalid/a.wav,go\n", "row 2: .* is not a local file"),
        ("path,label\npipe:0,go\n", "row 2: there is no file"),
        ("path,label\n,go\n", "row 2: no path"),
        ("path,label\na.wav\n", "row 2: no label or transcript"),
        ('path,label\na.wav,"go\na.wav,stop\n', "row 2: a quotation mark is never closed"),
        ("path,label,start,end\na.wav,go,0,5,1,5\n", "row 2: more cells than the header"),
        ("path,label,start\na.wav,go,nan\n", "row 2: start is 'nan'; write seconds"),
        ("path,label,start\na.wav,go,-1\n", "row 2: start is '-1'"),
        ("path,label,start,end\na.wav,go,2,1\n", "row 2: end 1 is not after start 2"),
        ("path,label,start,end\na.wav,go,750,1170\n", "row 2: 420 seconds is over the limit of 120"),
        ("path,label\na.wav,\x1b[2Jgo\n", r"row 2: '\\x1b\[2Jgo' holds a character that is not text"),
        ("path,label\na.wav,stój\n".encode("cp1250"), "line 2: not UTF-8 text; save the file as UTF-8"),
    ],
)
def test_a_faulty_list_names_the_row_and_the_cause(tmp_path, text, message):
    with pytest.raises(LipvoxError, match=message):
        listed(tmp_path, text)
