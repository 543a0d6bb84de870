"""The commands that make and change models."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import lipvox
from lipvox.apps.cli.options import RECORDINGS_HELP, ModelArgument, RecordingsArgument, StreamChoice
from lipvox.apps.cli.output import progress_bars, tell
from lipvox.storage import check_output, locked

if TYPE_CHECKING:
    from lipvox.model.model import Model

LipBoardOption = Annotated[
    str,
    typer.Option("--board", metavar="BOARD", help="Whose lip unit measures, if the lip feature uses one."),
]


def _file(help_text: str, metavar: str = "FILE") -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=help_text, readable=False)


def train(
    context: typer.Context,
    recordings: RecordingsArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    preset: Annotated[str, typer.Option(metavar="NAME", help="default, kubanek or makhlouf.")] = "default",
    streams: Annotated[StreamChoice | None, typer.Option(help="[default: all that the takes hold]")] = None,
    sound: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sound feature. [default: the preset's]")
    ] = None,
    finder: Annotated[
        str | None, typer.Option(metavar="NAME", help="The mouth finder. [default: the preset's]")
    ] = None,
    lips: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="dct, plain-dct, or the lip unit's shape or symbol. [default: the preset's]"
        ),
    ] = None,
    states: Annotated[int | None, typer.Option(help="States a word. [default: by its duration]")] = None,
    centres: Annotated[int | None, typer.Option(help="Centres a state. [default: by the takes]")] = None,
    band: Annotated[int | None, typer.Option(help="States that sound and lips may drift apart.")] = None,
    codebook: Annotated[int | None, typer.Option(help="Codebook entries, for the papers' presets.")] = None,
    trainer: Annotated[
        str | None, typer.Option(metavar="NAME", help="With a codebook: em, genetic or restarts.")
    ] = None,
    fit: Annotated[
        str | None, typer.Option(metavar="BOARD", help="Shrink to icebreaker or ulx3s; cpu sets no limit.")
    ] = None,
    noise: Annotated[Path | None, _file("A recording of the room, to train against.")] = None,
    talk: Annotated[
        Path | None, _file("Radio or talk without commands, to set each word's threshold on.")
    ] = None,
    not_commands: Annotated[Path | None, _file("Takes of things to ignore.", "RECORDINGS")] = None,
    grammar: Annotated[Path | None, _file("The sentences that may be said, in JSGF.")] = None,
    lexicon: Annotated[Path | None, _file("Pronunciations: words are built from shared phones.")] = None,
    per_speaker: Annotated[bool, typer.Option("--per-speaker", help="Model each speaker apart.")] = False,
    pretrained: Annotated[
        bool, typer.Option(help="Use the pretrained models, which are fetched once.")
    ] = True,
    seed: Annotated[int, typer.Option(help="The same takes and seed give the same model.")] = 0,
    board: LipBoardOption = "cpu",
) -> None:
    """Learn words from recordings."""
    check_output(output, "model")
    given = context.params.keys() - {"recordings", "output"}
    options = lipvox.Options(**{name: context.params[name] for name in given})
    with progress_bars() as progress:
        model = lipvox.train(recordings, options, progress=progress)
    with locked(output):
        _save(model, output)
    report = model.report
    if report.accuracy is None:
        tell("no cross-validation: that needs two takes of a word, and five are better")
    else:
        tell(f"cross-validated accuracy: {report.accuracy:.1%}")
        untaught = "" if report.far is None else f", and {report.far:.0%} of untaught words"
        tell(f"accepted: {report.hit_rate:.0%} of your takes{untaught}")


def add(
    model: ModelArgument,
    recordings: Annotated[
        list[Path] | None, typer.Argument(metavar="RECORDINGS...", help=RECORDINGS_HELP)
    ] = None,
    lexicon: Annotated[Path | None, _file("Instead of recordings: add words by their pronunciation.")] = None,
    word: Annotated[list[str] | None, typer.Option(help="Only this word; may be repeated.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Forget what was learnt of known words.")
    ] = False,
    board: LipBoardOption = "cpu",
) -> None:
    """Teach a model more words, or more takes of those it knows."""
    if bool(lexicon) == bool(recordings):
        raise typer.BadParameter("give either RECORDINGS or --lexicon")
    with _changing(model) as loaded:
        if lexicon:
            grown = lipvox.add_pronounced(loaded, lexicon, word or ())
        else:
            with progress_bars() as progress:
                grown = lipvox.add(
                    loaded,
                    recordings or (),
                    word or (),
                    replace_known=replace,
                    board=board,
                    progress=progress,
                )
        _save(grown, model)


def remove(model: ModelArgument, words: Annotated[list[str], typer.Argument(metavar="WORD...")]) -> None:
    """Make a model forget words."""
    with _changing(model) as loaded:
        _save(lipvox.remove(loaded, words), model)


def download() -> None:
    """Fetch the pretrained models now, for use without a network."""
    from lipvox import pretrained

    print(*pretrained.download(), sep="\n")


@contextmanager
def _changing(path: Path) -> Iterator[Model]:
    with locked(path):
        model = lipvox.Model.load(path)
        check_output(path, "model")
        yield model


def _save(model: Model, path: Path) -> None:
    from lipvox.apps.evaluate.tables import STREAM_NAMES

    model.save(path)
    boards = " and ".join(model.boards()) or "no board (use --board cpu)"
    words = f"{len(model.labels)} word" + "s" * (len(model.labels) > 1)
    tell(f"{path}: {words}, by {STREAM_NAMES[model.streams]}; fits {boards}")
