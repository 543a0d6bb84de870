"""The takes that a user names with one path."""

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

#: A folder with one sub-folder a word, a CSV list, or takes already listed.
Recordings = PathLike | Sequence[Take]


def read_takes(path: Recordings) -> list[Take]:
    """The takes of a folder with one sub-folder a word, sorted, or of a CSV list, in its order."""
    if isinstance(path, str | os.PathLike):
        takes = read_folder(Path(path)) if Path(path).is_dir() else read_list(Path(path))
        limits.TAKES.check(len(takes), path)
        return takes
    limits.TAKES.check(len(path), "the takes")
    return list(map(_checked, path))


def _checked(take: Take) -> Take:
    """One that a program made."""
    words = [take.words] if isinstance(take.words, str) else take.words
    return replace(take, path=Path(take.path), words=tuple(checked_word(word, take.path) for word in words))
