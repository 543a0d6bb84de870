"""Recording and listening for one page. Each runs on a thread, and yields the messages that the page gets."""

import base64
import math
from collections.abc import Generator
from contextlib import closing
from typing import Any

import cv2

from lipvox.apps.listen.listening import ListenSettings, follow
from lipvox.apps.listen.watching import ModelFile
from lipvox.apps.preview.scene import meter_share
from lipvox.apps.record.filing import Saved, word_folders
from lipvox.apps.record.recording import Prompt, record
from lipvox.apps.web.feeds import Tap
from lipvox.apps.web.journal import Journal
from lipvox.apps.web.workspace import Workspace
from lipvox.decoder.results import Candidate
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.media.chunks import Picture
from lipvox.vision.mouth import Mouth

Message = dict[str, Any]

TAKES = 5
_READING_SECONDS = 0.08
#: Kept on each side of an event. A wrong word may have matched only part of what was said.
_MARGIN_SECONDS = 0.5
_VIEW_PIXELS = 320


class Gauges:
    """The level and the mouth, a dozen times a second. The browser has no picture of the host's camera."""

    def __init__(self, *, sends_pictures: bool) -> None:
        self._sends_pictures, self._shown_at = sends_pictures, -math.inf

    def is_due(self, time: float) -> bool:
        if is_due := time >= self._shown_at + _READING_SECONDS:
            self._shown_at = time
        return is_due

    def reading(
        self, level_db: float, noise_db: float, picture: Picture | None, mouth: Mouth | None
    ) -> Message:
        message: Message = {"kind": "reading", "level": meter_share(level_db), "noise": meter_share(noise_db)}
        message["sees"] = picture is not None
        if picture and mouth:
            sides = picture.grey.shape[::-1] * 2
            message["mouth"] = [float(value) / side for value, side in zip(mouth.box, sides, strict=True)]
        if picture and self._sends_pictures:
            scale = min(_VIEW_PIXELS / max(picture.grey.shape), 1)
            view = cv2.resize(picture.bgr(), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            _, jpeg = cv2.imencode(".jpg", view, [cv2.IMWRITE_JPEG_QUALITY, 75])
            message["picture"] = base64.b64encode(jpeg.data).decode()
        return message


def recording(
    workspace: Workspace, words: list[str], redone: str | None, finder: str, source: Tap, gauges: Gauges
) -> Generator[Message]:
    """Until each word has its takes; one more of a lone word that has them. A `redone` take goes last."""
    old = workspace.take(redone) if redone else None
    held = [len(each.takes) for each in word_folders(workspace.folder, words)]
    takes = held[0] + 1 if len(held) == 1 and (old or held[0] >= TAKES) else TAKES
    with closing(record(workspace.folder, words, source, takes, finder)) as events:
        for event in events:
            if isinstance(event, Saved):
                if old:
                    old.unlink(missing_ok=True)
                yield {"kind": "changed"}
            elif isinstance(event, Prompt):
                complaint = event.complaint and event.complaint.replace("use --no-camera", "switch it off")
                count = None if old else [event.take, takes]
                yield {"kind": "prompt", "word": event.word, "count": count, "complaint": complaint}
            elif gauges.is_due(event.time):
                reading = gauges.reading(event.level_db, event.noise_db, event.picture, event.mouth)
                yield reading | {"hint": event.hint}


def listening(
    file: ModelFile, sensitivity: float, journal: Journal, source: Tap, gauges: Gauges
) -> Generator[Message]:
    uncut: dict[int, tuple[float, float]] = {}
    with closing(follow(file, source, ListenSettings(sensitivity=Sensitivity(sensitivity)))) as moments:
        for moment in moments:
            for each in [*moment.rejected, *(Candidate(heard, None, ()) for heard in moment.commands)]:
                span = each.heard.start - _MARGIN_SECONDS, each.heard.end + _MARGIN_SECONDS
                uncut[journal.add(each)] = span
                yield {"kind": "heard", "label": each.heard.label, "reason": each.reason}
            for number in [number for number, (_, end) in uncut.items() if end <= moment.time]:
                if cut := source.cut(*uncut.pop(number)):
                    journal.attach(number, cut)
                    yield {"kind": "changed"}
            if gauges.is_due(moment.time) and (status := moment.status()):
                yield gauges.reading(status.level_db, status.noise_db, moment.picture, status.mouth)
