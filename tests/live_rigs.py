"""Private stand-ins for a microphone, a screen and a VISCA camera, and lipvox as a process among them."""

import os
import queue
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

PATIENCE = 90


def program(name):
    """Where a system program is. Without it the test is skipped, except in CI."""
    found = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()


class Lines:
    """What a process writes to one pipe."""

    def __init__(self, pipe):
        self.seen, self._coming = [], queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, args=[pipe], daemon=True)
        self._reader.start()

    def _read(self, pipe):
        for line in pipe:
            self.seen.append(line.rstrip("\n"))
            self._coming.put(self.seen[-1])
        self._coming.put(None)

    def expect(self, text=""):
        """The next line that holds `text`."""
        while (line := self._coming.get(timeout=PATIENCE)) is not None:
            if text in line:
                return line
        pytest.fail(f"{text!r} never came, only {self.seen}")

    def rest(self):
        self._reader.join(PATIENCE)
        return self.seen


@contextmanager
def lipvox_process(*arguments, **environment):
    """The process, its results and its messages."""
    start = "import signal; signal.signal(2, signal.default_int_handler); import lipvox.__main__"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with running(sys.executable, "-c", start, *arguments, env=os.environ | environment, **pipes) as process:
        yield process, Lines(process.stdout), Lines(process.stderr)


def run_lipvox(*arguments, **environment):
    """Exit status, lines of results, and messages."""
    with lipvox_process(*arguments, **environment) as (process, results, messages):
        return process.wait(PATIENCE), results.rest(), "\n".join(messages.rest())


class SoundServer:
    """A PulseAudio whose only microphone, "pulse", hears what `play` plays."""

    def __init__(self, folder):
        self._socket, self._process = Path(folder, "socket"), None
        self.environment = {
            **dict.fromkeys(["HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"], folder),
            "PULSE_SERVER": f"unix:{self._socket}",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/no-bus",
        }

    def start(self):
        options = ["-n", "--exit-idle-time=-1", "--realtime=no", "--high-priority=no", "--use-pid-file=no"]
        modules = ["module-null-sink norewinds=1", f"module-native-protocol-unix socket={self._socket}"]
        command = [program("pulseaudio"), *options, *(f"--load={module}" for module in modules)]
        self._process = subprocess.Popen(
            command, env=os.environ | self.environment, stderr=subprocess.DEVNULL
        )
        wait_for(self._socket.exists)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        self._socket.unlink(missing_ok=True)

    def wait_for_listener(self):
        wait_for(lambda: self._run("pactl", "list", "short", "source-outputs").strip())

    def play(self, samples, **options):
        form = ["--raw", "--format=float32le", "--rate=16000", "--channels=1"]
        self._run("paplay", *form, input=samples.astype("<f4").tobytes(), **options)

    def _run(self, name, *arguments, **options):
        environment = os.environ | self.environment
        return subprocess.check_output(
            [program(name), *arguments], env=environment, timeout=PATIENCE, **options
        )


@contextmanager
def sound_server():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are too long for a socket's name
        server = SoundServer(folder)
        try:
            server.start()
            yield server
        finally:
            server.stop()


@contextmanager
def screen():
    """The name of a new X display, and a function that gives its pixels as BGR."""
    from PIL import ImageGrab

    options = ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1024x900x24"]
    with running(program("Xvfb"), *options, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        display = f":{int(server.stdout.readline())}"
        yield display, lambda: np.asarray(ImageGrab.grab(xdisplay=display))[..., ::-1]


class MockVisca:
    """A camera on a loopback port. It notes each command, in hex, and answers as Sony's manual says."""

    def __init__(self):
        self.commands, self.broadcasts = [], []
        self.answer = "90 41 ff 90 51 ff"
        self.hang_up = False
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"socket://127.0.0.1:{self._server.getsockname()[1]}"
        self._open = True
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._open = False
        self._thread.join(PATIENCE)
        self._server.close()

    def _serve(self):
        while self._open:
            if select.select([self._server], [], [], 0.05)[0]:
                with self._server.accept()[0] as connection, suppress(OSError):
                    self._talk(connection)

    def _talk(self, connection):
        command = b""
        while byte := connection.recv(1):
            command += byte
            if byte == b"\xff":
                if self.hang_up:
                    self.hang_up = False
                    return
                to_all = command[0] == 0x88
                (self.broadcasts if to_all else self.commands).append(command.hex(" "))
                connection.sendall(command if to_all else bytes.fromhex(self.answer))
                command = b""
