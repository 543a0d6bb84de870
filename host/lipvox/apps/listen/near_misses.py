"""One near miss for each sound, though the decoder may weigh it several times before it is over."""

from lipvox.decoder.results import Candidate, Heard

#: How long a near miss waits for a better reading of the same sound.
_HOLD_SECONDS = 0.6


class NearMisses:
    def __init__(self) -> None:
        self._held: list[Candidate] = []

    def add(self, candidate: Candidate) -> None:
        """Accepted candidates too: they show that what they overlap was not missed."""
        same = [held for held in self._held if _overlap(held.heard, candidate.heard)]
        self._held = [held for held in self._held if held not in same]
        if not candidate.accepted:
            self._held.append(max([*same, candidate], key=lambda each: each.heard.confidence))

    def due(self, time: float) -> list[Candidate]:
        ready = [held for held in self._held if time > held.heard.end + _HOLD_SECONDS]
        self._held = [held for held in self._held if held not in ready]
        return ready


def _overlap(one: Heard, other: Heard) -> bool:
    """By half of the shorter."""
    shared = min(one.end, other.end) - max(one.start, other.start)
    return 2 * shared >= min(one.end - one.start, other.end - other.start)
