import os
import signal
import subprocess
import sys
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest

from lipvox.apps.record import recording
from lipvox.apps.record.filing import Saved
from lipvox.apps.record.recording import Prompt, record
from lipvox.data.reading import read_takes
from lipvox.media.chunks import SAMPLE_RATE, Picture
from lipvox.media.files import read_media, read_sound
from lipvox.media.sources import Playback
from lipvox.media.writer import write_media
from lipvox.talker.takes import say
from lipvox.vision.mesh_tracker import MeshTracker
from lipvox_hw.errors import LipvoxError
from live_rigs import PATIENCE, lipvox_process, run_lipvox, sound_server


def recorded(folder, words, path, takes=1, live=False):
    """The takes saved and the complaints made."""
    source = Playback(path)
    source.live = live
    events = list(record(folder, words, source, takes))
    complaints = [event.complaint for event in events if isinstance(event, Prompt) and event.complaint]
    return [event for event in events if isinstance(event, Saved)], complaints


def sound_file(folder, *parts):
    write_media(folder / "input.wav", np.concatenate(parts).astype(np.float32))
    return folder / "input.wav"


@pytest.mark.parametrize(("gain", "noise"), [(1, 0), (0.05, 0), (1, 0.005)])
def test_each_take_holds_its_whole_word_and_no_other(tmp_path, gain, noise):
    spoken = say(["stop", "stop", "zoom in", "zoom in"], pause=0.8)
    samples = spoken.samples * gain + np.random.default_rng(0).normal(0, noise, len(spoken.samples))
    saved, complaints = recorded(tmp_path / "words", ["stój", "zoom in"], sound_file(tmp_path, samples), 2)
    assert not complaints
    for take, (_, start, end) in zip(saved, spoken.words, strict=True):
        assert start - 0.45 < take.start < start - 0.05 and end + 0.05 < take.end < end + 0.45
        assert np.allclose(
            read_sound(take.path)[:4000], samples[round(take.start * SAMPLE_RATE) :][:4000], atol=1e-4
        )
    assert [take.label for take in read_takes(tmp_path / "words")] == ["stój", "stój", "zoom in", "zoom in"]


def test_bad_takes_are_asked_for_again(tmp_path):
    word, quiet = say("left", margin=0.5).samples, np.zeros(SAMPLE_RATE)
    click = np.concatenate([quiet, [0.9, -0.9], quiet])
    chatter = say(["one", "two", "three"] * 8, margin=0.5).samples[: 8 * SAMPLE_RATE]
    path = sound_file(
        tmp_path,
        *[quiet] * 6,
        *[quiet + 1e-3] * 6,
        word * 40,
        click,
        word * 0.008,
        quiet,
        chatter,
        quiet,
        word,
    )
    (take,), complaints = recorded(tmp_path / "words", ["left"], path, live=True)
    for complaint, cause in zip(
        dict.fromkeys(complaints),
        ["only zeros", "nothing was heard", "clipped", "faint", "went on"],
        strict=True,
    ):
        assert cause in complaint
    assert take.start > (len(read_sound(path)) - len(word)) / SAMPLE_RATE


def test_a_take_without_a_face_is_asked_for_again_and_pictures_keep_their_times(tmp_path):
    faceless, good = say("left", face=False, margin=0.5), say("left", margin=0.5)
    pictures = [
        (p.time + at, p.bgr())
        for take, at in ((faceless, 0), (good, faceless.seconds))
        for p in take.pictures()
    ]
    write_media(tmp_path / "input.mkv", np.concatenate([faceless.samples, good.samples]), pictures)
    (take,), (complaint,) = recorded(tmp_path / "words", ["left"], tmp_path / "input.mkv", live=True)
    assert "no mouth was seen" in complaint
    times = [chunk.time + take.start for chunk in read_media(take.path) if isinstance(chunk, Picture)]
    assert times == pytest.approx([time for time, _ in pictures if take.start <= time < take.end], abs=0.002)


def test_a_take_whose_pictures_have_a_gap_is_asked_for_again(tmp_path):
    spoken = say("computer", margin=0.5)
    pictures = [(p.time, p.bgr()) for p in spoken.pictures() if not 0.55 < p.time < 1.05]
    write_media(tmp_path / "input.mkv", spoken.samples, pictures)
    saved, (complaint,) = recorded(tmp_path / "words", ["computer"], tmp_path / "input.mkv", live=True)
    assert not saved and "too few pictures" in complaint


def test_a_slow_host_looks_at_fewer_pictures_and_saves_them_all(tmp_path, monkeypatch):
    looks, find = [], MeshTracker.find
    monkeypatch.setattr(MeshTracker, "find", lambda *given: looks.append(given) or find(*given))
    monkeypatch.setattr(recording, "time", SimpleNamespace(perf_counter=lambda: 0.06 * len(looks)))
    spoken = say("left", margin=0.5)
    spoken.write(tmp_path / "input.mkv")
    (take,), complaints = recorded(tmp_path / "words", ["left"], tmp_path / "input.mkv", live=True)
    assert not complaints and 0.06 * len(looks) < spoken.seconds / 2
    assert np.diff([chunk.time for chunk in read_media(take.path) if isinstance(chunk, Picture)]).max() < 0.05


def test_recording_resumes_and_overwrites_nothing(tmp_path, caplog):
    earlier = tmp_path / "words" / "sto\u0301j" / "02.wav"
    earlier.parent.mkdir(parents=True)
    earlier.write_bytes(b"earlier")
    path = sound_file(tmp_path, say(["stop", "stop"], pause=0.8).samples)
    with pytest.raises(LipvoxError, match=r"holds 2 takes \(at .*\), not 4, or the 3 that are missing"):
        recorded(tmp_path / "words", ["stój"], path, 4)
    assert [take.path.name for take in recorded(tmp_path / "words", ["stój"], path, 3)[0]] == [
        "01.wav",
        "03.wav",
    ]
    assert recorded(tmp_path / "words", ["stój"], path, 3) == ([], []) and "already" in caplog.text
    assert earlier.read_bytes() == b"earlier" and len(list(earlier.parent.iterdir())) == 3


@pytest.mark.parametrize("suffix", [".wav", ".mkv"])
def test_a_file_that_is_given_again_resumes_at_the_right_place(tmp_path, suffix):
    def files(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*")}

    words, path = ["left", "stop"], tmp_path / f"input{suffix}"
    say(["left"] * 3 + ["stop"] * 3, pause=0.8).write(path)
    recorded(tmp_path / "whole", words, path, 3)
    events = record(tmp_path / "parts", words, Playback(path), 3)
    first, *_ = islice((event for event in events if isinstance(event, Saved)), 4)
    events.close()
    first.path.unlink()
    assert run_lipvox("record", tmp_path / "parts", *words, "--takes", 3, "--input", path)[0] == 0
    assert files(tmp_path / "parts") == files(tmp_path / "whole") and len(files(tmp_path / "whole")) == 6
    first.path.unlink()
    with pytest.raises(LipvoxError, match="is already saved under"):
        recorded(tmp_path / "parts", words[::-1], path, 3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("left,left,left,left,zoom in,zoom in,zoom in,stop,stop", "'left' sounds as if it were said 4 times"),
        ("left,left,left,broken,zoom in,zoom in,stop,stop,stop", "holds 10 takes .*, not 9"),
        ("left,left,left,broken,zoom in,stop,stop,stop", "a pause seems to cut a take of 'zoom in' in two"),
        ("left,left,left,broken,zoom in,zoom in,stop,stop", "'zoom in'"),
    ],
)
def test_nothing_is_saved_from_a_file_that_disagrees_with_the_count(tmp_path, said, cause, seed):
    spoken = say(said.replace("broken", "zoom in").split(","), seed, pause=0.8)
    middles = [(start + end) / 2 for _, start, end in spoken.words[3:4] if "broken" in said]
    pauses = np.repeat([round(middle * SAMPLE_RATE) for middle in middles], SAMPLE_RATE).astype(int)
    path = sound_file(tmp_path, np.insert(spoken.samples, pauses, 0))
    with pytest.raises(LipvoxError, match=cause):
        recorded(tmp_path / "words", ["left", "zoom in", "stop"], path, 3)
    assert not list((tmp_path / "words").iterdir())


@pytest.mark.parametrize(
    ("listed", "words"),
    [
        ("arabic", ["zoom in", "zoom out", "zero"]),
        ("arabic", ["enable", "disable", "move"]),
        ("fsdd", ["five", "nine", "one"]),
    ],
)
def test_real_takes_pass_with_the_right_count_alone(data, tmp_path, listed, words):
    def joined(speaker, counts):
        chosen = [
            take
            for word, count in zip(words, counts, strict=True)
            for take in [take for take in takes if (take.speaker, take.label) == (speaker, word)][:count]
        ]
        sounds = [np.pad(read_sound(take.path), 12_000) for take in chosen]
        rng = np.random.default_rng(0)
        return sound_file(tmp_path, *(0.5 * s / abs(s).max() + rng.normal(0, 0.001, len(s)) for s in sounds))

    takes = read_takes(data / listed / "train.csv")
    for speaker in {take.speaker for take in takes}:
        for counts in (4, 3, 2), (3, 2, 4):
            with pytest.raises(LipvoxError, match="sounds as if it were said"):
                recorded(tmp_path / speaker, words, joined(speaker, counts), 3)
        assert len(recorded(tmp_path / speaker, words, joined(speaker, (3, 3, 3)), 3)[0]) == 9


def test_nothing_is_recorded_without_the_camera_unless_that_is_asked(tmp_path):
    status, _, message = run_lipvox("record", tmp_path, "left", "--camera", tmp_path / "absent.mp4")
    assert status == 1 and "cannot open the camera" in message and "--no-camera" in message


@pytest.mark.parametrize("words", [["../up"], ["on/off"], [".go"], [" "], ["go", "Go"]])
def test_a_word_must_make_a_folder_of_its_own(tmp_path, words):
    with pytest.raises(LipvoxError, match=r"folder's name|is empty|letter case"):
        recorded(tmp_path / "words", words, sound_file(tmp_path, say("up").samples))
    assert not (tmp_path / "words").exists()


def test_real_takes_are_cut_one_for_one(data, tmp_path):
    takes = read_takes(data / "arabic" / "train.csv")[::25]
    rng = np.random.default_rng(0)
    parts = [np.pad(read_sound(take.path), (0, SAMPLE_RATE))[: 2 * SAMPLE_RATE] * 0.5 for take in takes]
    parts = [part / np.abs(part).max() * 0.5 + rng.normal(0, 0.002, len(part)) for part in parts]
    parts = [np.pad(part, (0, 2 * SAMPLE_RATE - len(part))) for part in parts]
    saved, complaints = recorded(
        tmp_path / "words", ["any"], sound_file(tmp_path, *parts), len(takes), live=True
    )
    assert not complaints
    assert [(take.start + take.end) // 4 for take in saved] == list(range(len(takes)))


def test_recording_through_portaudio_and_opencv_survives_ctrl_c(tmp_path):
    say("left", margin=1.5).write(tmp_path / "camera.mp4")
    word = say("left").samples
    arguments = [
        "record",
        tmp_path / "words",
        "left",
        "--microphone",
        "pulse",
        "--camera",
        tmp_path / "camera.mp4",
    ]
    with sound_server() as server, lipvox_process(*arguments, **server.environment) as (process, saved, said):
        said.expect("say left (take 1 of 5)")
        server.play(word)
        path = saved.expect()
        said.expect("say left (take 2 of 5)")
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
        assert "Traceback" not in str(said.rest())
    assert [str(take.path) for take in read_takes(tmp_path / "words")] == [path]
    assert np.sum(read_sound(path) ** 2) == pytest.approx(np.sum(word**2), rel=0.3)
    assert sum(isinstance(chunk, Picture) for chunk in read_media(path)) > 8


def test_microphones_are_listed_and_a_wrong_choice_is_explained(tmp_path):
    with sound_server() as server:
        status, lines, _ = run_lipvox("devices", **server.environment)
        assert status == 0 and any(line.startswith("--microphone") and "pulse" in line for line in lines)
        arguments = ["record", tmp_path, "left", "--no-camera", "--microphone", "absent"]
        status, _, message = run_lipvox(*arguments, **server.environment)
    assert status == 1 and "cannot open the microphone 'absent'" in message and "\n" not in message


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize(
    ("mishap", "status"),
    [("os.kill(os.getpid(), 9)", -9), ("raise OSError(errno.ENOSPC, 'No space left on device')", 1)],
    ids=["kill", "full disk"],
)
def test_a_mishap_while_saving_costs_only_that_take(tmp_path, mishap, status):
    program = f"""
import errno, os
from lipvox.apps.cli import main
synced = []
def fsync(file):
    synced.append(file)
    if len(synced) == 3:
        os.ftruncate(file, 100)
        {mishap}
os.fsync = fsync
main()"""
    path = sound_file(tmp_path, say(["stop"] * 4, pause=0.8).samples)
    arguments = ["record", tmp_path / "words", "stop", "--takes", "4", "--input", path]
    result = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert result.returncode == status and "Traceback" not in result.stderr
    assert status < 0 or result.stderr.endswith("03.wav: no space left on device\n")
    takes = read_takes(tmp_path / "words")
    assert [str(take.path) for take in takes] == result.stdout.splitlines()
    assert [len(read_sound(take.path)) > SAMPLE_RATE / 2 for take in takes] == [True, True]
    assert [take.path.name for take in recorded(tmp_path / "words", ["stop"], path, 4)[0]] == [
        "03.wav",
        "04.wav",
    ]
    assert not list((tmp_path / "words").rglob(".*"))
