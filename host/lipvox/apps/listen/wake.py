"""A wake word, after which one command counts."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

from lipvox.decoder.results import Heard


class WakeGate:
    """`exempt` words, such as one that stops a motor, count at any time."""

    def __init__(
        self, word: str, seconds: float, indices: Mapping[str, int], exempt: Collection[str] = ()
    ) -> None:
        self.word, self.awake_until = word, -math.inf
        self._seconds, self._indices, self._exempt = seconds, indices, exempt

    def admit(self, heard: Heard) -> Heard | None:
        """The command, if it counts. A sentence may begin with the wake word, which is then taken off."""
        if heard.label == self.word:
            self.awake_until = heard.end + self._seconds
            return None
        said = [word.label for word in heard.words]
        taken = next((count for count in range(1, len(said)) if " ".join(said[:count]) == self.word), 0)
        if taken:
            rest, index = heard.words[taken:], self._indices[said[taken]]
            heard = replace(heard, label=" ".join(said[taken:]), index=index, start=rest[0].start, words=rest)
        elif heard.start > self.awake_until and heard.label not in self._exempt:
            return None
        self.awake_until = -math.inf
        return heard
