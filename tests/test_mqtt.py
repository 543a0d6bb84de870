"""`listen --mqtt`, against a real Mosquitto on a loopback port."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

import lipvox
from lipvox.apps.listen.vocabulary import Commands
from lipvox.apps.mqtt.broker import Broker
from lipvox.apps.mqtt.publisher import Publisher
from lipvox.talker.takes import say
from live_rigs import PATIENCE, Lines, free_port, program, running
from talker_model import talker_model as talker_model
from test_scripting import wav


@contextmanager
def broker(folder, port, access="allow_anonymous true"):
    """The broker, and each topic and message that passes through it."""
    (folder / "broker.conf").write_text(f"listener {port} 127.0.0.1\nuser root\nlog_type all\n{access}\n")
    watch = (
        program("mosquitto_sub"),
        "-h",
        "127.0.0.1",
        "-p",
        port,
        "-t",
        "#",
        "-v",
        "-u",
        "me",
        "-P",
        "s3 cret",
    )
    with running(
        program("mosquitto"), "-c", folder / "broker.conf", stderr=subprocess.PIPE, text=True
    ) as run:
        log = Lines(run.stderr)
        log.expect("running")
        with running(*watch, stdout=subprocess.PIPE, text=True) as subscriber:
            log.expect("SUBACK")
            yield run, Lines(subscriber.stdout)


def message(line):
    return json.loads(line.partition(" ")[2])


def test_a_restarted_broker_gets_discovery_and_only_fresh_commands(talker_model, tmp_path):
    port, model = free_port(), lipvox.Model.load(talker_model)
    lipvox.remove(model, ["up"]).save(path := tmp_path / "m.lipvox")
    command = sys.executable, "-m", "lipvox", "listen", path, "--input", "-", "--streams", "audio"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with running(*command, "--mqtt", f"mqtt://127.0.0.1:{port}/shed", **pipes) as process:

        def speak(word, first=44):
            process.stdin.buffer.write(wav(say(word, seed=77, margin=1.5).samples)[first:])
            process.stdin.flush()

        messages = Lines(process.stderr)
        messages.expect("cannot be reached")
        with broker(tmp_path, port) as (_, published):
            entity = message(published.expect("homeassistant/event/"))
            assert set(entity["event_types"]) == set(model.labels) - {"up"}
            published.expect(f"{entity['availability_topic']} online")
            speak("left", 0)
            assert message(published.expect(f"{entity['state_topic']} "))["event_type"] == "left"
        messages.expect("is lost")
        speak("right")
        messages.expect("'right' is not published")
        model.save(path)
        with broker(tmp_path, port) as (run, published):
            assert message(published.expect("/config"))["unique_id"] == entity["unique_id"]
            messages.expect("is back")
            run.send_signal(signal.SIGSTOP)  # the link looks sound, and would deliver late
            speak("stop")
            messages.expect("'stop' is not published")
            run.send_signal(signal.SIGCONT)
            assert "up" in message(published.expect("/config"))["event_types"]
            speak("up")
            assert message(published.expect("shed/command"))["label"] == "up"
            process.stdin.close()
            published.expect("shed/status offline")
            assert sum("shed/command {" in line for line in published.seen) == 1
        assert process.wait(PATIENCE) == 0


def test_the_password_comes_from_a_file_or_the_environment(talker_model, tmp_path, monkeypatch):
    port, commands = free_port(), Commands(lipvox.Model.load(talker_model))
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", tmp_path / "users", "me", "s3 cret"], check=True)
    (tmp_path / "password").write_text("s3 cret\n")
    with broker(tmp_path, port, f"password_file {tmp_path / 'users'}") as (_, published):
        url = f"mqtt://me@127.0.0.1:{port}"
        monkeypatch.setenv("LIPVOX_MQTT_PASSWORD", "wrong")
        with (
            pytest.raises(lipvox.LipvoxError, match="refuses the connection"),
            Publisher(Broker.of(url), commands),
        ):
            pass
        with Publisher(Broker.of(f"{url}/file", tmp_path / "password"), commands):
            published.expect("file/status online")
        monkeypatch.setenv("LIPVOX_MQTT_PASSWORD", "s3 cret")
        with Publisher(Broker.of(url), commands):
            published.expect(f"lipvox/{socket.gethostname().partition('.')[0]}/status online")


@pytest.mark.parametrize(
    "url",
    [
        "mqtt://me:hush@127.0.0.1",
        "me:hush@127.0.0.1",
        "mqtt://me:hush/x@127.0.0.1",
        "mqtt://127.0.0.1/a/+",
        "mqtt://",
    ],
)
def test_a_bad_url_is_refused_without_its_password(url):
    with pytest.raises(lipvox.LipvoxError, match="--mqtt") as refusal:
        Broker.of(url)
    assert "hush" not in str(refusal.value)
