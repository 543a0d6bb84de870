"""The takes that a user names by folders and lists."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lipvox import limits
from lipvox.data.folders import read_folder
from lipvox.data.lists import read_list
from lipvox.data.takes import Take
from lipvox.data.words import checked_word
from lipvox.storage import PathLike

#: A folder of words or a CSV list, several of those, or takes already listed.
Recordings = PathLike | Sequence[PathLike | Take]


def read_takes(recordings: Recordings) -> list[Take]:
    """The takes of each folder, sorted, and of each CSV list, in its order."""
    takes: list[Take] = []
    seen = set()  # takes that came twice would be tested against themselves
    for source in [recordings] if isinstance(recordings, str | os.PathLike) else recordings:
        if isinstance(source, Take):
            takes.append(_checked(source))
        elif (place := os.path.realpath(source)) not in seen:
            seen.add(place)
            takes += read_folder(Path(source)) if Path(source).is_dir() else read_list(Path(source))
        limits.TAKES.check(len(takes), "the takes" if isinstance(source, Take) else source)
    return takes


def _checked(take: Take) -> Take:
    """One that a program made."""
    words = [take.words] if isinstance(take.words, str) else take.words
    return replace(take, path=Path(take.path), words=tuple(checked_word(word, take.path) for word in words))
