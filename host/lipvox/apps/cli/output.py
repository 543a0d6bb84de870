"""What the commands print: results on standard output, all else on standard error."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lipvox.progress import Progress, quietly
from lipvox_hw.errors import LipvoxError


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def print_json(fields: object) -> None:
    print(json.dumps(fields, ensure_ascii=False), flush=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ")


def check_output(path: Path, suffix: str, mark: bytes) -> None:
    """Before any work: a slip of the hand must not cost a file that has neither this suffix nor this mark."""
    if not path.parent.is_dir():
        raise LipvoxError(f"{path}: there is no folder {path.parent}; make it first")
    if path.exists() and not path.is_file():
        raise LipvoxError(f"{path}: is a folder or device; name a file")
    if path.exists() and path.suffix.lower() != suffix:
        with path.open("rb") as file:
            opening = file.read(64)
        if opening and mark not in opening:
            raise LipvoxError(f"{path}: exists and is another kind of file; delete it or choose another name")


@contextmanager
def progress_bars() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield quietly
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bars:
        tasks: dict[str, rich.progress.TaskID] = {}

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            bars.update(tasks[stage], completed=done, total=total)

        yield show
