"""Writes measured tables into the manual, so that no figure is typed."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]


def write_table(page: str, name: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table, and puts it between `<!-- table: NAME -->` and `<!-- end -->` on a page.

    `page` is "README", or names `docs/PAGE.md`. `rows` may be a generator: the markers are checked before
    it starts, each row is printed as it comes, and the page changes only after the last.
    """
    path = ROOT / ("README.md" if page == "README" else f"docs/{page}.md")
    _around(path, name)
    lines = [_line(header), "|" + "---|" * len(header)]
    print("", *lines, sep="\n", flush=True)
    for row in rows:
        lines.append(_line(row))
        print(lines[-1], flush=True)
        if len(row) != len(header):
            raise ValueError(
                f"a row of table {name!r} has {len(row)} cells, but its header has {len(header)}"
            )
    before, after = _around(path, name)  # the page may have been edited while the rows were measured
    path.write_text("\n".join([before, "", *lines, "", after]), encoding="utf-8")


def write_tables(page: str, *parts: Callable[[], Iterator[Sequence[object]]]) -> None:
    """Each part that the command line names, or all. A part yields the header and rows of its own table."""
    by_name = {part.__name__: part for part in parts}
    if unknown := [name for name in sys.argv[1:] if name not in by_name]:
        sys.exit(f"there is no part {unknown[0]!r}; choose from {', '.join(by_name)}")
    for name in sys.argv[1:] or by_name:
        rows = by_name[name]()
        write_table(page, name, next(rows), rows)


def _line(cells: Sequence[object]) -> str:
    return "| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |"


def _around(path: Path, name: str) -> tuple[str, str]:
    """The page up to and with the table's first marker, and from its second."""
    text, start, end = path.read_text(encoding="utf-8"), f"<!-- table: {name} -->", "<!-- end -->"
    block = re.search(f"{re.escape(start)}((?:(?!<!-- table:).)*?){end}", text, re.DOTALL)
    if not block or text.count(start) > 1:
        raise LookupError(f"{path} must hold `{start}` once, and `{end}` after it, where the table belongs")
    return text[: block.start(1)], text[block.end(1) :]
