"""A folder of takes, whose words are named by its sub-folders or its files."""

import logging
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from lipvox.data.takes import Take
from lipvox.data.words import checked_word, normalise_word
from lipvox.storage import explain
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

MEDIA_SUFFIXES = frozenset(
    f".{name}"
    for names in (
        "aac ac3 aif aifc aiff amr ape au caf flac m4a mka mp2 mp3 oga ogg opus sph w64 wav wave weba wma wv",
        "3g2 3gp 3gpp asf avi dv flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf nut ogv ts webm wmv y4m",
    )
    for name in names.split()
)
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}
_DEEPEST = 3
#: Only names tell word/sitting/take from person/word/take. These are plainly not words.
_PERSON = re.compile(r"(speaker|person|talker|user|spk)[ _-]?\d+", re.I)
_SITTING = re.compile(r"(day|week|session|sitting|batch|takes?|mic)[ _-]?\d+|\d{4}-?\d\d-?\d\d.*", re.I)
#: "left", "left_01" or "left (2)", but not a camera's "IMG_0412".
_NAMED = re.compile(r"(?P<word>\D+?)(?:[ _-]*\(?\d{1,3}\)?)?")
_LAYOUT = "give each word a sub-folder of sound or video files"


def read_folder(
    folder: Path, *, loose_files: bool = True, warn: Callable[..., None] = log.warning
) -> list[Take]:
    """The takes whose word is plain. Any other recordings are named."""
    takes, unclear = [], []
    for entry in filter(Path.is_dir, _entries(folder)):
        filled = dict(_filled(entry, _DEEPEST))
        if not filled:
            warn("%s: holds no sound or video files, so it is not a word", entry)
        for place, files in filled.items():
            names = place.relative_to(folder).parts
            words = list(names[:1] if entry in filled else ())
            words += [n for n in names[len(words) :] if not (_PERSON.fullmatch(n) or _SITTING.fullmatch(n))]
            if len(words) == 1:
                speaker = next((n for n in names if _PERSON.fullmatch(n) and n not in words), None)
                takes += [Take(file, (checked_word(words[0], place),), speaker=speaker) for file in files]
            else:
                unclear.append(place)
    files = media_files(folder) if loose_files else []
    loose = _loose_takes(folder, files, {take.label for take in takes}, alone=not (takes or unclear))
    if unclear:
        doubt = (
            f"{_some(unclear)}: it is not plain which folder names the word; name each person's folder, "
            "or call the others day1, speaker1 and so on"
        )
        if not takes:
            raise LipvoxError(doubt)
        warn("left out %s", doubt)
    if not (takes or loose):
        raise LipvoxError(f"{folder}: no takes; {_LAYOUT}")
    if unread := sorted(set(files) - {take.path for take in loose}):
        warn("left out %s: not in the folder of any word", _some(unread))
    return takes + loose


def media_files(folder: Path) -> list[Path]:
    """One word's takes, among whatever else its folder holds."""
    return [entry for entry in _entries(folder) if entry.suffix.lower() in MEDIA_SUFFIXES]


def empty_folders(folder: Path) -> list[Path]:
    """Those of words that are still to be recorded."""
    return [entry for entry in _entries(folder) if entry.is_dir() and not _entries(entry)]


def _loose_takes(folder: Path, files: list[Path], known: Collection[str], *, alone: bool) -> list[Take]:
    """Files called after a word that has a folder. If `alone`, all name their words, or the folder does."""
    names = {file: _NAMED.fullmatch(file.stem) for file in files}
    words = {file: normalise_word(name["word"]) if name else "" for file, name in names.items()}
    own = normalise_word(folder.resolve().name)
    plain = all(re.fullmatch("[^_-]+", word) for word in words.values())  # "left_anna" could be two things
    if alone and all(word == own or re.fullmatch(r"\d{2,3}", file.stem) for file, word in words.items()):
        words = dict.fromkeys(words, own)
    elif not (alone and plain and len(set(words.values())) > 1):
        words = {file: word for file, word in words.items() if word in known}
    return [Take(file, (checked_word(word, file),)) for file, word in words.items()]


def _filled(folder: Path, depth: int) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder that holds recordings, from this one down, with them."""
    if files := media_files(folder):
        yield folder, files
    for entry in filter(Path.is_dir, _entries(folder) if depth else ()):
        yield from _filled(entry, depth - 1)


def _some(paths: list[Path]) -> str:
    return f"{paths[0]} and {len(paths) - 1} more" if paths[1:] else str(paths[0])


def _entries(folder: Path) -> list[Path]:
    """What the user put there, in the same order on every system."""
    try:
        entries = [
            e for e in folder.iterdir() if not e.name.startswith(".") and e.name not in _SYSTEM_FOLDERS
        ]
    except OSError as error:
        raise explain(folder, error) from None
    return sorted(entries, key=lambda entry: (normalise_word(entry.name), entry.name))
