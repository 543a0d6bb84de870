"""Recording takes: ask for each word, cut it out, and save it or ask again."""

import itertools
import logging
import os
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lipvox import limits
from lipvox.apps.record.segmenter import LONGEST_SECONDS, Segmenter, Utterance
from lipvox.data.folders import media_files
from lipvox.data.words import checked_word, normalise_word
from lipvox.media.chunks import SAMPLE_RATE, Picture
from lipvox.media.sources import Source
from lipvox.media.writer import write_media
from lipvox.storage import PathLike, explain
from lipvox.vision.mouth import Mouth
from lipvox.vision.tracker import MouthTracker
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

#: A file cannot be asked again: one sound too many or too few puts the takes after it under other words.
_CHECK = "check that the saved takes hold the right words"
_SILENT_SECONDS = 5.0
_QUIETEST_PEAK_DB = -60.0
#: A sound this much fainter than the take before is a breath or a rustle.
_FAINTER_DB = 25.0
_FULL_SCALE, _CLIPPED_SAMPLES = 0.98, 8
_LEAST_MOUTH_SHARE = 0.8
_LEAST_PICTURE_RATE = 8


@dataclass(frozen=True)
class Prompt:
    word: str
    take: int  #: counted from 1
    folder: Path
    complaint: str | None = None  #: why it is asked for again


@dataclass(frozen=True)
class Saved:
    word: str
    path: Path
    start: float  #: seconds of input
    end: float


@dataclass(frozen=True)
class Reading:
    """What to show while waiting for a take."""

    time: float
    level_db: float
    noise_db: float
    picture: Picture | None
    mouth: Mouth | None


def record(
    folder: PathLike, words: Sequence[str], source: Source, takes: int = 5
) -> Generator[Prompt | Reading | Saved, None, None]:
    """Record, word by word, until each word's sub-folder holds `takes` takes. Those already there count."""
    try:
        prompts = deque(_missing(Path(folder), words, takes))
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise explain(folder, error) from None
    if not prompts:
        log.warning("%s: every word has its takes already; ask for more with --takes", folder)
        return
    asked, least_peak = False, _QUIETEST_PEAK_DB
    with closing(_utterances(source)) as events:
        for event in events:
            prompt = prompts[0]
            if isinstance(event, Reading):
                yield event
                if not asked:  # not before the devices are open
                    asked = True
                    yield prompt
                continue
            complaint = _complaint(event, least_peak, source.has_pictures) if event else "nothing was heard"
            if complaint or not event:
                yield replace(prompt, complaint=complaint)
                continue
            yield _save(event, prompts.popleft(), source.has_pictures)
            least_peak = max(event.peak_db - _FAINTER_DB, _QUIETEST_PEAK_DB)
            if not prompts:
                if not source.live and any(isinstance(event, Utterance) for event in events):
                    log.warning("the input holds more than was asked for; %s", _CHECK)
                return
            yield prompts[0]
    raise LipvoxError(
        f"the input ended before take {prompts[0].take} of {prompts[0].word!r}, with {len(prompts)} "
        f"missing; {_CHECK}"
    )


def _missing(folder: Path, words: Sequence[str], takes: int) -> Iterator[Prompt]:
    limits.WORDS.check(len(words), folder)
    limits.TAKES.check(len(words) * takes, folder)
    existing = {normalise_word(e.name): e for e in folder.iterdir() if e.is_dir()} if folder.exists() else {}
    caseless: dict[str, str] = {}
    for word in dict.fromkeys(checked_word(word, folder) for word in words):
        if word.startswith(".") or set(word) & set('/\\:*?"<>|' if os.name == "nt" else "/"):
            raise LipvoxError(f"{word!r} cannot be a folder's name; call the word something else")
        # On Windows and macOS these would share a folder, and their takes one label.
        for other in (caseless.setdefault(word.casefold(), word), *([] if word in existing else existing)):
            if other != word and other.casefold() == word.casefold():
                raise LipvoxError(f"{word!r} and {other!r} differ only in letter case; use one spelling")
        done = len(media_files(existing[word])) if word in existing else 0
        yield from (Prompt(word, take + 1, existing.get(word, folder / word)) for take in range(done, takes))


def _utterances(source: Source) -> Generator[Reading | Utterance | None, None, None]:
    """Readings all along, each utterance, and None after every long silence."""
    segmenter, finder = Segmenter(), MouthTracker()
    picture = mouth = None
    quiet_since = 0.0
    with closing(source.chunks()) as chunks:
        for chunk in chunks:
            if isinstance(chunk, Picture):
                picture, mouth = chunk, finder.find(chunk)
                segmenter.see(picture, mouth is not None)
                continue
            yield Reading(chunk.time, segmenter.level_db, segmenter.noise_db, picture, mouth)
            utterances = list(segmenter.hear(chunk.samples))
            yield from utterances
            now = chunk.time + len(chunk.samples) / SAMPLE_RATE
            if segmenter.speaking or utterances:
                quiet_since = now
            elif now - quiet_since > _SILENT_SECONDS:
                quiet_since = now
                yield None
    yield from segmenter.finish()


def _complaint(utterance: Utterance, least_peak: float, filming: bool) -> str | None:
    if utterance.endless:
        return f"the sound went on for over {LONGEST_SECONDS} s: find a quieter place"
    if np.count_nonzero(np.abs(utterance.samples) >= _FULL_SCALE) >= _CLIPPED_SAMPLES:
        return "the sound was clipped: move back, or turn the microphone down"
    if utterance.peak_db < least_peak:
        return "the sound was too faint: move closer, or turn the microphone up"
    if filming:
        if len(utterance.pictures) < _LEAST_PICTURE_RATE * len(utterance.samples) / SAMPLE_RATE:
            return "too few pictures came: check the camera and add light"
        if np.mean([seen for _, seen in utterance.pictures]) < _LEAST_MOUTH_SHARE:
            return "no mouth was seen: face the camera, or use --no-camera"
    return None


def _save(utterance: Utterance, prompt: Prompt, filming: bool) -> Saved:
    try:
        prompt.folder.mkdir(exist_ok=True)
    except OSError as error:
        raise explain(prompt.folder, error) from None
    taken = {entry.stem for entry in prompt.folder.iterdir()}
    name = next(name for number in itertools.count(1) if (name := f"{number:02}") not in taken)
    path = prompt.folder / f"{name}{'.mkv' if filming else '.wav'}"
    pictures = (
        (picture.time - utterance.start, picture.bgr()) for picture, _ in utterance.pictures if filming
    )
    write_media(path, utterance.samples, pictures, overwrite=False)
    return Saved(prompt.word, path, utterance.start, utterance.start + len(utterance.samples) / SAMPLE_RATE)
