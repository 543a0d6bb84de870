"""A folder with one sub-folder of takes for each word."""

import logging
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


def read_folder(folder: Path) -> list[Take]:
    takes = []
    for entry in _entries(folder):
        if entry.is_dir():
            files = media_files(entry)
            if not files:
                log.warning("%s: holds no sound or video files, so it is not a word", entry)
            takes += [Take(file, (checked_word(entry.name, entry),)) for file in files]
    if not takes:
        raise LipvoxError(f"{folder}: no takes; give each word a sub-folder of sound or video files")
    return takes


def media_files(folder: Path) -> list[Path]:
    """One word's takes, among whatever else its folder holds."""
    return [entry for entry in _entries(folder) if entry.suffix.lower() in MEDIA_SUFFIXES]


def _entries(folder: Path) -> list[Path]:
    """What the user put there, in the same order on every system."""
    try:
        entries = [
            e for e in folder.iterdir() if not e.name.startswith(".") and e.name not in _SYSTEM_FOLDERS
        ]
    except OSError as error:
        raise explain(folder, error) from None
    return sorted(entries, key=lambda entry: (normalise_word(entry.name), entry.name))
