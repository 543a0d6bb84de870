"""Whether the takes in a file sound like the words that their order makes them."""

from collections.abc import Iterator, Sequence
from itertools import combinations, groupby, pairwise

import numpy as np

from lipvox.frontend.dtw import comparable, dtw_distance
from lipvox.media.chunks import Samples

#: Takes that are compared on each side of a change of word.
_REACH = 8
#: Another place for the change must lessen the scatter by this much of a take's usual share of it.
_CLEAR_GAIN = 0.2
_LEAST_SCATTER = 0.01  # as among copies of one take
#: Two words differ by more than this times what their own takes do. Judging that needs three of each.
_LEAST_CONTRAST, _ENOUGH_TAKES = 1.08, 3
#: Two sounds are one take if, joined, they lie within this share of their own distance to the other takes.
_JOINED_SHARE = 0.95


def doubts(takes: Sequence[Samples], words: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each take at which the sound disagrees with `words`, one for each take, and how."""
    features = comparable(takes)
    groups = [list(group) for _, group in groupby(range(len(words)), words.__getitem__)]
    for before, after in pairwise(groups):
        near, stated = before[-_REACH:] + after[:_REACH], len(before[-_REACH:])
        distances = np.zeros((len(near),) * 2)
        for i, j in combinations(range(len(near)), 2):
            distances[i, j] = distances[j, i] = dtw_distance(features[near[i]], features[near[j]])
        scatter = {cut: _scatter(distances, cut) for cut in range(1, len(near))}
        best, first, second = min(scatter, key=scatter.__getitem__), words[before[0]], words[after[0]]
        usual = max(scatter[best] / max(len(near) - 2, 1), _LEAST_SCATTER)
        if scatter[stated] - scatter[best] > _CLEAR_GAIN * usual:
            yield near[best], f"{first!r} sounds as if it were said {len(before) + best - stated} times"
        elif min(len(before), len(after)) >= _ENOUGH_TAKES and (
            distances[:stated, stated:].mean() <= _LEAST_CONTRAST * 2 * usual
        ):
            yield after[0], f"{second!r} sounds the same as {first!r}"
    for group in groups:
        for place, pair in enumerate(pairwise(group)):
            if others := group[:place][-2:] + group[place + 2 :][:2]:
                parts = [features[take] for take in pair]
                *apart, joined = (
                    min(dtw_distance(part, features[other]) for other in others)
                    for part in (*parts, np.concatenate(parts))
                )
                if joined < _JOINED_SHARE * min(apart):
                    yield pair[1], f"a pause seems to cut a take of {words[pair[0]]!r} in two"


def _scatter(distances: np.ndarray, cut: int) -> float:
    """Within the groups before and after `cut`."""
    return sum(block.sum() / (2 * len(block)) for block in (distances[:cut, :cut], distances[cut:, cut:]))
