"""A file in which its word is said several times, cut into those takes."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from lipvox.frontend.dtw import comparable, dtw_distance
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.frontend.spectrum import HOP
from lipvox.frontend.vad import bursts
from lipvox.training.examples import Example

#: Frames. The longer ones keep a phrase with a pause inside it whole.
_PAUSES = 20, 40, 60, 90
#: So many takes of a word lie within this distance. Two might be the parts of a phrase, and must be nearer.
_ALIKE = (2, 3, 4), (0.5, 0.6, 0.72)
_ALTERNATING = 1.3  # neighbours differ this much more than every second piece, if each take has two parts


def repetitions(example: Example) -> list[Example]:
    """Its takes, if pauses divide it into pieces that all sound alike. Otherwise, itself."""
    take, words = example.take, example.take.label.split()
    for pause in _PAUSES if example.audible and not take.is_sentence else ():
        pieces = bursts(example.power, pause)
        if len(pieces) < 2:
            break
        if len(pieces) == len(words) and len(set(words)) == 1:  # such as "go go"
            break
        features = comparable([example.clip.samples[p.start * HOP : p.stop * HOP] for p in pieces])
        next_one, next_but_one = (
            np.median([*map(dtw_distance, features, features[step:], strict=False)] or 1) for step in (1, 2)
        )
        if next_one < min(np.interp(len(pieces), *_ALIKE), _ALTERNATING * next_but_one + 0.01):
            cuts = [
                0,
                *((first.stop + second.start) // 2 for first, second in pairwise(pieces)),
                len(example),
            ]
            return [_piece(example, *ends) for ends in pairwise(cuts)]
    return [example]


def _piece(example: Example, first: int, last: int) -> Example:
    start, end = ((example.take.start or 0) + frame / FRAME_RATE for frame in (first, last))
    row = f"{example.take.row or example.take.path.parent}, {start:.1f} to {end:.1f} s"
    return replace(example.part(first, last), take=replace(example.take, start=start, end=end, row=row))
