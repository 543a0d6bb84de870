"""The folder of takes behind the page. It is the one that `record` fills and `train` reads."""

import threading
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from lipvox import limits
from lipvox.apps.record.filing import Cut, WordFolder, word_folders
from lipvox.data.folders import empty_folders, media_files, read_folder
from lipvox.data.words import checked_word, normalise_word
from lipvox.media.chunks import SAMPLE_RATE
from lipvox.storage import check_folder, explain
from lipvox_hw.errors import LipvoxError

#: Hidden, so that `train` does not take it for a word.
NOT_COMMANDS = ".not-commands"

#: Each word's takes. Those under None are no command.
Listing = dict[str | None, list[Path]]


class Workspace:
    """A name from the page is only looked up, or checked as `record` checks a word. It is never a path."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.not_commands, self._changing = folder, folder / NOT_COMMANDS, threading.Lock()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise explain(folder, error) from None
        check_folder(folder)

    def listing(self) -> Listing:
        """Words in the order of their names, those without a take too."""
        words: dict[str, list[Path]] = {word: [] for word in self._empty_folders()}
        with suppress(LipvoxError):  # there is no take yet; anything worse is told by training
            for take in read_folder(self.folder, warn=lambda *_: None):
                words.setdefault(take.label, []).append(take.path)
        ignored = media_files(self.not_commands) if self.not_commands.is_dir() else []
        return {word: words[word] for word in sorted(words)} | {None: ignored}

    def name_of(self, take: Path) -> str:
        return ascii(take.relative_to(self.folder).as_posix())[1:-1]  # a file's name need not be text

    def take(self, name: str) -> Path:
        for takes in self.listing().values():
            for take in takes:
                if self.name_of(take) == name:
                    return take
        raise LipvoxError("that take is no longer there")

    def fingerprint(self, listing: Listing) -> str:
        """It changes whenever training would see other takes."""
        stamps = [(self.name_of(t), t.stat().st_mtime_ns) for takes in listing.values() for t in takes]
        return sha256(repr(stamps).encode()).hexdigest()

    def add_words(self, words: list[str]) -> None:
        with self._changing:
            limits.WORDS.check(len(words) + len(self.listing()) - 1, "the words")
            for each in word_folders(self.folder, [checked_word(word, "cannot add it") for word in words]):
                each.path.mkdir(exist_ok=True)

    def delete_word(self, word: str) -> None:
        """With its takes. Whatever else lies in its folder stays."""
        with self._changing:
            for take in self.listing().get(word, ()):
                take.unlink()
            if folder := self._empty_folders().get(word):
                folder.rmdir()

    def add_take(self, word: str | None, cut: Cut) -> Path:
        with self._changing:
            if word is None:
                limits.IGNORED_SECONDS.check(len(cut.samples) // SAMPLE_RATE, "this sound")
                return WordFolder("", self.not_commands, []).save(cut).path
            return word_folders(self.folder, [word])[0].save(cut).path

    def _empty_folders(self) -> dict[str, Path]:
        return {normalise_word(each.name): each for each in empty_folders(self.folder)}
