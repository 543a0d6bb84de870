"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class StreamChoice(StrEnum):
    both = "both"
    audio = "audio"
    video = "video"


ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.", readable=False)]
RECORDINGS_HELP = "A folder with one sub-folder a word, or a CSV list."
RecordingsArgument = Annotated[
    list[Path], typer.Argument(metavar="RECORDINGS...", help=RECORDINGS_HELP, readable=False)
]
BoardOption = Annotated[
    str,
    typer.Option("--board", metavar="BOARD", help="What scores: cpu, sim, auto, a port or a pyserial URL."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
StreamsOption = Annotated[StreamChoice, typer.Option(help="Use sound, lips or both.")]
SensitivityOption = Annotated[
    list[str] | None,
    typer.Option(
        "--sensitivity",
        metavar="[WORD=]0..1",
        help="Higher accepts more; 1 rejects nothing. For all words or one; may be repeated. [default: 0.5]",
    ),
]
InputOption = Annotated[
    Path | None,
    typer.Option("--input", metavar="FILE", help="Take a recording in place of the devices; - is a pipe."),
]
WakeOption = Annotated[
    str | None, typer.Option(metavar="WORD", help="Count a command only just after this word.")
]
WakeSecondsOption = Annotated[float, typer.Option(min=0, help="How soon after the wake word it must start.")]
