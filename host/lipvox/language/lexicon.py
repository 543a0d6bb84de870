"""Pronunciations, in the notation of the CMU Pronouncing Dictionary: a word, then its phones."""

import re
from dataclasses import dataclass
from functools import cached_property

from lipvox.data.words import checked_word, normalise_word
from lipvox.storage import PathLike, read_text
from lipvox_hw.errors import LipvoxError

Pronunciation = tuple[str, ...]

_COMMENT = re.compile(r"^\s*;;;.*|(^|\s)#.*")
#: A word with spaces is quoted, or ends at a tab. A number in brackets marks a further pronunciation.
_ENTRY = re.compile(r'(?:"(?P<quoted>[^"]+)"(?:\(\d+\))?(?=\s|$)|(?P<plain>[^\t]+(?=\t)|\S+))(?P<phones>.*)')
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_STRESS = re.compile(r"(?<=\b[AEIOU][AEHORWXY])[012]\b")
_NUMBER = re.compile(r"(?:^| )(\d*\.\d+)(?: |$)")


@dataclass(frozen=True)
class Lexicon:
    entries: dict[str, tuple[Pronunciation, ...]]  #: each word's pronunciations, in the file's order
    name: str = "the lexicon"

    def pronunciations(self, word: str) -> tuple[Pronunciation, ...]:
        """A word's entries, or failing that those of the same word in another letter case."""
        found = self.entries.get(word) or self._caseless.get(word.casefold())
        if not found:
            raise LipvoxError(f"{self.name}: no pronunciation of {word!r}; add a line with its phones")
        return found

    @cached_property
    def _caseless(self) -> dict[str, tuple[Pronunciation, ...]]:
        return {word.casefold(): found for word, found in self.entries.items()}


def read_lexicon(path: PathLike) -> Lexicon:
    return parse_lexicon(read_text(path), str(path))


def parse_lexicon(text: str, name: str = "lexicon") -> Lexicon:
    """ARPAbet's stress digits are dropped: a user's few takes cannot train three models of each vowel."""
    entries: dict[str, dict[Pronunciation, None]] = {}
    for number, line in enumerate(text.split("\n"), start=1):
        entry = _ENTRY.match(_COMMENT.sub("", line).strip())
        if not entry:
            continue
        where = f"{name}, line {number}"
        word = checked_word(entry["quoted"] or _VARIANT.sub("", entry["plain"].strip()), where)
        phones = _STRESS.sub("", normalise_word(entry["phones"]))
        if not phones:
            raise LipvoxError(f"{where}: {word!r} has no phones; write them after it, with spaces between")
        if probability := _NUMBER.search(phones):
            raise LipvoxError(f"{where}: {probability[1][:20]} is not a phone; remove the probabilities")
        entries.setdefault(word, {})[tuple(phones.split())] = None
    if not entries:
        raise LipvoxError(f"{name}: no words; write one a line, followed by its phones")
    return Lexicon({word: tuple(found) for word, found in entries.items()}, name)
