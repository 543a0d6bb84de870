"""The command that looks inside a model."""

from pathlib import Path
from typing import Annotated

import typer

import lipvox
from lipvox.apps.cli.options import BoardOption, JsonOption, ModelArgument, StreamChoice, StreamsOption
from lipvox.apps.cli.output import print_json
from lipvox.storage import check_output
from lipvox_hw.errors import LipvoxError


def inspect(
    model: ModelArgument,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Sound or video of one take.", readable=False)
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PNG", help="The picture. [default: NAME-inspect.png]"),
    ] = None,
    start: Annotated[
        float | None, typer.Option(metavar="SECONDS", min=0, help="Where the take begins.")
    ] = None,
    end: Annotated[float | None, typer.Option(metavar="SECONDS", min=0, help="Where it ends.")] = None,
    board: BoardOption = "cpu",
    streams: StreamsOption = StreamChoice.both,
    as_json: JsonOption = False,
) -> None:
    """Describe a model, or draw what it sees and hears in a file."""
    if file is None:
        if output or start is not None or end is not None:
            raise typer.BadParameter("--output, --start and --end need a FILE to draw")
        from lipvox.apps.inspect.description import describe, description_lines

        loaded = lipvox.Model.load(model)
        if as_json:
            print_json(describe(loaded))
        else:
            print(*description_lines(loaded), sep="\n")
        return
    output = output or Path(f"{file.stem}-inspect.png")
    if output.suffix.lower() != ".png":
        raise LipvoxError(f"{output}: the picture is a PNG file; end its name in .png")
    check_output(output, "picture")
    seen = lipvox.inspect(lipvox.Model.load(model), file, start, end, board=board, streams=streams)
    seen.save(output)
    if as_json:
        print_json({"path": str(file), "label": seen.result.label, "picture": str(output)})
    else:
        print(f"{file}: {seen.result.label or '(no match)'}, drawn in {output}")
