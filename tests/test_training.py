"""Teaching words: thin and awkward takes, and repeatability."""

import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import lipvox
from lipvox.media.chunks import SAMPLE_RATE
from lipvox.media.files import read_sound
from lipvox.media.writer import write_media
from lipvox.talker.takes import say, write_takes
from talker_model import WORDS
from talker_model import talker_model as talker_model
from teaching_rig import OTHER_WORDS, file_of, heard, in_memory, spoken
from teaching_rig import model as model


def test_the_same_takes_give_the_same_bytes_wherever_they_lie(talker_model, tmp_path):
    for number, path in enumerate(sorted(talker_model.parent.glob("words/*/*"))):
        copy = tmp_path / "elsewhere" / path.parent.name / f"{99 - number}.mp4"
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    takes = lipvox.read_takes(tmp_path / "elsewhere")[::-1]
    assert (
        file_of(lipvox.train(takes, lipvox.Options(pretrained=False)), tmp_path) == talker_model.read_bytes()
    )


def test_useless_takes_are_named_and_left_out(tmp_path, caplog):
    folder = spoken(tmp_path / "words", ["left", "stop"])
    clean = file_of(lipvox.train(folder), tmp_path)
    (folder / "left/empty.wav").touch()
    write_media(folder / "left/brief.wav", say("left").samples[6000:6640], ())
    write_media(folder / "stop/silent.wav", np.zeros(SAMPLE_RATE, np.float32), ())
    assert file_of(lipvox.train(folder), tmp_path) == clean
    assert all(name in caplog.text for name in ("empty.wav", "brief.wav", "silent.wav"))


def test_without_a_usable_take_it_says_what_to_record(tmp_path):
    (tmp_path / "left").mkdir()
    write_media(tmp_path / "left/silent.wav", np.zeros(SAMPLE_RATE, np.float32), ())
    with pytest.raises(lipvox.LipvoxError, match="record 'left' again"):
        lipvox.train(tmp_path)


def test_more_states_than_frames_is_explained(tmp_path):
    write_takes(tmp_path, ["up"], 1, suffix=".wav")
    with pytest.raises(lipvox.LipvoxError, match="shorter than its states"):
        lipvox.train(tmp_path, lipvox.Options(states=100))


@pytest.mark.parametrize(
    ("words", "takes"), [(["computer"], 4), (["computer"], 1), (["left", "zoom in", "stop"], 1)]
)
def test_thin_data_trains_and_still_rejects(tmp_path, words, takes):
    model = lipvox.train(spoken(tmp_path, words, takes))
    assert heard(model, words) == words
    assert heard(model, OTHER_WORDS) == [None] * len(OTHER_WORDS)
    assert (model.accuracy is None) == (takes == 1)


def test_identical_takes_do_not_make_it_reject_a_new_one(tmp_path):
    for path in list(spoken(tmp_path, ["left", "stop", "zoom in"], 1).glob("*/*")):
        for number in range(4):
            shutil.copy(path, path.with_stem(f"copy {number}"))
    assert heard(lipvox.train(tmp_path), ["left", "stop", "zoom in"]) == ["left", "stop", "zoom in"]


@pytest.mark.parametrize("others", [[], ["right", "home", "computer", "two"]])
def test_the_same_takes_under_two_names_are_named(tmp_path, caplog, others):
    shutil.copytree(spoken(tmp_path, ["left", *others]) / "left", tmp_path / "links")
    lipvox.train(tmp_path)
    assert [m.partition(" are too alike")[0] for m in caplog.messages] == ["'left' and 'links'"]


def test_a_lagging_picture_is_measured_and_corrected(tmp_path):
    def write(path, take):
        path.parent.mkdir(exist_ok=True)
        pictures = [picture.bgr() for picture in take.pictures()]
        late = [pictures[0]] * 3 + pictures[:-3]
        write_media(path, take.samples, ((number / 25, bgr) for number, bgr in enumerate(late)))

    for word in WORDS[:4]:
        for seed in range(3):
            write(tmp_path / word / f"{seed}.mp4", say(word, seed))
    model = lipvox.train(tmp_path)
    assert model.front_end.config.lag == pytest.approx(0.12, abs=0.045)
    write(tmp_path / "new.mp4", say("zoom in", 60))
    assert lipvox.Recogniser(model).recognise(tmp_path / "new.mp4").label == "zoom in"


def test_takes_of_what_is_no_command_are_ignored_in_use(tmp_path):
    options = lipvox.Options(not_commands=spoken(tmp_path / "others", ["start"]))
    model = lipvox.train(spoken(tmp_path / "words", ["stop", "left", "up"]), options)
    assert model.labels == ("left", "stop", "up")
    assert heard(model, ["stop", "start"], sensitivity=lipvox.Sensitivity(1)) == ["stop", None]


def test_a_recording_of_the_room_helps_in_that_room(tmp_path):
    time = np.arange(4 * SAMPLE_RATE) / SAMPLE_RATE
    whine = sum(np.sin(2 * np.pi * hz * time) for hz in (480, 1150, 1900, 2600)) / 10
    write_media(tmp_path / "room.wav", whine.astype(np.float32), ())
    taught, tested = spoken(tmp_path / "taught", WORDS), spoken(tmp_path / "tested", WORDS, seed=1)
    without, with_room = (
        lipvox.evaluate(
            lipvox.train(taught, lipvox.Options(noise=room)), tested, noise=tmp_path / "room.wav", snrs=[-3]
        )
        for room in (None, tmp_path / "room.wav")
    )
    assert with_room[0].hit_rate >= 0.9 > without[0].hit_rate


def test_a_command_with_a_pause_inside_is_learnt_whole(tmp_path):
    for word, seed in product(["left", "stop", "up"], range(3)):
        (tmp_path / word).mkdir(exist_ok=True)
        say([word, "computer"], seed, pause=0.5).write(tmp_path / word / f"{seed}.wav")
    recogniser = lipvox.Recogniser(lipvox.train(tmp_path))
    for word in "left", "stop", "up":
        take = say([word, "computer"], 9, pause=0.5)
        result = recogniser.recognise_samples(take.samples)
        assert result.best.label == word
        assert (result.best.start, result.best.end) == pytest.approx((0.3, take.words[-1].end), abs=0.15)


@pytest.mark.parametrize(("said", "reason"), [("stop", "sounds like 'stop'"), ("zoom in", "'backward'")])
def test_a_misfiled_take_is_named_and_left_out(data, tmp_path, said, reason):
    speaker = data / "arabic/speaker03"
    takes = [
        take for take in lipvox.read_takes(speaker / "train.csv") if take.label < "f" or take.label == "stop"
    ]
    wrong = replace(lipvox.read_takes(speaker)[0], path=max(speaker.glob(f"{said}/*")))
    model = lipvox.train([*takes, wrong])
    assert list(model.report.left_out) == [wrong] and reason in model.report.left_out[wrong]
    assert file_of(model, tmp_path) == file_of(lipvox.train(takes), tmp_path)


def test_a_steady_tone_is_no_word():
    tone = 0.3 * np.sin(2 * np.pi * 440 * np.arange(SAMPLE_RATE) / SAMPLE_RATE)
    for samples in tone, np.pad(tone, 8000):
        with pytest.raises(lipvox.LipvoxError, match="record 'beep' again"):
            lipvox.train([lipvox.Take.from_samples(samples, "beep") for _ in range(3)])


def test_a_mouth_without_a_face_or_sound_is_called_that(caplog):
    take = say("stop")
    mouths = [replace(picture, grey=picture.grey[130:175, 125:195].copy()) for picture in take.pictures()]
    with pytest.raises(lipvox.LipvoxError, match="no take can be used"):
        lipvox.train([lipvox.Take.from_samples(0 * take.samples, "stop", mouths)])
    assert "has no sound, and shows no whole face" in caplog.text


def test_a_take_is_made_in_the_documented_order(tmp_path):
    take = say(["left", "stop"], 3, pause=0.8)
    take.write(tmp_path / "both.wav")
    takes = [lipvox.Take(tmp_path / "both.wav", (w[0],), w.start - 0.2, w.end + 0.2) for w in take.words]
    assert lipvox.evaluate(lipvox.train(in_memory(["left", "stop"], 3)), takes)[0].accuracy == 1


@pytest.mark.parametrize("pause", [0, 0.5])
def test_a_file_with_its_word_said_five_times_is_cut_into_takes(data, pause):
    speaker, words = data / "arabic/speaker03", ("left", "zoom in", "cancel", "no")
    takes = []
    for word in words:
        said = [
            np.pad(read_sound(path), (0, int(pause * SAMPLE_RATE)))
            for path in sorted(speaker.glob(f"{word}/*"))
        ]
        takes.append(lipvox.Take.from_samples(np.concatenate(said[:5]), word))
    model = lipvox.train(takes)
    assert [word.takes for word in model.words] == [5] * len(words)
    tested = [take for take in lipvox.read_takes(speaker / "test.csv") if take.label in words]
    assert lipvox.evaluate(model, tested)[0].hit_rate >= 0.9
