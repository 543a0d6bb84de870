"""CSV lists of takes, as people and spreadsheets save them."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from lipvox import limits
from lipvox.data.folders import MEDIA_SUFFIXES
from lipvox.data.takes import Take
from lipvox.data.words import checked_word, normalise_word, quoted
from lipvox.storage import read_text
from lipvox_hw.errors import LipvoxError

_COLUMNS = ("path", "label", "transcript", "start", "end", "speaker")
_SEPARATORS = ",;\t|"
_TITLE_ROWS = 30
_SECONDS = re.compile(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?|-0+[.,]?0*")
_URL = re.compile(r"[A-Za-z][\w+.-]+://")


def read_list(path: Path) -> list[Take]:
    if path.suffix.lower() in MEDIA_SUFFIXES:
        raise LipvoxError(f"{path}: is one recording; name a folder of words or a CSV list")
    text = read_text(path)
    separator, header_row, header = _find_header(path, text)
    takes = []
    for number, cells in _rows(path, text, separator, skip=header_row):
        where = f"{path}, row {number}"
        if any(cells[len(header) :]):
            raise LipvoxError(
                f"{where}: more cells than the header; put quotes around any with {separator!r}"
            )
        if any(cells) and [_column(cell) for cell in cells[: len(header)]] != header:
            takes.append(_take(path.parent, dict(zip(header, cells, strict=False)), where))
            limits.TAKES.check(len(takes), path)
    if not takes:
        raise LipvoxError(f"{path}: no takes under the header")
    return takes


def _rows(path: Path, text: str, separator: str, *, skip: int) -> Iterator[tuple[int, list[str]]]:
    """The rows after the first `skip` lines, each with the number of its first line."""
    lines = io.StringIO(text)
    for _ in range(skip):
        lines.readline()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = skip + 1
    try:
        for cells in reader:
            if reader.line_num + skip > number and any(separator in c and "\n" in c for c in cells):
                raise csv.Error
            yield number, [cell.strip() for cell in cells]
            number = skip + reader.line_num + 1
    except csv.Error:
        raise LipvoxError(f"{path}, row {number}: a quotation mark is never closed") from None


def _find_header(path: Path, text: str) -> tuple[str, int, list[str]]:
    """The separator, the header's row number and its column names."""
    for number, line in enumerate(text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS], start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
            header = [_column(cell) for cell in cells]
            if "path" in header and ("label" in header or "transcript" in header):
                while not header[-1]:
                    header.pop()
                _check_header(header, f"{path}, row {number}")
                return separator, number, header
    raise LipvoxError(f"{path}: no header row; a list needs the columns path, and label or transcript")


def _column(cell: str) -> str:
    return re.sub(r" ?[(\[](s|sec|seconds)[)\]]$", "", normalise_word(cell).lower())


def _check_header(header: list[str], where: str) -> None:
    for name in _COLUMNS:
        if header.count(name) > 1:
            raise LipvoxError(f"{where}: two columns are called {name}; remove one")
    for name in ("start", "end"):
        # Ignoring a column such as "start_ms" would quietly train on whole files.
        alike = [column for column in header if re.match(rf"{name}(?![a-z])|{name}time", column)]
        if alike and name not in header:
            raise LipvoxError(
                f"{where}: rename the column {quoted(alike[0])} to {name}, and give it in seconds"
            )


def _take(folder: Path, cells: dict[str, str], where: str) -> Take:
    label, transcript, speaker = (
        normalise_word(cells.get(n, "")) for n in ("label", "transcript", "speaker")
    )
    if not label and not transcript:
        raise LipvoxError(f"{where}: no label or transcript")
    words = tuple(checked_word(word, where) for word in ([label] if label else transcript.split()))
    start, end = (_seconds(cells.get(name, ""), f"{where}: {name}") for name in ("start", "end"))
    if end is not None:
        if end <= (start or 0):
            raise LipvoxError(f"{where}: end {end:g} is not after start {start or 0:g}")
        limits.TAKE_SECONDS.check(end - (start or 0), where)
    path = _file(folder, cells.get("path", ""), where)
    return Take(path, words, start, end, checked_word(speaker, where) if speaker else None, row=where)


def _seconds(cell: str, what: str) -> float | None:
    if not cell:
        return None
    if len(cell) > 40 or not _SECONDS.fullmatch(cell):
        raise LipvoxError(f"{what} is {quoted(cell)}; write seconds, such as 1.25")
    seconds = abs(float(cell.replace(",", ".")))  # programs round a hair below zero to -0.0
    limits.RECORDING_SECONDS.check(seconds, what)
    return seconds


def _file(folder: Path, cell: str, where: str) -> Path:
    """The file that a cell names, whichever system wrote its slashes and accents."""
    if not cell:
        raise LipvoxError(f"{where}: no path")
    name = cell.replace("\\", "/")
    if _URL.match(name) or name.startswith("//"):
        raise LipvoxError(f"{where}: {quoted(cell)} is not a local file; copy it here first")
    for spelling in (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)):
        if os.path.isfile(folder / spelling):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            return folder / spelling
    raise LipvoxError(f"{where}: there is no file {quoted(cell)}; paths start from the list's folder")
