"""The model file: a ZIP archive of one JSON document and its NumPy arrays. Nothing in it is code."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np

from lipvox import limits
from lipvox.model.migration import from_format_1
from lipvox.model.schema import VERSION, Document
from lipvox.storage import PathLike, explain, file_size, writing
from lipvox_hw.errors import LipvoxError

_DOCUMENT = "model.json"
# Damage shows as any of these, by where in the archive it lies.
_BROKEN_ARCHIVE = BadZipFile, zlib.error, EOFError, OSError, RuntimeError
_BROKEN_DOCUMENT = LookupError, ValueError, TypeError, AttributeError


def write_document(document: Document, path: PathLike) -> None:
    arrays: dict[str, bytes] = {}

    def stored(value: np.ndarray | np.generic) -> object:
        if isinstance(value, np.generic):
            return value.item()
        name, content = f"arrays/{len(arrays)}.npy", BytesIO()
        np.save(content, np.ascontiguousarray(value), allow_pickle=False)
        arrays[name] = content.getvalue()
        return {"array": name}

    text = json.dumps(
        {"format": "lipvox", "version": VERSION, "model": document}, ensure_ascii=False, default=stored
    )
    members = {_DOCUMENT: text.encode(), **arrays}
    limits.MODEL_BYTES.check(sum(map(len, members.values())), path)
    with writing(path) as file, ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)  # undated: equal models, equal bytes


@contextmanager
def reading_document(path: PathLike) -> Iterator[Document]:
    """In the latest format. Whatever trips over it inside the block is reported as damage to the file."""
    limits.MODEL_BYTES.check(file_size(path), path)
    try:
        with ZipFile(path) as archive:
            limits.MODEL_BYTES.check(sum(member.file_size for member in archive.infolist()), path)
            unread = {member.filename: member for member in archive.infolist()}

            def loaded(entry: dict[str, Any]) -> object:
                if "array" in entry:  # one that is named twice stands in the place of another
                    return np.load(BytesIO(archive.read(unread.pop(entry["array"]))), allow_pickle=False)
                return {key: _tuples(value) for key, value in entry.items()}

            whole = json.loads(archive.read(_DOCUMENT), object_hook=loaded)
        if whole["version"] > VERSION:
            raise LipvoxError(
                f"{path}: is in model format {whole['version']}, and this lipvox reads up to {VERSION}; "
                "upgrade lipvox"
            )
        yield from_format_1(whole["model"]) if whole["version"] == 1 else whole["model"]
    except PermissionError as error:
        raise explain(path, error) from None
    except _BROKEN_ARCHIVE + _BROKEN_DOCUMENT:
        raise LipvoxError(
            f"{path}: is damaged, cut short or not a lipvox model; copy or train it again"
        ) from None


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
