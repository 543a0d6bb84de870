"""Checking the words that a user names against those that a model knows."""

import difflib
from collections.abc import Sequence

from lipvox.data.words import checked_word
from lipvox_hw.errors import LipvoxError

_LISTED = 8


def known_word(text: str, labels: Sequence[str], where: str, *, sentences: bool = False) -> str:
    """The label that `text` spells. With `sentences`, a series of labels will do."""
    word = checked_word(text, where)
    if word in labels or (sentences and set(word.split()) <= set(" ".join(labels).split())):
        return word
    caseless = {label.casefold(): label for label in labels}
    if close := difflib.get_close_matches(word.casefold(), caseless, 1):
        raise LipvoxError(f"{where}: the model has no word {word!r}; did you mean {caseless[close[0]]!r}?")
    listed = ", ".join([*labels[:_LISTED], *["..."] * (len(labels) > _LISTED)])
    raise LipvoxError(f"{where}: the model has no word {word!r}; it knows {listed}")
