"""What a user can choose about training."""

from dataclasses import dataclass

from lipvox import limits
from lipvox.frontend.encoder import AUDIO
from lipvox.frontend.registry import MOUTH_FINDERS, lip_feature, listed_kind, sound_feature
from lipvox.storage import PathLike
from lipvox.training.presets import preset, table_trainer
from lipvox_hw.contract.numbers import BYTE_MAX
from lipvox_hw.contract.sizes import SIZES
from lipvox_hw.errors import LipvoxError

MOST_CENTRES, WIDEST_BAND = 16, 8


@dataclass(frozen=True, kw_only=True)
class Options:
    """None leaves the choice to the preset, or to the takes."""

    preset: str = "default"
    streams: str | None = None  #: "both", "audio" or "video"
    sound: str | None = None  #: the sound feature, by its name in `lipvox.frontend.registry`
    lips: str | None = None  #: the lip feature
    finder: str | None = None  #: the mouth finder
    states: int | None = None  #: a word
    centres: int | None = None  #: a state
    band: int | None = None  #: how many states the two chains may drift apart
    codebook: int | None = None  #: entries, for presets that have one
    trainer: str | None = None  #: for presets with a codebook: "em", "genetic" or "restarts"
    fit: str | None = None  #: the board to shrink the model to, or "cpu" for no limit
    noise: PathLike | None = None  #: a recording of the room
    talk: PathLike | None = None  #: a recording of radio or talk, in which no word should pass
    not_commands: PathLike | None = None  #: takes of things to ignore
    grammar: PathLike | None = None
    lexicon: PathLike | None = None
    per_speaker: bool = False
    pretrained: bool = True  #: otherwise the model needs no downloaded file
    seed: int = 0
    board: str = "cpu"  #: whose lip unit measures the lips, if the lip feature uses one

    def __post_init__(self) -> None:
        ranges = {
            "states": (self.states, 1, limits.STATES.most),
            "centres": (self.centres, 1, MOST_CENTRES),
            "band": (self.band, 0, WIDEST_BAND),
            "codebook": (self.codebook, 2, BYTE_MAX + 1),
            "seed": (self.seed, 0, 2**32 - 1),
        }
        for name, (value, least, most) in ranges.items():
            if value is not None and not least <= value <= most:
                raise LipvoxError(f"{name} is {value}; choose from {least} to {most}")
        if self.states and self.lexicon:
            raise LipvoxError(
                "with a lexicon, a word's phones set its states; leave out the number of states"
            )
        self._check_kinds()

    def _check_kinds(self) -> None:
        if self.fit not in (None, *SIZES, "cpu"):
            raise LipvoxError(f"there is no board {self.fit!r}; choose from {', '.join(SIZES)}, cpu")
        if self.trainer is not None:
            table_trainer(self.trainer)
        if self.finder is not None:
            listed_kind(MOUTH_FINDERS, self.finder, "mouth finder")
        if self.finder == "mesh" and not self.pretrained:
            raise LipvoxError("--finder mesh needs pretrained models; leave out one of the two options")
        system = preset(self.preset)
        sound_feature(self.sound or system.config.sound)
        has_codebook = system.settings.codebook is not None
        lips_are_symbols = lip_feature(self.lips or system.config.lips).symbols
        if (self.codebook or self.trainer) and not has_codebook:
            raise LipvoxError(
                f"the {self.preset} preset has no codebook; choose --preset kubanek or makhlouf"
            )
        if self.codebook and lips_are_symbols and AUDIO not in system.streams:
            raise LipvoxError(f"--lips {self.lips} gives symbols without a codebook; leave out --codebook")
        if self.centres and has_codebook:
            raise LipvoxError(f"the {self.preset} preset has a codebook, not centres; set --codebook instead")
