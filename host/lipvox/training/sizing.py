"""How many states and centres a model gets: as many as its takes support and a board holds."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from lipvox.alone.network import alone_rows
from lipvox.frontend.encoder import FrontEnd
from lipvox.language.graph import WordGraph
from lipvox.model.model import Model
from lipvox.model.parts import States
from lipvox.model.settings import Settings
from lipvox.training.distance_learner import BACKGROUND_CENTRES
from lipvox.training.options import MOST_CENTRES, Options
from lipvox.training.presets import Preset
from lipvox.training.vocabulary import FEWEST_STATES, Vocabulary
from lipvox_hw.alone.numbers import SIZES as ALONE_SIZES
from lipvox_hw.contract.network import Centres, Move
from lipvox_hw.contract.numbers import BOARD_BAND
from lipvox_hw.contract.sizes import SIZES
from lipvox_hw.errors import LipvoxError

#: Unasked, words are not cut below this many states to suit a smaller board.
_GOOD_STATES = 10
#: Up to so many words give up some centres, so that the smallest board can run them by itself.
_ALONE_WORDS = 100


def supported_centres(takes_a_word: float) -> int:
    """Even one take supports several: its copies differ in noise, room and microphone."""
    return int(np.clip(round(1.2 * np.sqrt(takes_a_word)), 8, MOST_CENTRES))


def sized(
    settings: Settings,
    options: Options,
    system: Preset,
    grammar: WordGraph | None,
    vocabulary_for: Callable[[Settings], Vocabulary],
) -> Settings:
    """The finest settings that fit the board asked for; or, unasked, the smallest board that does no harm."""
    if options.fit == "cpu" or (options.fit is None and settings.band > BOARD_BAND):
        return settings

    def candidates(fewest_states: int) -> Iterator[Settings]:
        trial = settings
        yield trial
        while trial.centres > 1 and not options.centres:
            yield (trial := replace(trial, centres=trial.centres - 1))
        if not options.states and not options.lexicon:
            # The longest words give way first: a short word with few states matches almost anything.
            longest = max(len(word.states) for word in vocabulary_for(trial).words)
            for states in range(longest - 1, fewest_states - 1, -1):
                yield replace(trial, states=trial.states and states, most_states=states)

    for board in [options.fit] if options.fit else SIZES:
        for trial in candidates(FEWEST_STATES if options.fit else _GOOD_STATES):
            model = _blank_model(vocabulary_for(trial), trial, system, grammar)
            if model.fits(board) and (board != ALONE_SIZES.name or options.centres or _leaves_rows(model)):
                return trial
    if options.fit:
        raise LipvoxError(
            f"{len(vocabulary_for(settings).words)} words do not fit the {options.fit} with these options; "
            "use fewer words, states or centres, a band of 1, or a larger board"
        )
    return settings


def _leaves_rows(model: Model) -> bool:
    """Whether the board also holds it when it listens by itself, if it is a model for that."""
    is_for_that = isinstance(model.background, Centres) and not model.hears_sentences
    return not is_for_that or len(model.words) > _ALONE_WORDS or alone_rows(model) <= ALONE_SIZES.rows


def _blank_model(
    vocabulary: Vocabulary, settings: Settings, system: Preset, grammar: WordGraph | None
) -> Model:
    leaving = np.zeros((vocabulary.states, 2 * settings.band + 1, len(Move)), np.float32)
    states = States(system.blank(vocabulary.states, settings, system.streams), leaving, leaving[:, 0, 0])
    background = system.blank(1, replace(settings, centres=BACKGROUND_CENTRES), system.streams)
    front_end = FrontEnd(system.config, None, None)
    return Model(front_end, states, background, tuple(vocabulary.words), grammar, settings=settings)
