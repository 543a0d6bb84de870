"""`lipvox serve` as a process, and Chromium with the generated talker as its microphone and camera."""

import signal
from contextlib import contextmanager

import cv2
import numpy as np
from playwright.sync_api import expect, sync_playwright

from lipvox.media.writer import write_media
from lipvox.talker.takes import say
from live_rigs import PATIENCE, lipvox_process, program

expect.set_options(timeout=PATIENCE * 1000)
WIDTH, HEIGHT, FPS = 320, 240, 25


@contextmanager
def served(folder, *options, port=0, pretrained=False, **environment):
    """The link that it prints, and its messages."""
    arguments = "serve", folder, "--port", port, *["--no-pretrained"] * (not pretrained), *options
    with lipvox_process(*arguments, **environment) as (process, results, messages):
        yield results.expect("http"), messages
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130 and "Traceback" not in "\n".join(messages.rest()), messages.seen


class Talker:
    """Chromium reads these files anew whenever a page opens its devices, and plays them over and over."""

    def __init__(self, folder):
        self.sound, self.video = folder / "microphone.wav", folder / "camera.y4m"
        self.says("stop", times=1, seen=True)

    def says(self, words, *, seed=0, times=5, voice="low", seen=False):
        words = [words] * times if isinstance(words, str) else words
        take = say(words, seed, voice=voice, pause=1.0, margin=0.7, size=(WIDTH, HEIGHT), fps=FPS)
        whole = int(take.seconds * FPS)
        write_media(self.sound, take.samples[: whole * 16_000 // FPS])
        if seen:
            with self.video.open("wb") as file:
                file.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F{FPS}:1 Ip A1:1 C420jpeg\n".encode())
                for picture, _ in zip(take.pictures(), range(whole), strict=False):
                    file.write(
                        b"FRAME\n" + np.asarray(cv2.cvtColor(picture.bgr(), cv2.COLOR_BGR2YUV_I420)).data
                    )


@contextmanager
def chromium(talker):
    switches = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={talker.sound}",
        f"--use-file-for-fake-video-capture={talker.video}",
        "--deny-permission-prompts",  # whatever a test has not granted
        *("--disable-gpu", "--disable-quic", "--no-proxy-server", "--disable-audio-output"),
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        with playwright.chromium.launch(executable_path=program("chromium"), args=switches) as browser:
            yield browser


@contextmanager
def new_page(browser, width, **options):
    """It must raise no error, and load nothing from anywhere else."""
    with browser.new_context(viewport={"width": width, "height": 800}, **options) as context:
        page, errors, urls = context.new_page(), [], set()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.add(request.url.removeprefix("blob:")))
        yield page
        assert not errors and all(url.split("//")[1].startswith("127.0.0.1:") for url in urls)
