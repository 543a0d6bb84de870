"""From the user's files to the examples that training can use."""

import hashlib
import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from lipvox import limits
from lipvox.data.folders import media_files
from lipvox.data.reading import Recordings, read_takes
from lipvox.data.takes import Take
from lipvox.frontend.clips import read_clips, read_noise
from lipvox.frontend.encoder import FrontEndConfig, Streams
from lipvox.frontend.registry import sound_feature
from lipvox.frontend.sliding import FRAME_RATE, Floats
from lipvox.progress import Progress
from lipvox.scorer.opening import open_board
from lipvox.storage import PathLike
from lipvox.training.examples import Example, listed
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

#: Starts the label of whatever is taught in order to be ignored. No command has a label with a tab.
_IGNORED = "ignored\t"


def is_command(label: str) -> bool:
    return not label.startswith(_IGNORED)


def command_takes(recordings: Recordings, *, per_speaker: bool) -> list[Take]:
    takes = read_takes(recordings)
    for take in takes:
        limits.SENTENCE_WORDS.check(len(take.words), take.name)
    if not per_speaker:
        return [replace(take, speaker=None) for take in takes]
    for take in takes:
        if take.speaker is None:
            raise LipvoxError(f"{take.name}: names no speaker; use a list with a speaker column")
    return takes


def ignored_label(label: str) -> str:
    return _IGNORED + label


def ignored_takes(path: PathLike, commands: Collection[str]) -> list[Take]:
    """The words of a list or a folder, and the folder's loose files, each of which stands for itself."""
    folder = Path(path)
    takes = [Take(file, (_digest(file),)) for file in media_files(folder)] if folder.is_dir() else []
    if not takes or any(media_files(entry) for entry in folder.glob("[!.]*") if entry.is_dir()):
        takes += read_takes(path)
    if both := sorted({take.label for take in takes}.intersection(commands)):
        raise LipvoxError(
            f"{path}: holds {listed(both)}, which the recordings teach as a command; remove one"
        )
    return [
        replace(take, words=(ignored_label(take.label),), is_sentence=False, speaker=None) for take in takes
    ]


def _digest(file: Path) -> str:
    """A label that does not depend on the file's name."""
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()[:12]


@threadpool_limits.wrap(1)  # as in learning: no last bit may depend on the cores
def read_examples(
    takes: Sequence[Take], config: FrontEndConfig, streams: Streams, board_name: str, progress: Progress
) -> list[Example]:
    examples, faults = [], []
    with open_board(board_name) as board:
        clips = read_clips(takes, config, streams, board, lambda take, clip: Example.of(take, clip, config))
        for done, (_, example) in enumerate(clips, start=1):
            if isinstance(example, LipvoxError):
                faults.append(example)
            else:
                examples.append(example)
            progress("reading takes", done, len(takes))
    if faults and not examples:
        raise faults[0]
    for fault in faults:
        log.warning("left out %s", fault)
    return examples


def check_ignored(examples: Sequence[Example]) -> None:
    for example in examples:
        if not is_command(example.take.label) and example.audible:
            speech = example.trimmed().speech
            limits.IGNORED_SECONDS.check((speech.stop - speech.start) // FRAME_RATE, example.take.name)


def check_taught(takes: Sequence[Take], examples: Sequence[Example]) -> None:
    """Say which words are left with nothing to learn from."""
    taught = {word for example in examples for word in example.take.words if is_command(word)}
    lost = sorted({word for take in takes for word in take.words if is_command(word)} - taught)
    if not taught:
        raise LipvoxError(
            f"no take can be used; record {listed(lost) or 'each word'} again, clearly and whole"
        )
    if lost:
        log.warning("not learnt, for want of a usable take: %s; record and add them", listed(lost))


def room_power(path: PathLike | None, config: FrontEndConfig) -> Floats | None:
    return None if path is None else sound_feature(config.sound).bands.of(read_noise(path))
