"""Each word's threshold, from talk that the user will have in the room."""

import math
from dataclasses import replace

from lipvox.decoder.session import Session
from lipvox.frontend.encoder import AUDIO
from lipvox.media.files import read_media
from lipvox.model.model import Model
from lipvox.model.report import Report
from lipvox.progress import Progress
from lipvox.storage import PathLike
from lipvox_hw.errors import LipvoxError

MOST_SECONDS = 3600
#: In log odds: how far a word stays from its best false match, and the most that it is raised by.
_MARGIN, _HIGHEST = 0.7, 3.0


def with_thresholds(model: Model, talk: PathLike, report: Report, progress: Progress) -> Model:
    """No word that came near to passing in the first MOST_SECONDS of the talk would pass there now."""
    if AUDIO not in model.streams:
        raise LipvoxError("talk cannot give a command to a model of lips alone; leave out --talk")
    session, found = Session(model, streams=AUDIO), []
    for chunk in read_media(talk, end=MOST_SECONDS, pictures=False):
        found += session.push(chunk)
        progress("listening to the talk", int(chunk.time), MOST_SECONDS)
    worst = dict.fromkeys(model.labels, 1e-9)
    for candidate in sorted(found + session.finish(), key=lambda candidate: candidate.heard.confidence):
        worst |= {
            word.label: min(max(candidate.heard.confidence, 1e-9), 1 - 1e-9) for word in candidate.heard.words
        }
    needed = {label: math.log(confidence / (1 - confidence)) + _MARGIN for label, confidence in worst.items()}
    for label in (label for label in needed if needed[label] >= _HIGHEST + _MARGIN):
        report.warn(f"{talk} seems to say {label!r} itself, which will still pass; choose another word")
    words = (
        replace(w, threshold=round(min(max(needed.get(w.label, 0), 0), _HIGHEST), 2)) for w in model.words
    )
    return replace(model, words=tuple(words))
