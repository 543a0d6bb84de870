"""The verifier, the learnt confidence rule, and the pretrained model that they need."""

import json
import os
import socket
import subprocess
import sys
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pytest
from scipy import signal

import lipvox
from lipvox.apps import cli
from lipvox.media.files import read_sound
from lipvox.media.writer import write_media
from lipvox.talker.takes import say, write_takes

WORDS = "backward", "cancel", "direction", "enable", "forward", "previous", "rotate", "zoom in"


def takes_of(data, speaker, name):
    return [
        replace(take, speaker=speaker)
        for take in lipvox.read_takes(data / f"arabic/speaker{speaker}/{name}.csv")
        if take.label in WORDS
    ]


@pytest.fixture(scope="module")
def model(data):
    return lipvox.train(takes_of(data, "03", "train"))


def test_guests_are_heard_by_default_and_hardly_without_the_verifier(model, data):
    guests = [take for speaker in ("04", "10", "14", "26") for take in takes_of(data, speaker, "test")[::2]]
    plain = replace(model, rule=replace(model.rule, embedding=None))
    verified, unverified = (lipvox.evaluate_listening(each, guests)[0].hit_rate for each in (model, plain))
    assert verified >= 0.5 and verified >= unverified + 0.2


@pytest.mark.parametrize("room", ["living-bedroom", "dining-far-kitchen"])
def test_the_taught_voice_is_heard_across_a_room(model, data, room):
    response = read_sound(data / f"listening/rooms/{room}.flac")
    far = [
        lipvox.Take.from_samples(signal.fftconvolve(read_sound(take.path), response)[:20_000], take.label)
        for take in takes_of(data, "03", "test")
    ]
    assert lipvox.evaluate_listening(model, far)[0].hit_rate >= 0.85


def test_the_taught_voice_is_heard_over_a_talker(model, data, tmp_path):
    write_media(tmp_path / "talk.wav", read_sound(data / "listening/talk/train-2.opus", end=60))
    (run,) = lipvox.evaluate_listening(
        model, takes_of(data, "03", "test"), noise=tmp_path / "talk.wav", snrs=[10]
    )
    assert run.hit_rate >= 0.75


def test_talk_and_music_give_no_command(model, data, tmp_path):
    for name in "talk/test-1", "music/test":
        write_media(tmp_path / f"{name[:4]}.wav", read_sound(data / f"listening/{name}.opus", end=150))
    (run,) = lipvox.evaluate_listening(model, talk=list(tmp_path.iterdir()))
    assert (run.false_commands, run.hours) == (0, pytest.approx(5 / 60, abs=0.001))


def test_the_verifier_survives_the_file_and_works_on_a_board(model, data, tmp_path):
    model.save(tmp_path / "m.lipvox")
    takes = takes_of(data, "04", "test")[::8]
    before, after = (
        lipvox.evaluate(model, takes),
        lipvox.evaluate(lipvox.Model.load(tmp_path / "m.lipvox"), takes, board="sim"),
    )
    assert before == after


def test_added_words_and_takes_get_templates(model, data):
    more = [
        take for take in lipvox.read_takes(data / "arabic/speaker03/train.csv") if take.label == "receive"
    ]
    grown = lipvox.add(model, more + takes_of(data, "04", "train")[:2])
    changed = [
        new.label
        for old, new in zip(model.words, grown.words, strict=False)
        if not np.array_equal(old.template, new.template)
    ]
    assert changed == ["backward"]
    tested = [
        take
        for take in lipvox.read_takes(data / "arabic/speaker03/test.csv")
        if take.label in ("receive", "backward")
    ]
    assert lipvox.evaluate(grown, tested)[0].hit_rate >= 0.9


@pytest.mark.parametrize("word", ["receive", "cancel"])
def test_add_leaves_out_a_take_of_another_word(model, data, word):
    takes = lipvox.read_takes(data / "arabic/speaker03/test.csv")
    own = [take for take in takes if take.label == word][:3]
    misfiled = replace(next(take for take in takes if take.label == "rotate"), words=(word,))
    grown = lipvox.add(model, [*own, misfiled])
    assert grown.report.left_out == {misfiled: f"it sounds like 'rotate', not {word!r}"}
    assert not lipvox.add(model, own).report.left_out


def test_a_part_that_fits_badly_rules_a_command_out(data):
    taught = "set blue", "lay red", "place green"
    takes = [take for take in lipvox.read_takes(data / "grid/commands-train.csv") if take.label in taught]
    model, words = lipvox.train(takes, lipvox.Options(streams="audio")), set(" ".join(taught).split())
    tested = [
        take for take in lipvox.read_takes(data / "grid/commands-test.csv") if words & set(take.label.split())
    ]
    (run,) = lipvox.evaluate_listening(model, tested)
    assert run.hit_rate >= 0.95 and run.far <= 0.05
    first_words = [
        take
        for take in lipvox.read_takes(data / "grid/words-train.csv")
        if take.label in ("set", "lay", "place")
    ]
    assert lipvox.evaluate_listening(model, first_words[:90:3])[0].far <= 0.05


def test_a_model_of_several_speakers_names_no_stranger(data):
    taught = [take for speaker in ("03", "04") for take in takes_of(data, speaker, "train")]
    model = lipvox.train(taught, lipvox.Options(per_speaker=True))
    known, unknown = (
        [
            trial.result.best.speaker == trial.take.speaker or (trial.result.best.speaker and "other")
            for trial in lipvox.evaluate(model, takes)[0].trials
        ]
        for takes in (
            takes_of(data, "04", "test"),
            takes_of(data, "10", "test") + takes_of(data, "26", "test"),
        )
    )
    assert known.count(True) >= 0.9 * len(known) and unknown.count(None) >= 0.5 * len(unknown)


def test_talk_sets_each_words_threshold(tmp_path):
    write_takes(tmp_path / "words", ["left", "zoom in", "computer"], 4, suffix=".wav")
    say(["z iy m eh n"] * 4, voice="mid", pause=0.8).write(tmp_path / "radio.wav")
    usual, wary = (
        lipvox.train(tmp_path / "words", lipvox.Options(pretrained=False, talk=talk))
        for talk in (None, tmp_path / "radio.wav")
    )
    assert [word.label for word in wary.words if word.threshold] == ["zoom in"]
    assert (
        len(list(lipvox.listen(wary, tmp_path / "radio.wav")))
        == 0
        < len(list(lipvox.listen(usual, tmp_path / "radio.wav")))
    )


def test_a_very_short_word_is_named():
    takes = [
        lipvox.Take.from_samples(say(word, seed).samples, word)
        for word in ("ah", "computer")
        for seed in range(3)
    ]
    assert lipvox.train(takes, lipvox.Options(pretrained=False)).report.short == ["ah"]


def test_evaluate_listen_plays_a_stream_whole(model, data, tmp_path, capsys):
    takes = takes_of(data, "03", "test")[::5] + lipvox.read_takes(data / "arabic/speaker03/test.csv")[-1:]
    write_media(
        tmp_path / "day.wav",
        np.concatenate([np.resize(np.pad(read_sound(t.path), (0, 16_000)), 32_000) for t in takes]),
    )
    rows = [f"day.wav,{take.label},{2 * place},{2 * place + 1}" for place, take in enumerate(takes)]
    (tmp_path / "day.csv").write_text("\n".join(["path,label,start,end", *rows[:2], *rows[3:]]))
    model.save(tmp_path / "m.lipvox")
    cli.app(
        ["evaluate", str(tmp_path / "m.lipvox"), str(tmp_path / "day.csv"), "--listen", "--json"],
        standalone_mode=False,
    )
    figures = json.loads(capsys.readouterr().out)
    assert (figures["count"], figures["hit_rate"], figures["false_commands"]) == (len(takes) - 1, 1, 1)


def test_without_its_file_a_model_names_the_command_and_stays_off_the_network(model, tmp_path, monkeypatch):
    monkeypatch.setenv("LIPVOX_MODELS", str(tmp_path))
    monkeypatch.delattr(socket, "socket")
    for use in lipvox.Recogniser, lipvox.Session:
        with pytest.raises(lipvox.LipvoxError, match="run `lipvox download`"):
            use(model)
    takes = [lipvox.Take.from_samples(say("stop", seed).samples, "stop") for seed in range(3)]
    plain = lipvox.train(takes, lipvox.Options(pretrained=False))
    assert lipvox.Recogniser(plain).recognise_samples(say("stop", 9).samples).label == "stop"


class WrongHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        for header in {"X-Repo-Commit": "0" * 40, "ETag": "wrong", "Content-Length": "5"}.items():
            self.send_header(*header)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"wrong")


def test_a_wrong_download_is_discarded_however_long_the_timeout(tmp_path):
    with HTTPServer(("127.0.0.1", 0), WrongHub) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HUB_ETAG_TIMEOUT": str(10**9),
            "LIPVOX_MODELS": str(tmp_path),
        }
        command = [sys.executable, "-m", "lipvox", "download"]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
        hub.shutdown()
    assert done.returncode and "wrong SHA-256" in done.stderr
    assert not list(tmp_path.rglob("*.safetensors"))
