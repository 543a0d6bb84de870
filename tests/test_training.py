"""Teaching words: thin and awkward takes, repeatability, rejection, and changing a model afterwards."""

import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import lipvox
from lipvox.apps.evaluate.noise import Noise
from lipvox.media.chunks import SAMPLE_RATE
from lipvox.media.files import read_sound
from lipvox.media.writer import write_media
from lipvox.talker.takes import say, write_takes
from talker_model import WORDS
from talker_model import talker_model as talker_model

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


def test_taught_words_are_accepted_and_others_are_not(model):
    assert heard(model, WORDS) == list(WORDS)
    assert heard(model, OTHER_WORDS) == [None] * len(OTHER_WORDS)
    assert model.accuracy == 1


def test_sensitivity_is_set_overall_and_by_word(model):
    assert None not in heard(model, OTHER_WORDS, sensitivity=lipvox.Sensitivity(1))
    picky = lipvox.Sensitivity.parse(["0,5", "left=0"])
    assert heard(model, ["left", "right"], sensitivity=picky) == [None, "right"]
    with pytest.raises(lipvox.LipvoxError, match="'lfet', which the model does not know"):
        heard(model, [], sensitivity=lipvox.Sensitivity.parse(["lfet=1"]))


def knocks():
    decay = np.exp(-np.arange(4000) / 300) * np.sin(np.arange(4000) * 0.08)
    return np.tile(np.pad(decay, 1000), 3)


def chords():
    time = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    return sum(np.sin(2 * np.pi * hz * k * time) / k for hz in (220, 277, 330) for k in range(1, 6)) * np.exp(
        -3 * time
    )


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(0),
        np.zeros(100),
        np.zeros(32_000),
        np.full(16_000, 0.5),
        Noise().stretch(20_000, 0),
        knocks(),
        chords(),
    ],
    ids=["empty", "6 ms", "zeros", "offset", "hiss", "knocks", "music"],
)
def test_no_word_comes_from_what_is_no_speech(model, samples):
    with np.errstate(all="raise", under="ignore"):
        assert lipvox.Recogniser(model).recognise_samples(0.1 * samples).label is None


@pytest.mark.parametrize("room_tone", [0, 3e-4])
def test_padding_changes_nothing(model, room_tone):
    padded = np.pad(say("stop", 78).samples, (5 * SAMPLE_RATE, 12 * SAMPLE_RATE))
    result = lipvox.Recogniser(model).recognise_samples(padded + room_tone * Noise().stretch(len(padded), 0))
    assert (result.label, result.streams) == ("stop", ("audio",))
    assert result.best.end == pytest.approx(5 + say("stop", 78).words[0].end, abs=0.15)


def test_a_muted_microphone_leaves_the_lips(model, tmp_path):
    take = say("computer", 78)
    replace(take, samples=0 * take.samples).write(tmp_path / "muted.mp4")
    result = lipvox.Recogniser(model).recognise(tmp_path / "muted.mp4")
    assert (result.label, result.streams) == ("computer", ("video",))


def test_lips_that_say_something_else_do_not_cost_a_clear_word(model, tmp_path):
    replace(say("computer", 78), gestures=say("move", 78, margin=1.0).gestures).write(tmp_path / "dubbed.mp4")
    both, sound = (
        lipvox.Recogniser(model, streams=s).recognise(tmp_path / "dubbed.mp4") for s in ("both", "audio")
    )
    assert both.label == "computer" and both.best.confidence >= sound.best.confidence - 0.01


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


def states_of(model, label):
    (word,) = (word for word in model.words if word.label == label)
    chains = model.states.picked(word.states).chains()
    return [chains.emissions.symbols.tolist(), chains.emissions.biases.tolist(), chains.transitions.tolist()]


def test_adding_and_removing_leave_the_rest_as_it_was(model, tmp_path):
    write_takes(tmp_path / "more", ["home", "up"], 3, seed=2)
    grown = lipvox.add(model, tmp_path / "more")
    assert grown.labels == (*model.labels, "home")
    assert heard(grown, grown.labels) == list(grown.labels)
    np.testing.assert_array_equal(grown.front_end.audio.matrix, model.front_end.audio.matrix)
    np.testing.assert_array_equal(grown.front_end.video.offset, model.front_end.video.offset)
    assert [word for word in WORDS if states_of(grown, word) != states_of(model, word)] == ["up"]
    shrunk = lipvox.remove(grown, ["left"])
    assert heard(shrunk, ["left", "home"]) == [None, "home"]
    assert states_of(shrunk, "stop") == states_of(model, "stop")


def test_adding_a_known_word_under_another_name_is_named(model, tmp_path, caplog):
    write_takes(tmp_path, ["stop"], 3, seed=2)
    (tmp_path / "stop").rename(tmp_path / "halt")
    lipvox.add(model, tmp_path)
    assert "'halt' and 'stop' are too alike" in caplog.text


def test_impossible_changes_are_refused(model, tmp_path):
    with pytest.raises(lipvox.LipvoxError, match="no take of 'home' shows a face"):
        lipvox.add(model, spoken(tmp_path, ["home"]))
    with pytest.raises(lipvox.LipvoxError, match="does not know 'home'"):
        lipvox.remove(model, ["home"])
    with pytest.raises(lipvox.LipvoxError, match="without a word"):
        lipvox.remove(model, model.labels)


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


@pytest.mark.parametrize("loose", [False, True])
def test_what_was_ignored_can_be_added_as_a_command(tmp_path, loose):
    others = spoken(tmp_path / "others", ["home", "two"], 2)
    if loose:
        for path in list(others.glob("home/*")):
            path.rename(others / path.name)
        (others / "home").rmdir()
    model = lipvox.train(spoken(tmp_path / "words", ["stop", "left"]), lipvox.Options(not_commands=others))
    assert heard(model, ["home", "two"], sensitivity=1) == [None, None]
    grown = lipvox.add(model, spoken(tmp_path / "more", ["home"], seed=1))
    assert heard(grown, ["home", "two"], sensitivity=1) == ["home", None]
    assert [heard(grown, ["home"], seed) for seed in range(70, 75)] == [["home"]] * 5
    assert "is no longer ignored, since it is like the new word 'home'" in " ".join(grown.report.warnings)
    with pytest.raises(lipvox.LipvoxError, match="'two', which the recordings teach"):
        lipvox.train(others, lipvox.Options(not_commands=others))


def test_the_api_takes_what_a_caller_would_pass(model):
    recogniser, samples = lipvox.Recogniser(model, sensitivity=0.7), say("left", 77).samples
    assert recogniser.recognise_samples(samples[:, None]).label == "left"
    assert lipvox.read_takes((lipvox.Take("a.wav", "sto\u0301j"),))[0].words == ("stój",)
    assert "left" not in lipvox.remove(model, "left").labels
    for wrong in np.stack([samples, samples]), samples * np.nan:
        with pytest.raises(lipvox.LipvoxError, match="not one channel of finite numbers"):
            recogniser.recognise_samples(wrong)


def in_memory(words, takes, **options):
    return [
        lipvox.Take.from_samples(say(w, seed, **options).samples, w) for w in words for seed in range(takes)
    ]


@pytest.mark.parametrize("preset", ["default", "kubanek"])
def test_more_takes_of_a_known_word_are_added_to_what_was_learnt(preset, tmp_path):
    file_of(lipvox.train(in_memory(WORDS[:4], 5), lipvox.Options(preset=preset)), tmp_path)
    model, more = lipvox.Model.load(tmp_path / "saved.lipvox"), in_memory(["zoom in"], 2, voice="high")

    def hits(model, voice):
        recogniser = lipvox.Recogniser(model)
        results = (
            recogniser.recognise_samples(say("zoom in", seed, voice=voice).samples) for seed in range(20, 30)
        )
        return sum(result.label == "zoom in" for result in results)

    grown = lipvox.add(model, more)
    assert hits(grown, "low") >= hits(model, "low") - 1 >= 7
    assert [word.takes for word in grown.words] == [5, 5, 5, 7] and len(grown.states) == len(model.states)
    if preset == "default":
        assert hits(grown, "high") >= 9
        assert lipvox.add(model, more, replace_known=True).words[3].takes == 2


def test_a_word_keeps_its_index_for_the_models_life(tmp_path):
    model = lipvox.train(in_memory(["left", "stop", "up"], 3))
    file_of(lipvox.remove(model, ["left", "up"]), tmp_path)
    model = lipvox.add(lipvox.Model.load(tmp_path / "saved.lipvox"), in_memory(["home"], 3))
    model = lipvox.add(model, in_memory(["left"], 3))
    assert model.indices == {"left": 0, "stop": 1, "home": 3}
    recogniser = lipvox.Recogniser(model)
    assert [recogniser.recognise_samples(say(word, 9).samples).index for word in model.labels] == [0, 1, 3]


@pytest.mark.parametrize("seed", range(3))
def test_a_tie_is_rejected(seed):
    takes = in_memory(["left", "home", "computer"], 4)
    twins = [replace(take, words=("links",)) for take in takes[:4]]
    model = lipvox.train(takes + twins, lipvox.Options(seed=seed))
    assert model.report.alike == [("left", "links")]
    for take in range(10, 15):
        result = lipvox.Recogniser(model).recognise_samples(say("left", take).samples)
        assert (result.reason, result.commands) == (lipvox.Reason.TIE, ())
    assert heard(model, ["home"]) == ["home"]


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


def test_a_file_gives_all_its_commands_in_order(model):
    words = ["left", "zoom in", "home", "left", "stop"]
    result = lipvox.Recogniser(model).recognise_samples(say(words, 70, pause=0.7).samples)
    assert [command.label for command in result.commands] == ["left", "zoom in", "left", "stop"]
    assert result.best in result.commands


def test_the_search_of_a_long_file_grows_with_its_length(model, monkeypatch):
    recogniser, take, scored = lipvox.Recogniser(model), say("left", 70).samples, []
    best_path = recogniser.best_path
    monkeypatch.setattr(
        recogniser, "best_path", lambda part: scored.append(len(part.weight)) or best_path(part)
    )
    samples = np.tile(take, 80)
    assert [command.label for command in recogniser.recognise_samples(samples).commands] == ["left"] * 80
    assert sum(scored) < 15 * len(samples) / 160


def test_ignored_sounds_hide_no_command_in_a_file(tmp_path):
    options = lipvox.Options(not_commands=spoken(tmp_path / "others", ["home"]))
    model = lipvox.train(spoken(tmp_path / "words", ["left", "stop"]), options)
    said = ["home", "left", "home", "stop", "left", "home"]
    result = lipvox.Recogniser(model).recognise_samples(say(said, 70, pause=0.7).samples)
    assert [command.label for command in result.commands] == ["left", "stop", "left"]
    assert result.best in result.commands


def test_a_replaced_word_keeps_its_threshold():
    model = lipvox.train(in_memory(["left", "stop"], 3))
    wary = replace(model, words=tuple(replace(word, threshold=1.5) for word in model.words))
    grown = lipvox.add(wary, in_memory(["left", "home"], 3), replace_known=True)
    assert {word.label: word.threshold for word in grown.words} == {"left": 1.5, "stop": 1.5, "home": 0}


def test_a_rejection_names_what_is_wrong_with_the_sound(model):
    recogniser = lipvox.Recogniser(model)
    assert recogniser.recognise_samples(say("left").samples[6000:6640]).reason == "too short"
    assert recogniser.recognise_samples(np.clip(30 * say("home").samples, -1, 1)).reason == "clipped"
    assert recogniser.recognise_samples(say("home").samples).reason == "poor fit"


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
