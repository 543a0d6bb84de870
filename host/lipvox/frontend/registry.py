"""The features and mouth finders that a model can name: lipvox's own, and those of other packages."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pkgutil import resolve_name
from typing import Any, Protocol

import numpy as np

from lipvox.data.words import quoted
from lipvox.frontend.sliding import Context, Floats
from lipvox.frontend.spectrum import HOP, MelBands
from lipvox.media.chunks import Picture, Samples
from lipvox.scorer.interface import Scorer
from lipvox.vision.mouth import Mouth, MouthFinder
from lipvox_hw.errors import LipvoxError

# Listed by name, so that only what a model uses is imported.
SOUND_FEATURES = {
    "cepstra": "lipvox.frontend.cepstra:STACKED_CEPSTRA",
    "mfcc": "lipvox.papers.mfcc:MFCC",
}
LIP_FEATURES = {
    "levelled-dct": "lipvox.frontend.levelled_dct:LEVELLED_DCT",
    "dct": "lipvox.frontend.mouth_dct:STACKED_DCT",
    "shape": "lipvox.frontend.lip_readings:SHAPE",
    "symbol": "lipvox.frontend.lip_readings:SYMBOL",
    "plain-dct": "lipvox.papers.plain_dct:PLAIN_DCT",
}
MOUTH_FINDERS = {
    "mesh": "lipvox.vision.mesh_tracker:MeshTracker",
    "tracker": "lipvox.vision.tracker:MouthTracker",
    "close-up": "lipvox.vision.close_up:CloseUp",
    "eye-lines": "lipvox.papers.eye_lines:EyeLineFinder",
    "skin-gradient": "lipvox.papers.skin_gradient:SkinGradientFinder",
}

#: Measures one mouth in one stream's pictures, or gives None.
LipMeter = Callable[[Picture, Mouth], Floats | None]


_AS_MEASURED = Context(0, 0, lambda measurements: measurements)


class SoundMeter(Protocol):
    """Measures one stream, and may keep state."""

    def push(self, samples: Samples, *, last: bool = False) -> Floats:
        """[frames, numbers]: one row for every 160 samples, in order. Rows may be held back until `last`."""


@dataclass(frozen=True, kw_only=True)
class SoundFeature:
    #: Makes a new meter. Without one the measurements are the power in `bands`, which trains fastest.
    meter: Callable[[], SoundMeter] | None = None
    context: Context = _AS_MEASURED  #: from measurements to feature vectors
    bands: MelBands = field(default_factory=MelBands)  #: also for the SNR estimate, VAD and augmentation

    def measured(self, samples: Samples, power: Floats) -> Floats:
        """Of a whole recording, whose power in `bands` is known."""
        rows = self.meter().push(samples, last=True) if self.meter else power
        if self.meter and len(rows) != len(samples) // HOP:
            raise LipvoxError(
                f"the sound meter gave {len(rows)} rows for {len(samples)} samples, not one for each {HOP}"
            )
        return rows[: len(power)]


@dataclass(frozen=True)
class LipFeature:
    size: int  #: numbers measured in each picture
    meter: Callable[[Scorer], LipMeter]  #: a new meter, which may keep state and use a board's lip unit
    context: Context = _AS_MEASURED  #: from measurements, one every 10 ms, to feature vectors
    #: A take's measurements as another sitting might have given them: other light, another pose.
    varied: Callable[[Floats, np.random.Generator], Floats] = lambda measurements, _: measurements
    continuous: bool = True  #: whether a value between two pictures' measurements means anything
    uses_board: bool = False
    symbols: int = 0  #: if the feature is itself a symbol, from 1 to this many: it needs no codebook


def sound_feature(name: str) -> SoundFeature:
    return listed_kind(SOUND_FEATURES, name, "sound feature")


def lip_feature(name: str) -> LipFeature:
    return listed_kind(LIP_FEATURES, name, "lip feature")


def mouth_finder(name: str) -> MouthFinder:
    return listed_kind(MOUTH_FINDERS, name, "mouth finder")()


def listed_kind(kinds: dict[str, str], name: str, what: str) -> Any:
    """A package adds a "lip feature" as an entry point of the group `lipvox.lip_features`, and so on."""
    if name not in kinds:
        kinds = kinds | _plugins(what)
    if name not in kinds:
        raise LipvoxError(
            f"there is no {what} {quoted(name)}; choose from {', '.join(kinds)}, "
            "or install the package that has it"
        )
    try:
        return resolve_name(kinds[name])
    except (ImportError, AttributeError) as error:
        raise LipvoxError(f"the {what} {name!r} cannot be loaded: {error}") from None


@cache
def _plugins(what: str) -> dict[str, str]:
    from importlib.metadata import entry_points  # slow, and lipvox's own kinds do without it

    return {point.name: point.value for point in entry_points(group=f"lipvox.{what.replace(' ', '_')}s")}
