"""A model as `listen` uses it: what it hears in streams, and what it accepts that nobody said."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from lipvox.apps.evaluate.figures import is_taught
from lipvox.apps.evaluate.joined import QUIET_DB, Piece, Spoken, Stream
from lipvox.apps.evaluate.noise import WHITE, Noise
from lipvox.data.reading import Recordings, read_takes
from lipvox.data.takes import Take
from lipvox.decoder.results import Candidate, Heard
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.decoder.session import Session
from lipvox.frontend.encoder import VIDEO
from lipvox.media.chunks import SAMPLE_RATE, Chunk, Sound
from lipvox.media.files import read_media
from lipvox.model.model import Model
from lipvox.progress import Progress, quietly
from lipvox.scorer.opening import open_board
from lipvox.storage import PathLike

#: A file that holds this many of a list's takes is a stream itself, and is played whole.
STREAM_TAKES = 5
#: A take's events have their middles from this long before its start to the next's, or this long after it.
_EARLY_SECONDS, _LATE_SECONDS = 0.2, 1.0


class Event(NamedTuple):
    candidate: Candidate
    given: float  #: seconds of input that the session had by then

    @property
    def heard(self) -> Heard:
        return self.candidate.heard


def candidates_in(session: Session, chunks: Iterable[Chunk]) -> tuple[list[Event], float]:
    """Of one whole stream, with its length in seconds."""
    events, now = [], 0.0
    session.reset()
    for chunk in chunks:
        now = chunk.time + len(chunk.samples) / SAMPLE_RATE if isinstance(chunk, Sound) else now
        events += [Event(candidate, now) for candidate in session.push(chunk)]
    return events + [Event(candidate, now) for candidate in session.finish()], now


@dataclass
class ListeningEvaluation:
    """Each figure is None if there is nothing to count."""

    snr: float | None = None
    known: list[bool] = field(default_factory=list)  #: whether each taught take was heard, once and rightly
    unknown: list[bool] = field(default_factory=list)  #: whether each other take gave a command
    delays: list[float] = field(default_factory=list)
    false_commands: int = 0
    hours: float = 0.0  #: of input that lay outside every take

    def count_in(
        self, model: Model, spoken: Sequence[Spoken], events: Iterable[Event], seconds: float
    ) -> None:
        """Add one stream's accepted events."""
        starts = np.array([take.start - _EARLY_SECONDS for take in spoken])
        ends = np.minimum(
            [take.end + _LATE_SECONDS for take in spoken], np.append(starts[1:], seconds)[: len(spoken)]
        )
        found = defaultdict(list)
        for event in events:
            middle = (event.heard.start + event.heard.end) / 2
            place = int(np.searchsorted(starts, middle, "right")) - 1
            found[place if place >= 0 and middle < ends[place] else -1].append(event)
        for place, take in enumerate(spoken):
            if take.label in model.labels or (model.hears_sentences and is_taught(take.label, model)):
                self.known.append(" ".join(event.heard.label for event in found[place]) == take.label)
                self.delays += [found[place][-1].given - take.end] if self.known[-1] else []
            else:
                self.unknown.append(bool(found[place]))
        self.false_commands += len(found[-1])
        self.hours += max(seconds - float((ends - starts).sum()), 0) / 3600

    @property
    def hit_rate(self) -> float | None:
        return fmean(self.known) if self.known else None

    @property
    def far(self) -> float | None:
        return fmean(self.unknown) if self.unknown else None

    @property
    def false_an_hour(self) -> float | None:
        """Less than a minute without commands says nothing."""
        return self.false_commands / self.hours if self.hours >= 1 / 60 else None

    @property
    def delay(self) -> float | None:
        return median(self.delays) if self.delays else None

    def figures(self) -> dict[str, float | None]:
        names = "hit_rate", "far", "false_commands", "hours", "false_an_hour"
        return {"snr": self.snr, "count": len(self.known) + len(self.unknown)} | {
            n: getattr(self, n) for n in names
        }


@threadpool_limits.wrap(1)
def evaluate_listening(
    model: Model,
    recordings: Recordings = (),
    *,
    talk: Sequence[PathLike] = (),
    board: str = "cpu",
    streams: str = "both",
    noise: PathLike = WHITE,
    snrs: Sequence[float | None] = (None,),
    sensitivity: Sensitivity | float | None = None,
    progress: Progress = quietly,
) -> list[ListeningEvaluation]:
    """One evaluation for each SNR. `talk` names recordings that hold no command, and get no noise."""
    takes, source = read_takes(recordings), Noise(noise)
    runs = [ListeningEvaluation(None if snr == math.inf else snr) for snr in snrs]
    pictures = VIDEO in model.front_end.usable(streams)
    jobs = [([run], *stream) for run in runs for stream in _streams(takes, source, run.snr, pictures)]
    jobs += [(runs, read_media(path, pictures=pictures), []) for path in talk]
    with open_board(board) as opened:
        session = Session(model, opened, sensitivity, streams=streams)
        for done, (counting, chunks, spoken) in enumerate(jobs):
            progress("listening", done, len(jobs))
            events, seconds = candidates_in(session, chunks)
            for run in counting:
                run.count_in(model, spoken, (event for event in events if event.candidate.accepted), seconds)
    return runs


def _streams(
    takes: Sequence[Take], noise: Noise, snr: float | None, pictures: bool
) -> Iterator[tuple[Iterable[Chunk], list[Spoken]]]:
    """The files that are streams, unless noise is to be added, and one joined from all other takes."""
    by_file: dict[Path, list[Take]] = defaultdict(list)
    for take in takes:
        by_file[take.path].append(take)
    loose = []
    for path, own in by_file.items():
        timed = sorted((take.start or 0.0, take.end, take.label) for take in own if take.end)
        if snr is None and len(timed) == len(own) >= STREAM_TAKES:
            yield (
                read_media(path, pictures=pictures),
                [Spoken(label, start, end) for start, end, label in timed],
            )
        else:
            loose += own
    if loose:
        pieces = (
            Piece.of(loose[place], pictures=pictures)
            for place in np.random.default_rng(0).permutation(len(loose))
        )
        stream = Stream(
            pieces,
            QUIET_DB if snr is None else snr,
            Noise() if snr is None else noise,
            block=SAMPLE_RATE // 5,
        )
        yield stream.chunks(), stream.spoken
