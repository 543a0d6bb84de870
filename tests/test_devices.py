"""How a microphone and a camera become one stream."""

import io
import shutil
import socket
import threading
import time
from contextlib import closing
from itertools import islice
from types import SimpleNamespace
from unittest.mock import MagicMock

import cv2
import numpy as np
import pygame
import pytest

from encoded_media import encode
from lipvox.apps.preview import window
from lipvox.media import camera, devices, microphone
from lipvox.media.chunks import SAMPLE_RATE, Picture
from lipvox.media.devices import STALE_SECONDS, Devices
from lipvox.media.microphone import BLOCK_SECONDS, Microphone
from lipvox.media.mono import Mono
from lipvox.media.writer import write_media
from lipvox.talker.takes import say
from lipvox.vision import cascade
from lipvox_hw.errors import LipvoxError
from live_rigs import PATIENCE, wait_for

BLOCK = round(BLOCK_SECONDS * SAMPLE_RATE)
GREY_JPEG = cv2.imencode(".jpg", np.full((480, 640, 3), 90, np.uint8))[1].tobytes()
MJPEG_PART = b"--f\r\nContent-Type: image/jpeg\r\n\r\n%b\r\n"


def test_stale_sound_is_skipped_and_the_clock_runs_on(monkeypatch, caplog):
    count = round(STALE_SECONDS / BLOCK_SECONDS) + 5

    class Backlogged(Microphone):
        def start(self):
            for _ in range(count):
                self._blocks.put((time.perf_counter(), np.ones((1, BLOCK), np.float32), Mono(SAMPLE_RATE)))

    monkeypatch.setattr(devices, "Microphone", Backlogged)
    with closing(Devices(camera=None).chunks()) as chunks:
        skipped, following = islice(chunks, 2)
    assert not skipped.samples.any() and following.time == pytest.approx(count * BLOCK_SECONDS)
    assert caplog.messages == ["listening has fallen 3.2 s behind; that sound is skipped"]


@pytest.fixture
def webcams(monkeypatch):
    """Each time that OpenCV opens a camera. It films green, 100 times a second."""
    opened, green = [], np.full((48, 64, 3), (0, 200, 0), np.uint8)

    def open_camera(_):
        opened.append(MagicMock(read=lambda: time.sleep(0.01) or (True, green)))
        return opened[-1]

    monkeypatch.setattr(camera, "_open", open_camera)
    return opened


def test_a_resting_camera_is_closed_and_its_pictures_return_in_order(webcams):
    source, seen = Devices(camera="0"), []

    def filming():
        seen.append(next(chunks))
        return isinstance(seen[-1], Picture)

    with closing(source.chunks(sound=False)) as chunks:
        wait_for(filming)
        source.rest_camera(True)
        wait_for(lambda: webcams[0].release.called)
        source.rest_camera(False)
        wait_for(lambda: filming() and len(webcams) == 2)
    times = [chunk.time for chunk in seen if isinstance(chunk, Picture)]
    assert times == sorted(times) and webcams[1].release.called
    assert np.all(seen[-1].grey == 117) and np.all(seen[-1].bgr() == (0, 200, 0))


def streamed(content, caplog):
    """A network camera that has sent this, and hung up."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        source = camera.Camera(f"tcp://me:secret@127.0.0.1:{server.getsockname()[1]}")
        source.start(0)
        with server.accept()[0] as connection:
            connection.sendall(content)
        wait_for(lambda: "gives no pictures; waiting for it to return" in caplog.text)
    source.stop()
    return source


@pytest.mark.parametrize(("codec", "pixels"), [("rawvideo", "yuyv422"), ("mjpeg", "yuvj422p")])
def test_a_stream_gives_grey_and_colour_until_it_is_lost(tmp_path, caplog, codec, pixels):
    bgr = np.zeros((48, 66, 3), np.uint8)
    bgr[:, :32], bgr[:, 32:] = (200, 40, 40), (40, 200, 120)
    shown = [(number / 30, bgr) for number in range(20)]
    film = encode(tmp_path / "film.avi", (), shown, video_codec=codec, pixel_format=pixels, fps=30)
    source = streamed(film.read_bytes(), caplog)
    assert len(source.pictures) == len(shown) and "secret" not in caplog.text
    last, sides = source.pictures[-1], np.s_[:, [0, 1, -2, -1]]
    assert last.grey[sides] == pytest.approx(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)[sides] + 0.0, abs=4)
    assert last.bgr()[sides] == pytest.approx(bgr[sides] + 0.0, abs=5)


def test_a_resting_stream_is_hung_up_and_called_again():
    part = MJPEG_PART % GREY_JPEG
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        source = camera.Camera(f"tcp://127.0.0.1:{server.getsockname()[1]}")
        source.start(0)
        for _ in range(2):
            source.pictures.clear()
            source.resting = False
            with server.accept()[0] as connection, pytest.raises(ConnectionError):
                wait_for(lambda: connection.sendall(part) or source.pictures)
                source.resting = True
                wait_for(lambda: connection.sendall(part))
            assert source.resting and np.all(source.pictures[-1].grey == 90)
    source.stop()


def test_a_damaged_picture_is_skipped(caplog):
    damaged = bytes(len(GREY_JPEG))
    parts = (MJPEG_PART % each for each in [GREY_JPEG, damaged, GREY_JPEG, GREY_JPEG])
    assert len(streamed(b"".join(parts), caplog).pictures) == 3


def test_a_file_without_pictures_is_no_camera(tmp_path):
    write_media(tmp_path / "sound.wav", np.zeros(BLOCK, np.float32))
    with pytest.raises(LipvoxError, match=r"sound\.wav gives no pictures"):
        next(Devices(camera=str(tmp_path / "sound.wav")).chunks(sound=False))


def test_lips_alone_need_their_camera(tmp_path):
    with pytest.raises(LipvoxError, match=r"cannot open the camera .*absent; `lipvox devices` lists"):
        next(Devices(camera=str(tmp_path / "absent")).chunks(sound=False))


@pytest.mark.parametrize("gains", [(1, 1), (0, 1), (1, -1)])
def test_the_first_word_survives_mixing_in_small_blocks(gains):
    rng = np.random.default_rng(0)
    word = np.pad(0.1 * np.sin(np.arange(10 * BLOCK) * 0.2), (250 * BLOCK, 0))
    channels = (np.outer(gains, word) + rng.normal(0, 1e-4, (2, len(word)))).astype(np.float32)
    mono = Mono(SAMPLE_RATE)
    mixed = np.concatenate([mono.push(block) for block in np.hsplit(channels, 260)])
    assert np.abs(mixed) == pytest.approx(np.abs(word), abs=2e-3)


@pytest.fixture
def openings(monkeypatch):
    """What OpenCV is asked to open, and on which thread. Each camera opens, but gives no picture."""
    openings = []

    def open_camera(*arguments):
        openings.append((*arguments, threading.current_thread() is threading.main_thread()))
        return MagicMock(read=lambda: (False, None))

    monkeypatch.setattr(cv2, "VideoCapture", open_camera)
    return openings


@pytest.mark.parametrize(
    ("system", "choice", "first", "message"),
    [
        ("linux", "/dev/video2", ("/dev/video2", cv2.CAP_V4L2, False), "ribbon camera"),
        ("linux", "0", (0, cv2.CAP_V4L2, False), "ribbon camera"),
        ("darwin", "0", (0, cv2.CAP_ANY, True), "gives no pictures;"),
    ],
)
def test_a_camera_is_opened_as_its_system_needs(openings, monkeypatch, system, choice, first, message):
    monkeypatch.setattr(camera, "sys", SimpleNamespace(platform=system))
    with pytest.raises(LipvoxError, match=message):
        next(Devices(camera=choice).chunks(sound=False))
    assert openings[0] == first


def test_a_camera_that_is_needed_is_waited_for(webcams, monkeypatch):
    real_open = camera._open
    monkeypatch.setattr(camera, "_open", lambda choice: time.sleep(0.3) or real_open(choice))
    monkeypatch.setattr(devices, "START_SECONDS", 0.01)
    monkeypatch.setattr(devices, "Microphone", lambda _: None)
    for insist in False, True:
        source = Devices(camera="0", insist=insist)
        with closing(source.chunks()) as chunks:
            next(chunks)
        assert source.has_pictures == insist


@pytest.fixture
def windows_portaudio(monkeypatch):
    """Two microphones under three host APIs. Every block comes after an overflow."""

    def open_stream(rate, size, index, channels, kind, callback):
        opened.append(index)
        block, status = np.ones((size, channels), kind), SimpleNamespace(input_overflow=True)
        return MagicMock(start=lambda: [callback(block, size, None, status) for _ in range(5)])

    opened, apis = [], ["MME", "Windows DirectSound", "Windows WASAPI"]
    usual = {"max_input_channels": 1, "default_samplerate": 16_000}
    listed = [
        {"index": index, "hostapi": index // 2, "name": name, **usual}
        for index, name in enumerate(["Microphone (Realtek Audio)", "Microphone (USB Audio)"] * 3)
    ]
    portaudio = MagicMock(InputStream=open_stream, PortAudioError=OSError, query_devices=lambda: listed)
    portaudio.query_hostapis = lambda number: {"name": apis[number]}
    monkeypatch.setattr(microphone, "_portaudio", lambda: portaudio)
    return opened


@pytest.mark.parametrize(("name", "index"), [("usb", 1), ("Microphone (USB Audio)", 1), ("usb wasapi", 5)])
def test_a_name_picks_one_microphone_and_overflows_are_reported_once(windows_portaudio, caplog, name, index):
    with closing(Devices(name, None).chunks()) as chunks:
        assert next(chunks).samples.all()
    assert windows_portaudio == [index]
    assert caplog.messages == ["some of the microphone's sound was lost: the computer is too busy"]


def test_a_name_that_fits_two_microphones_is_refused(windows_portaudio):
    with pytest.raises(LipvoxError, match="several have that name"):
        next(Devices("audio", None).chunks())


def test_faces_are_found_where_opencv_cannot_open_its_own_cascade(tmp_path, monkeypatch):
    classifier = cv2.CascadeClassifier
    monkeypatch.setattr(cv2, "CascadeClassifier", lambda *_: classifier())  # as on Windows, for this path
    monkeypatch.setattr(cascade, "CASCADE", shutil.copy(cascade.CASCADE, tmp_path / "Michał.xml"))
    monkeypatch.setattr(cascade, "_thread", threading.local())
    assert cascade.search_picture(next(say("stop").pictures()).grey, 40, 300, 0)


@pytest.mark.parametrize(
    ("kind", "key", "closes"),
    [("QUIT", 0, True), ("KEYDOWN", "q", True), ("KEYDOWN", "\x1b", True), ("WINDOWMINIMIZED", 0, False)],
)
def test_the_window_ends_when_it_is_closed_but_not_when_minimised(monkeypatch, kind, key, closes):
    pictures = io.BytesIO(bytes([1, 0, 1, 0, 9, 9, 9]) * 3)
    event = pygame.Event(getattr(pygame, kind), key=key and ord(key))
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(pygame.event, "get", lambda: [event])
    monkeypatch.setattr(window, "_UNSEEN_DRIVERS", ())
    monkeypatch.setattr(window, "sys", MagicMock(stdin=SimpleNamespace(buffer=pictures)))
    window._serve("lipvox")
    assert pictures.tell() == (7 if closes else 21)
