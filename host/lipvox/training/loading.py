"""From the user's files to the examples that training can use."""

import hashlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from lipvox import limits, pretrained
from lipvox.data.folders import media_files, read_folder
from lipvox.data.reading import Recordings, read_takes
from lipvox.data.takes import Take
from lipvox.frontend.clips import read_clips
from lipvox.frontend.encoder import VIDEO, FrontEndConfig, Streams
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.media.chunks import Picture
from lipvox.media.files import has_pictures, read_media
from lipvox.model.report import Report
from lipvox.progress import Progress
from lipvox.scorer.opening import open_board
from lipvox.storage import PathLike
from lipvox.training.examples import IGNORED, Example, is_command, listed
from lipvox.training.repetitions import repetitions
from lipvox.training.speaking_face import with_speaking_faces
from lipvox_hw.errors import LipvoxError

_SAMPLED_TAKES = 8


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


def _is_filmed(take: Take) -> bool:
    if take.chunks:
        return any(isinstance(chunk, Picture) for chunk in take.chunks)
    with suppress(LipvoxError):  # a file that cannot be opened is reported when it is read
        return has_pictures(take.path)
    return False


def are_close_ups(examples: Sequence[Example]) -> bool:
    """Whether the takes are video of a mouth alone: they show no face, but the lower part of one."""
    filmed = [example for example in examples if example.clip.filmed]
    faceless = sorted((example for example in filmed if not example.has(VIDEO)), key=Example.order)
    if 2 * len(faceless) <= len(filmed):
        return False
    from lipvox.vision.mesh_tracker import shows_mouth_alone  # brings in OpenCV

    takes = [example.take for example in faceless[:: len(faceless) // _SAMPLED_TAKES + 1]]
    clips = (take.chunks or read_media(take.path, take.start, take.end) for take in takes)
    found = (shows_mouth_alone(chunk for chunk in clip if isinstance(chunk, Picture)) for clip in clips)
    return 2 * sum(found) > len(takes)


@threadpool_limits.wrap(1)  # as in learning: no last bit may depend on the cores
def read_examples(
    takes: Sequence[Take],
    config: FrontEndConfig,
    streams: Streams,
    board_name: str,
    progress: Progress,
    report: Report,
) -> list[Example]:
    if config.finder == "mesh" and VIDEO in streams and any(map(_is_filmed, takes)):
        pretrained.fetch_face_models()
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
