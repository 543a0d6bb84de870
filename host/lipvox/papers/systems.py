"""The two papers' systems. docs/papers.md says where they depart from the papers, and why."""

from dataclasses import replace

from lipvox.frontend.encoder import VIDEO, FrontEndConfig
from lipvox.frontend.snr_estimate import WeightCurve
from lipvox.model.settings import Settings
from lipvox.papers.table_learner import SOUND_CODES, TableLearner, blank_tables
from lipvox.papers.word_ends import word_ends
from lipvox.training.presets import Preset
from lipvox.training.training_set import TrainingSet
from lipvox_hw.contract.numbers import BOARD_BAND

#: The sound's exponent by the estimated SNR, since a recogniser is never told the true one.
EXPONENTS = WeightCurve((6, 12, 18), (0.35, 0.6, 0.9))


def with_energy_ends(dataset: TrainingSet) -> TrainingSet:
    """Each lone word placed by `word_ends`, if that leaves room for its states."""
    examples, said = list(dataset.examples), list(dataset.said)
    for take, (example, words) in enumerate(zip(dataset.examples, dataset.said, strict=True)):
        ends = word_ends(example.power)
        if example.audible and len(words) == 1 and ends.stop - ends.start >= len(words[0].states):
            examples[take], said[take] = (
                replace(example, speech=ends),
                [words[0]._replace(frames=ends, path=None)],
            )
    return replace(dataset, examples=examples, said=said)


KUBANEK = Preset(
    lambda dataset: TableLearner(with_energy_ends(dataset)),
    blank_tables,
    Settings("kubanek", states=10, band=BOARD_BAND, codebook=SOUND_CODES),
    FrontEndConfig("mfcc", "symbol", "eye-lines", EXPONENTS),
)
MAKHLOUF = Preset(
    TableLearner,
    blank_tables,
    Settings("makhlouf", states=10, band=BOARD_BAND, codebook=4, trainer="genetic"),
    FrontEndConfig("mfcc", "plain-dct", "skin-gradient", EXPONENTS),
    (VIDEO,),
)
