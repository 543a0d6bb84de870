"""Voice activity detection (VAD): where in a take something is said."""

from itertools import compress

import numpy as np

from lipvox.frontend.noise_floor import BRIEF, floor_db
from lipvox.frontend.sliding import Floats, moving_mean
from lipvox.frontend.spectrum import decibels, grouped

_DEEPEST_DB = 35
_ABOVE_FLOOR_DB = 3.5
_LEAST_SHARE = 0.13
#: A click is briefer than a syllable, and a breath fainter.
_VOICED_SHARE, _SYLLABLE_FRAMES = 0.35, 8
_GROUPS, _LEAST_RANGE_DB, _LEAST_CHANGE_DB = 8, 6.0, 0.05


def is_audible(power: Floats) -> bool:
    """Whether it is more than silence, steady noise or a tone, even if it is cut close and has no pause."""
    groups = grouped(power, _GROUPS)
    ranges = decibels(moving_mean(groups, BRIEF).max(axis=0)) - floor_db(groups)
    level = decibels(power.sum(axis=1))
    changes = np.abs(np.diff(level))[level[1:] > level.max() - _DEEPEST_DB]  # a tone has none
    return bool(ranges.mean() >= _LEAST_RANGE_DB and changes.size and np.median(changes) > _LEAST_CHANGE_DB)


def loud_frames(power: Floats) -> np.ndarray:
    """The numbers of the frames that stand out. There is always one."""
    return _loud(_activity(power))


def active_frames(power: Floats, longest_gap: int | None = None) -> slice:
    """From the first frame that stands out to the last; without small bursts that lie beyond a gap."""
    found = bursts(power, longest_gap or len(power))
    return slice(found[0].start, found[-1].stop)


def bursts(power: Floats, longest_gap: int) -> list[slice]:
    """The stretches of speech that longer gaps divide. There is always one."""
    activity = _activity(power)
    active = _loud(activity)
    runs = np.split(active, np.flatnonzero(np.diff(active) > longest_gap) + 1)
    sizes = np.array([np.count_nonzero(activity[run] >= _VOICED_SHARE * activity.max()) for run in runs])
    spoken = compress(runs, sizes >= min(_SYLLABLE_FRAMES, sizes.max()))
    return [slice(int(run[0]), int(run[-1]) + 1) for run in spoken]


def _activity(power: Floats) -> Floats:
    """Every band counts alike, so that rumble and a ringing room, which fill few, count little."""
    level = decibels(power)
    floors = np.maximum(floor_db(power) + _ABOVE_FLOOR_DB, level.max() - _DEEPEST_DB)
    return np.maximum(level - floors, 0).mean(axis=1)


def _loud(activity: Floats) -> np.ndarray:
    return np.flatnonzero(activity >= _LEAST_SHARE * activity.max())
