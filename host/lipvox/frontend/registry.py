"""The kinds of feature and mouth finder that a model can name. To add one, write it and list it here."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np

from lipvox.frontend.sliding import Context, Floats
from lipvox.frontend.spectrum import MelBands
from lipvox.media.chunks import Picture
from lipvox.vision.mouth import Mouth, MouthFinder
from lipvox_hw.errors import LipvoxError

if TYPE_CHECKING:
    from lipvox.scorer.interface import Scorer

# Listed by name, so that only what a model uses is imported.
SOUND_FEATURES = {
    "cepstra": "lipvox.frontend.cepstra:STACKED_CEPSTRA",
    "mfcc": "lipvox.papers.mfcc:MFCC",
}
LIP_FEATURES = {
    "dct": "lipvox.frontend.mouth_dct:STACKED_DCT",
    "shape": "lipvox.frontend.lip_readings:SHAPE",
    "symbol": "lipvox.frontend.lip_readings:SYMBOL",
    "plain-dct": "lipvox.papers.plain_dct:PLAIN_DCT",
}
MOUTH_FINDERS = {
    "tracker": "lipvox.vision.tracker:MouthTracker",
    "eye-lines": "lipvox.papers.eye_lines:EyeLineFinder",
    "skin-gradient": "lipvox.papers.skin_gradient:SkinGradientFinder",
}

#: Measures one mouth in one stream's pictures, or gives None.
LipMeter = Callable[[Picture, Mouth], Floats | None]


@dataclass(frozen=True)
class SoundFeature:
    bands: MelBands
    context: Context  #: from mel power to feature vectors


@dataclass(frozen=True)
class LipFeature:
    size: int  #: numbers measured in each picture
    meter: Callable[["Scorer"], LipMeter]  #: a new meter, which may use the board's lip unit
    context: Context  #: from measurements, one every 10 ms, to feature vectors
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
    if name not in kinds:
        raise LipvoxError(f"there is no {what} {name!r}; choose from {', '.join(kinds)}")
    return resolve_name(kinds[name])
