"""The folder that `record` fills: one sub-folder a word, with numbered takes."""

import itertools
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lipvox import limits
from lipvox.apps.record.segmenter import Utterance
from lipvox.data.folders import media_files
from lipvox.data.words import checked_word, normalise_word
from lipvox.media.chunks import SAMPLE_RATE, Samples
from lipvox.media.files import read_sound
from lipvox.media.writer import encoded_media
from lipvox.storage import check_folder, explain, write_bytes
from lipvox_hw.errors import LipvoxError


@dataclass(frozen=True)
class Saved:
    word: str
    path: Path
    start: float  #: seconds of input
    end: float


@dataclass(frozen=True, eq=False)
class Cut:
    """A take that is ready to be saved. Its pictures are encoded, so many can be held at once."""

    start: float
    samples: Samples
    suffix: str
    content: bytes

    @staticmethod
    def of(utterance: Utterance, filming: bool) -> Cut:
        start, samples, suffix = utterance.start, utterance.samples, ".mkv" if filming else ".wav"
        pictures = ((picture.time - start, picture.bgr()) for picture, _ in utterance.pictures if filming)
        return Cut(start, samples, suffix, encoded_media(f"take{suffix}", samples, pictures))


@dataclass
class WordFolder:
    word: str
    path: Path
    takes: list[Path]

    def save(self, cut: Cut) -> Saved:
        try:
            self.path.mkdir(exist_ok=True)
            taken = {entry.stem for entry in self.path.iterdir()}
        except OSError as error:
            raise explain(self.path, error) from None
        name = next(name for number in itertools.count(1) if (name := f"{number:02}") not in taken)
        write_bytes(path := self.path / f"{name}{cut.suffix}", cut.content, overwrite=False)
        self.takes.append(path)
        return Saved(self.word, path, cut.start, cut.start + len(cut.samples) / SAMPLE_RATE)

    def holds(self, cuts: Sequence[Cut]) -> set[int]:
        """The places of those that are saved here already."""
        places: set[int] = set()
        for take in self.takes:
            with suppress(LipvoxError):  # a damaged file is none of them
                saved = read_sound(take)
                same = (place for place, cut in enumerate(cuts) if _begins_with(saved, cut.samples))
                places.update(itertools.islice((place for place in same if place not in places), 1))
        return places


def word_folders(folder: Path, words: Sequence[str]) -> list[WordFolder]:
    """Where each word's takes go. It is made sure now that they can be saved."""
    limits.WORDS.check(len(words), folder)
    try:
        existing = (
            {normalise_word(e.name): e for e in folder.iterdir() if e.is_dir()} if folder.exists() else {}
        )
        caseless: dict[str, str] = {}
        found = []
        for word in dict.fromkeys(checked_word(word, folder) for word in words):
            if word.startswith(".") or set(word) & set('/\\:*?"<>|' if os.name == "nt" else "/"):
                raise LipvoxError(f"{word!r} cannot be a folder's name; call the word something else")
            # On Windows and macOS these would share a folder, and their takes one label.
            for other in (
                caseless.setdefault(word.casefold(), word),
                *([] if word in existing else existing),
            ):
                if other != word and other.casefold() == word.casefold():
                    raise LipvoxError(f"{word!r} and {other!r} differ only in letter case; use one spelling")
            path = existing.get(word, folder / word)
            found.append(WordFolder(word, path, media_files(path) if word in existing else []))
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise explain(folder, error) from None
    for place in {each.path if each.word in existing else folder for each in found}:
        check_folder(place)
    return found


def _begins_with(saved: Samples, samples: Samples) -> bool:
    """To within 16 bits. In a video, the last picture may outlast the sound."""
    return len(saved) >= len(samples) and np.abs(saved[: len(samples)] - samples).max() < 1e-4
