"""The numbers that a model's behaviour depends on. Defaults serve new models: a file holds its own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """How the model was trained, so that words added later match it."""

    preset: str = "default"
    sentences: bool = False
    states: int | None = None  #: a word; None: by its duration
    most_states: int = 40  #: for words that go by their duration
    band: int = 0
    centres: int = 1  #: a state, where emission is by distance
    codebook: int | None = None  #: entries, where emission is by table
    trainer: str = "em"


@dataclass(frozen=True)
class DecoderSettings:
    """Costs are in a board's units, and lengths in frames."""

    filler_cost: int = 55  #: of a frame, above its least emission, as part of some sound that is no word
    word_cost: int = 120  #: to enter a word where any number may follow, against breaking into short words
    hesitation_cost: int = 10  #: of each frame of a pause inside a sentence, so that a broken one is given up
    start_cost: int = 400  #: to start a sentence where the one before could go on

    hold: int = 3  #: for which nothing better may be under way before a command is over
    long_hold: int = 45  #: if it could go on
    settled_cost: int = 60  #: node 0 is this near to the best path of all when nothing better is under way
    progress_cost: int = 15  #: an ending that beats the one before by less has only soaked up the pause
    shared_frames: int = 10  #: two commands said in one breath may both claim this many
    longest_command: int = 2000
    breath_frames: int = 12  #: a command this soon after the wake word is rated together with it
    breath_odds: float = 3.2  #: and gets these log odds, since talk seldom matches two words in a row

    surroundings: int = 20  #: on each side of a command, in which it is compared with other words
    chance_gain: int = 25  #: by this much, some state beats the background in any noise
    tie_margin: float = 0.03  #: a word must lead the next by this share of its gain over the background
    scorer_lead_share: float = 0.3  #: what the scorer's lead counts for, beside the verifier's

    #: A command may be found by sound alone beside the lips, which are reported only if they show it.
    doubts_lips: bool = True
    other_lags: tuple[float, ...] = (0.15, -0.1)  #: seconds beyond the model's, tried when its own fails
    view_lead: float = 1.25  #: in a take, another face or lag must show its words this much better
    view_wait: int = 12  #: in a stream, another face or lag waits this long for the first, and sound twice

    audible_snr_db: float = 6.0  #: below this, the sound holds nothing but its noise
    #: Noise hides a voice only from this level up, and within this much of the last clear command's level.
    drowning_db: float = -45.0
    drowning_margin_db: float = 20.0
