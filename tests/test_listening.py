"""`listen` and `camera` around the recogniser. Its own accuracy is measured elsewhere."""

import json
import os
import signal
from datetime import datetime

import numpy as np
import pytest

import lipvox
from lipvox.apps.listen import recovery
from lipvox.apps.listen.listening import ListenSettings, follow
from lipvox.apps.listen.wake import WakeGate
from lipvox.apps.preview import scene as preview
from lipvox.decoder.results import Heard, TimedWord
from lipvox.media.chunks import SAMPLE_RATE
from lipvox.media.sources import Playback
from lipvox.media.writer import write_media
from lipvox.scorer.interface import BoardLost
from lipvox.talker.takes import say
from lipvox_hw.errors import LipvoxError
from live_rigs import PATIENCE, MockVisca, lipvox_process, run_lipvox, screen, sound_server, wait_for
from talker_model import talker_model as talker_model
from test_pty_link import Cable

SAID = ["left", "computer", "zoom in", "left", "stop"]


@pytest.fixture(scope="module")
def model(talker_model):
    return lipvox.Model.load(talker_model)


@pytest.fixture(scope="module")
def speech():
    return say(SAID, seed=77, pause=1.2, margin=1.0)


@pytest.fixture(scope="module")
def video(speech, tmp_path_factory):
    path = tmp_path_factory.mktemp("listening") / "speech.mkv"
    speech.write(path)
    return path


def labels(events):
    return [heard.label for heard in events]


def test_each_command_is_one_line_of_json(talker_model, model, video, speech):
    status, lines, messages = run_lipvox("listen", talker_model, "--input", video, "--json")
    assert (status, messages) == (0, "")
    for line, (word, start, end) in zip(map(json.loads, lines), speech.words, strict=True):
        assert (line["label"], model.labels[line["index"]], line["streams"]) == (
            word,
            word,
            ["audio", "video"],
        )
        assert (line["start"], line["end"]) == pytest.approx((start, end), abs=0.3)
        assert 0 <= line["confidence"] <= 1 and datetime.fromisoformat(line["time"]).tzinfo


def test_only_the_command_just_after_the_wake_word_counts(model, video):
    assert labels(lipvox.listen(model, video, ListenSettings(wake="computer"))) == ["zoom in"]
    assert labels(lipvox.listen(model, video, ListenSettings(wake="computer", wake_seconds=0.3))) == []


def test_a_file_gives_the_same_events_in_a_microphones_small_blocks(model, video, monkeypatch):
    monkeypatch.setattr("lipvox.media.sources.time.sleep", lambda _: None)
    whole, blocks = (
        list(lipvox.listen(model, Playback(video, paced=p, pictures=False))) for p in (False, True)
    )
    assert labels(whole) == SAID
    assert [heard.words for heard in blocks] == [heard.words for heard in whole]


def test_needing_lips_ignores_a_voice_while_the_mouth_is_still(model, video, speech, tmp_path):
    still = next(speech.pictures()).bgr()
    write_media(
        tmp_path / "radio.mkv", speech.samples, [(n / 25, still) for n in range(int(speech.seconds * 25))]
    )
    assert labels(lipvox.listen(model, video, ListenSettings(need_lips=True))) == SAID
    assert labels(lipvox.listen(model, tmp_path / "radio.mkv", ListenSettings(need_lips=True))) == []


def test_a_sentence_may_begin_with_the_wake_word():
    words = tuple(TimedWord(word, at, at + 1) for at, word in enumerate(["hey", "you", "go", "left"]))
    gate = WakeGate("hey you", 3, {"left": 0, "go": 1, "hey": 2, "you": 3})
    command = gate.admit(Heard("hey you go left", 2, 0, 4, 1, ("audio",), None, words))
    assert command == Heard("go left", 1, 2, 4, 1, ("audio",), None, words[2:])
    assert gate.admit(command) is None


def test_without_pictures_it_goes_on_by_sound_and_says_so_once(model, video, caplog):
    events = list(lipvox.listen(model, Playback(video, pictures=False)))
    assert labels(events) == SAID and {heard.streams for heard in events} == {("audio",)}
    assert caplog.messages == ["no pictures at 4 s; going on by sound alone"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"wake": "Computer"}, "did you mean 'computer'"),
        ({"need_lips": True}, "there are no pictures"),
        ({"need_lips": True, "rest_camera": True}, "the camera cannot rest"),
    ],
)
def test_settings_under_which_nothing_could_be_heard_are_refused(model, video, settings, message):
    with pytest.raises(LipvoxError, match=message):
        next(lipvox.listen(model, Playback(video, pictures=False), ListenSettings(**settings)))


def test_the_camera_rests_in_quiet_and_wakes_in_noise(model, tmp_path, caplog):
    picture = next(say("stop").pictures()).bgr()
    noise = np.random.default_rng(0).normal(size=13 * SAMPLE_RATE).astype(np.float32)
    noise *= np.repeat([1e-4, 0.05], [8 * SAMPLE_RATE, 5 * SAMPLE_RATE])
    write_media(tmp_path / "room.mkv", noise, [(time / 10, picture) for time in range(130)])
    moments = follow(model, tmp_path / "room.mkv", ListenSettings(rest_camera=True))
    filming = {int(moment.time): moment.picture is not None for moment in moments}
    assert [filming[second] for second in (1, 7, 12)] == [True, False, True]
    assert not caplog.messages


@pytest.fixture
def plug_in(tmp_path):
    """Plugs a new virtual board into the port `tmp_path / "port"`."""
    cables = []

    def plug_in():
        cables.append(Cable())
        cables[-1].start()
        (tmp_path / "port").unlink(missing_ok=True)
        (tmp_path / "port").symlink_to(cables[-1].path)
        return cables[-1]

    yield plug_in
    for cable in cables:
        cable.unplug()
        cable.join()
        os.close(cable.near)


def test_a_lost_board_is_reported_and_listening_resumes_on_the_same_clock(
    model, video, speech, plug_in, tmp_path, caplog
):
    source, cable, events = Playback(video), plug_in(), []
    source.live = True
    for moment in follow(model, source, ListenSettings(board=str(tmp_path / "port"))):
        events += moment.commands
        if events and cable.plugged:
            cable.unplug()
            cable.join()
            (tmp_path / "port").unlink()
        if moment.time > 5 and not (tmp_path / "port").exists():
            plug_in()
    assert (labels(events)[0], labels(events)[-2:]) == ("left", ["left", "stop"]) and len(events) == 3
    assert events[-1].end == events[-1].words[0].end == pytest.approx(speech.words[-1][2], abs=0.3)
    lost, back = (record.message for record in caplog.records if record.name == recovery.log.name)
    assert lost.endswith("; waiting for the board to return") and back == "the board is back"


def test_no_part_of_a_file_is_skipped_for_a_lost_board(model, video, plug_in, tmp_path):
    cable = plug_in()
    with pytest.raises(BoardLost):
        for _ in lipvox.listen(model, video, ListenSettings(board=str(tmp_path / "port"))):
            cable.unplug()
            cable.join()


def test_listening_through_portaudio_outlives_its_microphone_and_camera(talker_model, tmp_path):
    camera, aside = tmp_path / "camera.mp4", tmp_path / "aside.mp4"
    say("stop", face=False).write(camera)
    arguments = ["listen", talker_model, "--microphone", "pulse", "--camera", camera, "--json"]
    with sound_server() as server, lipvox_process(*arguments, **server.environment) as (process, heard, said):
        said.expect("no mouth in view")
        server.play(say("left", 77, margin=0.6).samples)
        first = json.loads(heard.expect())
        camera.rename(aside)
        said.expect("cannot open the camera")
        server.stop()
        said.expect("is lost; waiting for it to return")
        aside.rename(camera)
        said.expect("the camera is back")
        server.start()
        said.expect("the microphone is back")
        server.play(say("stop", 77, margin=1.0).samples)
        second = json.loads(heard.expect())
        process.terminate()
        assert process.wait(PATIENCE) == 130
        assert "Traceback" not in str(said.rest())
    assert [first["label"], second["label"]] == ["left", "stop"]
    by_clock = datetime.fromisoformat(second["time"]) - datetime.fromisoformat(first["time"])
    assert second["end"] - first["end"] == pytest.approx(by_clock.total_seconds(), abs=3)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_stops_a_moving_camera(talker_model, tmp_path, name):
    write_media(tmp_path / "a.wav", np.pad(say("left", 77).samples, (0, 60 * SAMPLE_RATE)))
    arguments = ["camera", talker_model, "--input", tmp_path / "a.wav", "--seconds", 60, "--move", "left=up"]
    with MockVisca() as mock, lipvox_process(*arguments, "--visca", mock.url) as (process, moves, _):
        assert moves.expect() == "up"
        assert wait_for(lambda: mock.commands[2:]) == ["81 01 06 01 06 06 03 01 ff"]
        process.send_signal(getattr(signal, name))
        assert process.wait(PATIENCE) == 130
    assert mock.commands[3:] == ["81 01 06 01 06 06 03 03 ff", "81 01 04 07 00 ff"]


def test_stopping_the_camera_needs_no_wake_word(talker_model, video):
    arguments = ["camera", talker_model, "--input", video, "--no-preview", "--wake", "computer"]
    assert run_lipvox(*arguments) == (0, ["zoom in", "stop"], "")


def test_the_window_shows_the_contour_the_meter_and_the_word(talker_model, video):
    def shows_everything():
        pixels = grab().astype(int)
        top, left = np.argwhere((pixels == preview.BACKGROUND).all(axis=2)).min(axis=0, initial=9999)
        picture, panel = pixels[:top, left:], pixels[top:, left:]
        contour = np.count_nonzero(picture[..., 1] - picture[..., 2] > 40)
        counts = [
            (panel == colour).all(axis=2).sum() for colour in (preview.LEVEL, preview.NOISE, preview.BRIGHT)
        ]
        return contour > 50 and min(counts) > 50

    arguments = ["listen", talker_model, "--input", video, "--preview"]
    with screen() as (display, grab), lipvox_process(*arguments, DISPLAY=display) as (_, heard, _):
        heard.expect("left")
        wait_for(shows_everything)


def test_a_missing_display_is_one_line(talker_model, video):
    status, _, message = run_lipvox(
        "listen", talker_model, "--input", video, "--preview", SDL_VIDEODRIVER="offscreen"
    )
    assert (status, message) == (
        1,
        "lipvox: cannot open a window; run this on a desktop, or use --no-preview",
    )
