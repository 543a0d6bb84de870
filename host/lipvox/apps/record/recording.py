"""Recording takes: ask for each word, cut it out, and save it or ask again."""

import logging
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lipvox import limits
from lipvox.apps.record.filing import Cut, Saved, WordFolder, word_folders
from lipvox.apps.record.grouping import doubts
from lipvox.apps.record.segmenter import LONGEST_SECONDS, Segmenter, Utterance
from lipvox.frontend.encoder import FrontEndConfig
from lipvox.frontend.registry import mouth_finder
from lipvox.media.chunks import SAMPLE_RATE, Picture
from lipvox.media.sources import Source
from lipvox.pretrained import fetch_face_models
from lipvox.storage import PathLike
from lipvox.vision.hints import Hints
from lipvox.vision.mouth import Mouth, MouthFinder
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

_SILENCE = "nothing was heard"
_ZEROS = "the microphone gives only zeros: unmute it, and on macOS allow it under Privacy & Security"
_SILENT_SECONDS = 5.0
_QUIETEST_PEAK_DB = -60.0
#: A sound this much fainter than the take before is a breath or a rustle.
_FAINTER_DB = 25.0
_FULL_SCALE, _CLIPPED_SAMPLES = 0.98, 8
_LEAST_MOUTH_SHARE = 0.8  # a little over what training asks
_LEAST_PICTURE_RATE = 8
#: A slow host spends at most this share of its time on finding the mouth, but looks this often.
_LOOKING_SHARE, _LONGEST_UNLOOKED_SECONDS = 0.4, 0.2


@dataclass(frozen=True)
class Prompt:
    word: str
    take: int  #: counted from 1
    complaint: str | None = None  #: why it is asked for again


@dataclass(frozen=True)
class Reading:
    """What to show while waiting for a take."""

    time: float
    level_db: float
    noise_db: float
    picture: Picture | None
    mouth: Mouth | None
    hint: str | None = None  #: what would make the lips easier to read


def record(
    folder: PathLike, words: Sequence[str], source: Source, takes: int = 5, finder: str = "mesh"
) -> Generator[Prompt | Reading | Saved]:
    """Record, word by word, until each word's sub-folder holds `takes` takes. Those already there count."""
    limits.TAKES.check(len(words) * takes, folder)
    folders = word_folders(Path(folder), words)
    if all(len(each.takes) >= takes for each in folders):
        log.warning("%s: every word has its takes already; ask for more with --takes", folder)
        return
    if finder == "mesh" and source.has_pictures:
        fetch_face_models()
    with closing(_events(source, mouth_finder(finder))) as events:
        yield from (_by_asking if source.live else _from_file)(events, folders, takes)


def _by_asking(
    events: Iterable[Reading | Cut | str], folders: list[WordFolder], takes: int
) -> Iterator[Prompt | Reading | Saved]:
    due = deque(each for each in folders for _ in range(len(each.takes), takes))
    for number, event in enumerate(events):
        if isinstance(event, Reading):
            yield event
            if number:  # the first shows that the devices are open
                continue
        elif isinstance(event, Cut):
            yield due.popleft().save(event)
            if not due:
                return
        yield Prompt(due[0].word, len(due[0].takes) + 1, event if isinstance(event, str) else None)


def _from_file(
    events: Iterable[Reading | Cut | str], folders: list[WordFolder], takes: int
) -> Iterator[Reading | Saved]:
    """One sound too many or too few would put later takes under other words, so all are checked first."""
    cuts: list[Cut] = []
    for event in events:
        if isinstance(event, Reading):
            yield event
        elif isinstance(event, Cut):
            cuts.append(event)
        elif event not in (_SILENCE, _ZEROS):
            log.warning("after take %d, a sound is left out: %s", len(cuts), event)
    saved = {each.word: each.holds(cuts) for each in folders}
    # The file holds every take, or else those that were missing when it was first given.
    places = [each for each in folders for _ in range(takes)]
    wanted = f"{len(places)}"
    if len(cuts) != len(places):
        lacks = {each.word: max(takes - len(each.takes), 0) + len(saved[each.word]) for each in folders}
        places = [each for each in folders for _ in range(lacks[each.word])]
        wanted += f", or the {len(places)} that are missing" * (wanted != f"{len(places)}")
    remedy = "nothing is saved: say each word --takes times, in order, and pause only between takes"
    if len(cuts) != len(places):
        starts = ", ".join(f"{cut.start:.1f}" for cut in cuts[:30]) + ", ..." * (len(cuts) > 30)
        found = f"{len(cuts)} takes" + f" (at {starts} s)" * bool(cuts)
        raise LipvoxError(f"the input holds {found}, not {wanted}; {remedy}")
    for place, doubt in doubts([cut.samples for cut in cuts], [each.word for each in places]):
        raise LipvoxError(f"at {cuts[place].start:.1f} s, {doubt}; {remedy}")
    for word, held in saved.items():
        if other := next((places[place].word for place in held if places[place].word != word), None):
            raise LipvoxError(
                f"a take of {other!r} is already saved under {word!r}; delete it, or check the order"
            )
    for place, (cut, each) in enumerate(zip(cuts, places, strict=True)):
        if place not in saved[each.word] and len(each.takes) < takes:
            yield each.save(cut)


def _events(source: Source, finder: MouthFinder) -> Generator[Reading | Cut | str]:
    """Readings all along, each good take, and a complaint for each bad one and each long silence."""
    least_peak = _QUIETEST_PEAK_DB
    with closing(_utterances(source, finder)) as events:
        for event in events:
            if not isinstance(event, Utterance):
                yield event
            elif complaint := _complaint(event, least_peak, source.has_pictures):
                yield complaint
            else:
                least_peak = max(event.peak_db - _FAINTER_DB, _QUIETEST_PEAK_DB)
                yield Cut.of(event, source.has_pictures)


def _utterances(source: Source, finder: MouthFinder) -> Generator[Reading | Utterance | str]:
    segmenter, hints, warned = Segmenter(), Hints(), set[str]()
    picture = mouth = hint = None
    quiet_since, has_signal, look_at = 0.0, False, 0.0
    with closing(source.chunks()) as chunks:
        for chunk in chunks:
            if isinstance(chunk, Picture):
                if chunk.time >= look_at or not source.live:
                    began = time.perf_counter()
                    picture, mouth = chunk, finder.find(chunk)
                    hint = hints.update(picture.time, mouth)
                    spent = time.perf_counter() - began
                    look_at = chunk.time + min(spent / _LOOKING_SHARE, _LONGEST_UNLOOKED_SECONDS)
                segmenter.see(chunk, mouth is not None)
                continue
            yield Reading(chunk.time, segmenter.level_db, segmenter.noise_db, picture, mouth, hint)
            utterances = list(segmenter.hear(chunk.samples))
            if utterances and hint and hint not in warned:
                warned.add(hint)
                log.warning("your lips will be hard to read; %s", hint)
            yield from utterances
            now = chunk.time + len(chunk.samples) / SAMPLE_RATE
            has_signal |= bool(chunk.samples.any())
            if segmenter.speaking or utterances:
                quiet_since = now
            elif now - quiet_since > _SILENT_SECONDS:
                yield _SILENCE if has_signal else _ZEROS
                quiet_since, has_signal = now, False
    yield from segmenter.finish()


def _complaint(utterance: Utterance, least_peak: float, filming: bool) -> str | None:
    if utterance.endless:
        return f"the sound went on for over {LONGEST_SECONDS} s: find a quieter place"
    if np.count_nonzero(np.abs(utterance.samples) >= _FULL_SCALE) >= _CLIPPED_SAMPLES:
        return "the sound was clipped: move back, or turn the microphone down"
    if utterance.peak_db < least_peak:
        return "the sound was too faint: move closer, or turn the microphone up"
    if filming:
        seconds = len(utterance.samples) / SAMPLE_RATE
        times = np.array([picture.time - utterance.start for picture, _ in utterance.pictures])
        if len(times) < _LEAST_PICTURE_RATE * seconds or not _is_covered(times, seconds):
            return (
                "too few pictures came from the camera: add light, close other programs, or use --no-camera"
            )
        if not _is_covered(times[[seen for _, seen in utterance.pictures]], seconds):
            return "no mouth was seen: face the camera, or use --no-camera"
    return None


def _is_covered(times: np.ndarray, seconds: float) -> bool:
    """As training counts it: over a long gap between pictures, the lips are unseen."""
    gaps = np.diff(times, prepend=0, append=seconds)
    return gaps[gaps <= FrontEndConfig.bridged].sum() >= _LEAST_MOUTH_SHARE * seconds
