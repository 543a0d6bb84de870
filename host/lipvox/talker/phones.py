"""The talker's vocabulary, and how each phone sounds and looks."""

from typing import NamedTuple


class Articulation(NamedTuple):
    seconds: float
    voicing: float
    f1: float  #: formants in Hz, for a man's voice
    f2: float
    f3: float
    hiss: float
    hiss_hz: float
    gap: float  #: between the lips, from 0 to 1
    spread: float  #: of the lips, from -1 (rounded) to 1
    teeth: float
    tongue: float


SILENCE = Articulation(0.1, 0, 500, 1500, 2500, 0, 3000, 0.04, 0, 0, 0)

#: Named as in ARPAbet.
PHONES = {
    "iy": Articulation(0.17, 0.9, 280, 2280, 3000, 0, 3000, 0.35, 1.0, 1.0, 0.0),
    "ih": Articulation(0.12, 0.9, 400, 1980, 2550, 0, 3000, 0.42, 0.6, 0.8, 0.1),
    "eh": Articulation(0.15, 1.0, 540, 1820, 2480, 0, 3000, 0.65, 0.6, 0.6, 0.3),
    "aa": Articulation(0.18, 1.0, 740, 1100, 2440, 0, 3000, 1.0, 0.1, 0.4, 0.3),
    "ah": Articulation(0.13, 1.0, 630, 1220, 2400, 0, 3000, 0.7, 0.2, 0.4, 0.2),
    "ao": Articulation(0.16, 1.0, 560, 850, 2410, 0, 3000, 0.7, -0.6, 0.1, 0.1),
    "uw": Articulation(0.17, 0.8, 310, 880, 2240, 0, 3000, 0.25, -1.0, 0.0, 0.0),
    "w": Articulation(0.08, 0.5, 290, 620, 2150, 0, 3000, 0.12, -1.0, 0.0, 0.0),
    "r": Articulation(0.08, 0.6, 330, 1080, 1400, 0, 3000, 0.28, -0.5, 0.5, 0.0),
    "l": Articulation(0.08, 0.6, 340, 1050, 2850, 0, 3000, 0.5, 0.2, 0.5, 1.0),
    "m": Articulation(0.10, 0.35, 240, 1000, 2100, 0, 3000, 0.0, -0.1, 0.0, 0.0),
    "n": Articulation(0.10, 0.35, 240, 1500, 2650, 0, 3000, 0.3, 0.3, 0.7, 0.7),
    "h": Articulation(0.08, 0.0, 550, 1300, 2400, 0.2, 1300, 0.5, 0.0, 0.3, 0.1),
    "f": Articulation(0.11, 0.0, 340, 1100, 2100, 0.1, 6800, 0.1, 0.3, 1.0, 0.0),
    "v": Articulation(0.08, 0.25, 240, 1100, 2100, 0.07, 6800, 0.1, 0.3, 1.0, 0.0),
    "th": Articulation(0.11, 0.0, 320, 1300, 2550, 0.1, 4400, 0.35, 0.3, 0.7, 1.0),
    "s": Articulation(0.12, 0.0, 320, 1400, 2550, 0.4, 5600, 0.22, 0.7, 1.0, 0.0),
    "z": Articulation(0.10, 0.25, 240, 1400, 2550, 0.25, 5400, 0.22, 0.6, 1.0, 0.0),
    "p": Articulation(0.11, 0.0, 400, 900, 2150, 0.3, 900, 0.0, 0.0, 0.0, 0.0),
    "t": Articulation(0.10, 0.0, 400, 1650, 2600, 0.4, 4200, 0.28, 0.4, 0.9, 0.5),
    "d": Articulation(0.08, 0.15, 220, 1650, 2600, 0.25, 3600, 0.28, 0.4, 0.9, 0.5),
    "k": Articulation(0.10, 0.0, 300, 1950, 2750, 0.4, 2000, 0.45, 0.2, 0.5, 0.0),
}
PLOSIVES = frozenset("ptdk")

WAKE_WORD = "computer"
PRONUNCIATIONS = {
    "left": "l eh f t",
    "right": "r aa iy t",
    "up": "ah p",
    "down": "d aa uw n",
    "zoom in": "z uw m ih n",
    "zoom out": "z uw m aa uw t",
    "stop": "s t aa p",
    "start": "s t aa r t",
    "move": "m uw v",
    "home": "h ao uw m",
    "one": "w ah n",
    "two": "t uw",
    "three": "th r iy",
    "four": "f ao r",
    "five": "f aa iy v",
    WAKE_WORD: "k ah m p iy uw t ah r",
}
WORDS = tuple(PRONUNCIATIONS)
