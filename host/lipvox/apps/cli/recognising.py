"""The commands that run a model on files."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import lipvox
from lipvox.apps.cli.options import (
    RECORDINGS_HELP,
    BoardOption,
    JsonOption,
    ModelArgument,
    RecordingsArgument,
    SensitivityOption,
    StreamChoice,
    StreamsOption,
)
from lipvox.apps.cli.output import print_json, print_table, progress_bars, tell
from lipvox.storage import check_output
from lipvox_hw.errors import LipvoxError
from lipvox_hw.extras import require

if TYPE_CHECKING:
    from lipvox.decoder.results import Result

_USUAL_SNRS = [20.0, 10.0, 5.0, 0.0, -5.0]


def recognise(
    model: ModelArgument,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Sound or video, one take each.")],
    board: BoardOption = "cpu",
    streams: StreamsOption = StreamChoice.both,
    sensitivity: SensitivityOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say which commands each file holds."""
    from lipvox.scorer.interface import BoardLost

    loaded, chosen, failed = lipvox.Model.load(model), lipvox.Sensitivity.parse(sensitivity), False
    with lipvox.Recogniser(loaded, board, streams=streams, sensitivity=chosen) as recogniser:
        for path in files:
            try:
                result = recogniser.recognise(path)
            except BoardLost:
                raise
            except LipvoxError as fault:
                tell(f"lipvox: {fault}")
                failed = True
                continue
            if as_json:
                print_json(_fields(path, result))
            else:
                print(
                    f"{path if path.isprintable() else repr(path)}: {_sentence(result, recogniser.streams)}",
                    flush=True,
                )
    raise typer.Exit(int(failed))


def evaluate(
    model: ModelArgument,
    recordings: RecordingsArgument,
    board: BoardOption = "cpu",
    streams: StreamsOption = StreamChoice.both,
    noise: Annotated[str | None, typer.Option(metavar="white|FILE", help="Noise to add.")] = None,
    snr: Annotated[
        list[float] | None,
        typer.Option(metavar="DB", help="Level of the takes over the noise; may be repeated; inf is clean."),
    ] = None,
    sensitivity: SensitivityOption = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write an HTML page.")] = None,
    listen: Annotated[
        bool, typer.Option("--listen", help="Measure it as `listen` uses it, on streams.")
    ] = False,
    talk: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="With --listen: a recording without commands; may be repeated."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a model on takes whose words are known."""
    from lipvox.apps.evaluate.tables import figure_table, listening_table

    loaded = lipvox.Model.load(model)
    snrs = snr or [math.inf, *(_USUAL_SNRS if noise else ())]
    if (listen and report) or (talk and not listen):
        raise typer.BadParameter("--talk needs --listen, and --report is not for it")
    shared: dict[str, Any] = {"board": board, "noise": noise or "white", "snrs": snrs}
    shared["sensitivity"] = lipvox.Sensitivity.parse(sensitivity)
    if listen:
        with progress_bars() as progress:
            heard = lipvox.evaluate_listening(
                loaded, recordings, talk=talk or (), streams=streams, progress=progress, **shared
            )
        if not as_json:
            print_table(listening_table(heard))
        for figures in heard if as_json else ():
            print_json(figures.figures())
        return
    choices: list[str] = [streams]
    if report:
        require("plots", "--report")
        from lipvox.apps.evaluate.report import write_report

        check_output(report, "report")
        choices += loaded.streams if streams == StreamChoice.both and len(loaded.streams) > 1 else ()
    with progress_bars() as progress:
        runs = lipvox.evaluate(loaded, recordings, streams=choices, progress=progress, **shared)
    if as_json:
        for run in runs[: len(snrs)]:
            print_json(run.figures(loaded))
    else:
        print_table(figure_table(loaded, runs))
    if report:
        write_report(report, loaded, runs, f"{model.name} on {', '.join(r.name for r in recordings)}")


def demo(
    recordings: Annotated[Path | None, typer.Argument(metavar="[RECORDINGS]", help=RECORDINGS_HELP)] = None,
    board: BoardOption = "sim",
) -> None:
    """Train, then recognise on the virtual board, in noise."""
    from lipvox.apps import demo

    if board == "sim":  # said now, not after training
        require("sim", "the virtual board", "use --board cpu")
    if recordings is None:
        tell("no recordings given: using a generated talker, which is far easier than a real one")
    with progress_bars() as progress:
        table = demo.demo(recordings, board, progress)
    print_table(table)


def _fields(path: str, result: Result) -> dict[str, object]:
    best, heard = result.best, result.best if result.accepted else None
    return {
        "path": path,
        "label": result.label,
        "index": result.index,
        "cost": result.cost,
        "streams": result.streams,
        "best": best and best.label,
        "confidence": best and round(best.confidence, 3),
        "speaker": heard and heard.speaker,
        "words": [word._asdict() for word in heard.words] if heard else [],
        "intent": heard and heard.intent,
        "slots": heard.slots if heard else {},
        "reason": result.reason,
        "alternatives": [word._asdict() for word in result.alternatives],
        "commands": [command.as_json() for command in result.commands],
    }


def _sentence(result: Result, wanted: tuple[str, ...]) -> str:
    best = result.best
    text = ", ".join(command.label for command in result.commands) or "(no match)"
    notes = [f"said by {best.speaker}"] if best and result.accepted and best.speaker else []
    if result.reason not in (None, lipvox.Reason.POOR_FIT, lipvox.Reason.NO_SPEECH) and not result.commands:
        notes.append(str(result.reason))
    if "video" in wanted and "video" not in result.streams:
        notes.append("no face seen" + ", sound alone" * bool(result.streams))
    if "audio" in wanted and result.streams == ("video",):
        notes.append("nothing heard, lips alone")
    return text + "".join(f"  [{note}]" for note in notes)
