"""The one spelling under which a word is known."""

import unicodedata

from lipvox import limits
from lipvox.urls import masked
from lipvox_hw.errors import LipvoxError

#: Editors slip these unseen marks around right-to-left text. Joiners stay: Persian spelling needs them.
_UNSEEN = dict.fromkeys(
    [0x61C, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A), 0xFEFF]
)


def quoted(text: str) -> str:
    """Text from a user's file, for a message: unseen characters are shown, and the length is bounded."""
    shown = repr(masked(text))
    return shown if len(shown) <= 240 else f"{shown[:120]}...{shown[-120:]}"


def normalise_word(text: str) -> str:
    """The word as typed, with composed accents and single spaces. Letter case is kept."""
    return unicodedata.normalize("NFC", " ".join(text.translate(_UNSEEN).split()))


def checked_word(text: str, where: object) -> str:
    """`normalise_word`, refusing what cannot be a word. `where` starts the message."""
    word = normalise_word(text)
    if not word:
        raise LipvoxError(f"{where}: the word is empty")
    limits.WORD_CHARACTERS.check(len(word), where)
    if not word.isprintable() and any(unicodedata.category(letter) in ("Cc", "Cs") for letter in word):
        raise LipvoxError(f"{where}: {quoted(word)} holds a character that is not text; rename it")
    return word
