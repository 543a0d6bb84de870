"""A microphone and a camera as one stream of chunks."""

import logging
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lipvox.media.capture import START_SECONDS
from lipvox.media.chunks import SAMPLE_RATE, Chunk, Picture, Samples, Sound
from lipvox.media.microphone import BLOCK_SECONDS, Microphone
from lipvox_hw.errors import LipvoxError

if TYPE_CHECKING:
    from lipvox.media.camera import Camera

log = logging.getLogger(__name__)

#: Sound older than this is dropped unheard: a command that is obeyed late does harm.
STALE_SECONDS = 3.0
#: How long a block may be overdue before zeros take its place.
_PATIENCE_SECONDS = 1.0
_CLOCK_BLOCKS = 50
#: For a camera without which nothing can be done. Windows takes over 10 s to open some.
_CAMERA_SECONDS = 60.0


class Devices:
    """A source that never ends. The sound's samples are its clock, and are zeros while there are none.

    Devices are named as `lipvox devices` lists them. None means the default microphone, but no camera.
    If it is to `insist`, a camera that does not start is a fault even where there is sound.
    """

    live = True

    def __init__(
        self, microphone: str | None = None, camera: str | None = "0", *, insist: bool = False
    ) -> None:
        self.has_pictures, self._insists = camera is not None, insist
        self._microphone_choice, self._camera_choice = microphone, camera
        self._camera: Camera | None = None
        #: When the stream would have begun, by each recent block's arrival. Delays only ever make it later.
        self._beginnings: deque[float] = deque(maxlen=_CLOCK_BLOCKS)

    def rest_camera(self, resting: bool) -> None:
        if self._camera:
            self._camera.resting = resting

    def chunks(self, *, sound: bool = True, pictures: bool = True) -> Generator[Chunk]:
        with ExitStack() as running:
            self._camera = None
            if pictures and self._camera_choice is not None:
                from lipvox.media import camera  # listening by sound alone needs no OpenCV

                self._camera = camera.Camera(self._camera_choice)
                running.callback(self._camera.stop)
                fault = self._camera.start(_CAMERA_SECONDS if self._insists or not sound else START_SECONDS)
                if fault and (self._insists or not sound):
                    remedy = ", and --no-camera does without" * sound
                    raise LipvoxError(f"{fault}; `lipvox devices` lists the cameras{remedy}")
                if fault:
                    log.warning("%s; going on without pictures", fault)
                self.has_pictures = not fault
            microphone = Microphone(self._microphone_choice) if sound else None
            if microphone:
                running.callback(microphone.stop)
                if fault := microphone.start():
                    raise LipvoxError(fault)
            yield from self._merge(microphone)

    def _merge(self, microphone: Microphone | None) -> Iterator[Chunk]:
        position = 0
        self._beginnings.clear()
        for arrival, samples in _blocks(microphone):
            yield Sound(position / SAMPLE_RATE, samples)
            position += len(samples)
            self._beginnings.append(arrival - position / SAMPLE_RATE)
            if self._camera and self._camera.pictures:
                yield from self._pictures(self._camera, (position - len(samples), position))

    def _pictures(self, camera: Camera, block: tuple[int, int]) -> Iterator[Picture]:
        """The pictures taken until the end of a block of sound."""
        beginning = min(self._beginnings)
        first, last = (position / SAMPLE_RATE for position in block)
        while camera.pictures and camera.pictures[0].time - beginning <= last:
            picture = camera.pictures.popleft()
            if (taken := picture.time - beginning) > max(first - BLOCK_SECONDS, 0):
                yield replace(picture, time=min(max(taken, first), last))


def _blocks(microphone: Microphone | None) -> Iterator[tuple[float, Samples]]:
    """Blocks of sound at the pace of real time, each after the moment at which it was complete."""
    zeros = np.zeros(round(BLOCK_SECONDS * SAMPLE_RATE), np.float32)
    latest, patience = time.perf_counter(), _PATIENCE_SECONDS
    while True:
        due = latest + BLOCK_SECONDS
        if not microphone:
            time.sleep(max(due - time.perf_counter(), 0))
        elif microphone.backlog > STALE_SECONDS:
            log.warning("listening has fallen %.1f s behind; that sound is skipped", microphone.backlog)
            stale = list(iter(partial(microphone.read, 0), None))
            latest = stale[-1][0]
            yield latest, np.zeros(sum(len(samples) for _, samples in stale), np.float32)
            continue
        elif block := microphone.read(max(due + patience - time.perf_counter(), 0)):
            latest, patience = block[0], _PATIENCE_SECONDS
            yield block
            continue
        latest, patience = max(due, time.perf_counter() - STALE_SECONDS), 0.0
        yield latest, zeros
