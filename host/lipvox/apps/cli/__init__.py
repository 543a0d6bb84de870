"""The command line: a thin layer over the Python API. Whatever is slow to import is imported when needed."""

import logging
import os
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from lipvox.apps.cli import alone, hardware, inspecting, live, recognising, serving, teaching
from lipvox.apps.cli.output import tell
from lipvox_hw.errors import LipvoxError

app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    add_completion=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    recognising.demo,
    live.record,
    teaching.train,
    teaching.add,
    teaching.remove,
    teaching.download,
    recognising.recognise,
    recognising.evaluate,
    inspecting.inspect,
    live.listen,
    live.camera,
    live.devices,
    serving.serve,
    serving.wyoming,
    hardware.build,
    hardware.flash,
    hardware.export,
    alone.selftest,
):
    app.command()(command)
app.command("recognize", hidden=True)(recognising.recognise)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("lipvox", version("lipvox"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Recognise spoken commands that you teach, offline, by sound and by lips."""


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(f"lipvox: {record.getMessage()}")  # through sys.stderr as it is now, above any progress bar


def main() -> None:
    # lipvox shares its work among the cores itself; these libraries' own threads would only spin.
    for variable in "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM":
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    for package in "lipvox", "lipvox_sim", "lipvox_hw":
        logging.getLogger(package).setLevel(logging.INFO)
        logging.getLogger(package).handlers = [_Messages()]
    try:
        app(prog_name="lipvox")
    except (LipvoxError, OSError) as fault:
        tell(f"lipvox: {fault}")
        sys.exit(1)
