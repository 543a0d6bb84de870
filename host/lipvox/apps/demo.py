"""A first run: train, then recognise on the virtual board with and without lips."""

from collections import defaultdict
from tempfile import TemporaryDirectory

from lipvox.apps.evaluate.tables import STREAM_NAMES, condition_name, percent
from lipvox.apps.evaluate.takes import evaluate
from lipvox.data.reading import Recordings, read_takes
from lipvox.data.takes import Take
from lipvox.progress import Progress
from lipvox.talker.phones import WORDS
from lipvox.talker.takes import write_takes
from lipvox.training.options import Options
from lipvox.training.trainer import train
from lipvox_hw.errors import LipvoxError

_SNRS = (None, 0.0, -10.0)
_GENERATED_WORDS, _GENERATED_TAKES = 10, 6
_MOST_TESTED = 36


def demo(recordings: Recordings | None, board: str, progress: Progress) -> list[list[str]]:
    """Accuracy on takes kept out of training, as a header and one row for each level of white noise."""
    if recordings is None:
        with TemporaryDirectory() as folder:
            words = WORDS[:_GENERATED_WORDS]
            for done, word in enumerate(words, start=1):
                write_takes(folder, [word], _GENERATED_TAKES)
                progress("generating takes", done, len(words))
            return demo(folder, board, progress)
    taught, tested = _split(read_takes(recordings))
    # One centre a state: the virtual board's time goes by the rows it holds.
    model = train(taught, Options(centres=1, pretrained=False), progress=progress)
    streams = ["audio", "both"] if len(model.streams) > 1 else ["both"]
    runs = evaluate(model, tested, board=board, streams=streams, snrs=_SNRS, progress=progress)
    header = [
        f"white noise, {len(tested)} takes",
        *(STREAM_NAMES[run.streams] for run in runs[:: len(_SNRS)]),
    ]
    return [header] + [
        [condition_name(snr), *(percent(r.accuracy) for r in runs if r.snr == snr)] for snr in _SNRS
    ]


def _split(takes: list[Take]) -> tuple[list[Take], list[Take]]:
    """Up to a third of each word's takes are tested, and never taught. Sentences are all of a kind."""
    by_word = defaultdict(list)
    for take in takes:
        by_word[None if take.is_sentence else take.label].append(take)
    spare = [
        (turn, take) for own in by_word.values() for turn, take in enumerate(own[::-1][: (len(own) + 1) // 3])
    ]
    tested = [take for _, take in sorted(spare, key=lambda pair: pair[0])[:_MOST_TESTED]]
    if not tested:
        raise LipvoxError("the demo tests on takes that it does not train on; give two or more of a word")
    return [take for take in takes if take not in tested], tested
