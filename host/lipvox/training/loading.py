"""From the user's files to the examples that training can use."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from threadpoolctl import threadpool_limits

from lipvox import limits, pretrained
from lipvox.data.folders import media_files, read_folder
from lipvox.data.reading import Recordings, read_takes
from lipvox.data.takes import Take
from lipvox.frontend.clips import read_clips
from lipvox.frontend.encoder import STREAMS, VIDEO, FrontEndConfig, Streams
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.model.report import Report
from lipvox.progress import Progress
from lipvox.scorer.opening import open_board
from lipvox.storage import PathLike
from lipvox.training.examples import IGNORED, Example, is_command, listed
from lipvox.training.lag import explained_loudness, measured_lag
from lipvox.training.repetitions import repetitions
from lipvox.training.speaking_face import with_speaking_faces
from lipvox_hw.errors import LipvoxError

#: Pictures are of a mouth if, in takes that were held out, they explain this share of the loudness.
_SPEAKING_SHARE, _ENOUGH_CLOSE_UPS = 0.15, 4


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


def ignored_takes(path: PathLike, commands: Collection[str]) -> list[Take]:
    """The words of a list or a folder, and the folder's loose files, each of which stands for itself."""
    folder = Path(path)
    takes = [Take(file, (_digest(file),)) for file in media_files(folder)] if folder.is_dir() else []
    if not takes or any(media_files(entry) for entry in folder.glob("[!.]*") if entry.is_dir()):
        takes += read_folder(folder, loose_files=False) if folder.is_dir() else read_takes(path)
    if both := sorted({take.label for take in takes}.intersection(commands)):
        raise LipvoxError(
            f"{path}: holds {listed(both)}, which the recordings teach as a command; remove one"
        )
    return [replace(take, words=(IGNORED + take.label,), speaker=None) for take in takes]


def _digest(file: Path) -> str:
    """A label that does not depend on the file's name."""
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()[:12]


def read_examples(
    takes: Sequence[Take],
    config: FrontEndConfig,
    streams: Streams,
    board_name: str,
    progress: Progress,
    report: Report,
) -> list[Example]:
    try:
        return _read_examples(takes, config, streams, board_name, progress, report)
    except pretrained.FaceModelsMissing:  # which shows at the first picture, so sound alone fetches nothing
        pretrained.fetch_face_models()
    return _read_examples(takes, config, streams, board_name, progress, report)


def as_close_ups(
    takes: Sequence[Take], examples: Sequence[Example], config: FrontEndConfig, progress: Progress
) -> tuple[list[Example], FrontEndConfig] | None:
    """The takes read again as video of a mouth alone, if they show no face and their pictures speak."""
    filmed = [example for example in examples if example.clip.filmed and example.audible]
    if len(filmed) < _ENOUGH_CLOSE_UPS or 2 * sum(example.has(VIDEO) for example in filmed) > len(filmed):
        return None
    config = replace(config, finder="close-up")
    close_ups = read_examples(takes, config, STREAMS, "cpu", progress, Report())
    shown = [example for example in close_ups if example.audible and example.has(VIDEO)]
    if len(shown) < _ENOUGH_CLOSE_UPS:
        return None
    shares = explained_loudness(shown[::2], shown[1::2], measured_lag(shown))
    return (close_ups, config) if median(shares) > _SPEAKING_SHARE else None


@threadpool_limits.wrap(1)  # as in learning: no last bit may depend on the cores
def _read_examples(
    takes: Sequence[Take],
    config: FrontEndConfig,
    streams: Streams,
    board_name: str,
    progress: Progress,
    report: Report,
) -> list[Example]:
    examples, faults = list[Example](), {}
    with open_board(board_name) as board:
        clips = read_clips(
            takes, config, streams, board, lambda take, clip: repetitions(Example.of(take, clip, config))
        )
        for done, (take, found) in enumerate(clips, start=1):
            if isinstance(found, LipvoxError):
                faults[take] = found
            else:
                examples += found
            progress("reading takes", done, len(takes))
    if faults and not examples:
        raise next(iter(faults.values()))
    for take, fault in faults.items():
        report.leave_out(take, str(fault).removeprefix(f"{take.name}: "))
    for example in examples:
        if not is_command(example.take.label) and example.audible:
            speech = example.trimmed().speech
            limits.IGNORED_SECONDS.check((speech.stop - speech.start) // FRAME_RATE, example.take.name)
    return with_speaking_faces(examples, config, report)
