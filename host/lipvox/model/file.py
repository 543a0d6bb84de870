"""The model file: a ZIP archive of one JSON description and NumPy arrays. Nothing in it is code."""

import json
import zlib
from dataclasses import fields, is_dataclass
from io import BytesIO
from pkgutil import resolve_name
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np

from lipvox import limits
from lipvox.frontend.clips import Clip
from lipvox.frontend.spectrum import HOP
from lipvox.model.model import Model
from lipvox.storage import PathLike, explain, file_size, writing
from lipvox_hw.errors import LipvoxError

VERSION = 1
_DESCRIPTION = "model.json"

#: The only things that a file can make. Their names and their fields' names are the format.
_PARTS = {
    "Model": "lipvox.model.model",
    "FrontEnd": "lipvox.frontend.encoder",
    "FrontEndConfig": "lipvox.frontend.encoder",
    "WeightCurve": "lipvox.frontend.snr_estimate",
    "Projection": "lipvox.frontend.coders",
    "Codebook": "lipvox.frontend.coders",
    "States": "lipvox.model.parts",
    "Word": "lipvox.model.parts",
    "Phone": "lipvox.model.parts",
    "Settings": "lipvox.model.parts",
    "Rejection": "lipvox.model.parts",
    "Threshold": "lipvox.model.parts",
    "Centres": "lipvox_hw.contract.network",
    "Tables": "lipvox_hw.contract.network",
    "WordGraph": "lipvox.language.graph",
    "WordArc": "lipvox.language.graph",
}
_RENAMED = {"Senses": "FrontEndConfig", "senses": "config"}
_STORED = {name: stored for stored, name in _RENAMED.items()}
# Damage shows as any of these, by where in the archive it lies.
_DAMAGE = (
    BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    LookupError,
    ValueError,
    TypeError,
    RuntimeError,
    AttributeError,
)


def write_model(model: Model, path: PathLike) -> None:
    members: dict[str, bytes] = {}
    description = {"format": "lipvox", "version": VERSION, "model": _described(model, "model", members)}
    members = {_DESCRIPTION: json.dumps(description, ensure_ascii=False).encode(), **members}
    limits.MODEL_BYTES.check(sum(map(len, members.values())), path)
    with writing(path) as file, ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)  # undated: equal models, equal bytes


def read_model(path: PathLike) -> Model:
    limits.MODEL_BYTES.check(file_size(path), path)
    try:
        with ZipFile(path) as archive:
            limits.MODEL_BYTES.check(sum(member.file_size for member in archive.infolist()), path)
            description = json.loads(archive.read(_DESCRIPTION))
            if description["version"] > VERSION:
                raise LipvoxError(
                    f"{path}: is in model format {description['version']}, and this lipvox reads up to "
                    f"{VERSION}; upgrade lipvox"
                )
            return _tried(_built(description["model"], archive), path)
    except PermissionError as error:
        raise explain(path, error) from None
    except _DAMAGE:
        raise LipvoxError(
            f"{path}: is damaged, cut short or not a lipvox model; copy or train it again"
        ) from None


def _tried(model: Model, path: PathLike) -> Model:
    """The archive's checksums find accidents. Using each part once finds a description edited by hand."""
    if not all(word.label.strip() and max(word.states) < len(model.states) for word in model.words):
        raise ValueError("a word has no label, or states that the model lacks")
    model.states.picked(model.words[0].states).chains()
    model.misfit_limit(model.streams, 0)
    try:
        Clip(np.zeros(HOP, np.float32), []).encoded(model.front_end, model.streams)
    except LipvoxError as fault:
        raise LipvoxError(f"{path}: {fault}; a newer lipvox may have made it") from None
    return model


def _described(value: Any, place: str, members: dict[str, bytes]) -> Any:
    if isinstance(value, np.ndarray):
        content = BytesIO()
        np.save(content, np.ascontiguousarray(value), allow_pickle=False)
        members[f"{place}.npy"] = content.getvalue()
        return {"array": f"{place}.npy"}
    if type(value).__name__ in _PARTS:
        names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
        stored = {name: _STORED.get(name, name) for name in [*names, type(value).__name__]}
        parts = {stored[n]: _described(getattr(value, n), f"{place}/{stored[n]}", members) for n in names}
        return {"part": stored[type(value).__name__], **parts}
    if isinstance(value, frozenset):
        return {"set": sorted(value)}
    if isinstance(value, tuple):
        return [_described(item, f"{place}/{number}", members) for number, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _built(value: Any, archive: ZipFile) -> Any:
    match value:
        case list():
            return tuple(_built(item, archive) for item in value)
        case {"array": name}:
            return np.load(BytesIO(archive.read(name)), allow_pickle=False)
        case {"set": items}:
            return frozenset(items)
        case {"part": name, **parts}:
            name = _RENAMED.get(name, name)
            make = resolve_name(f"{_PARTS[name]}:{name}")
            return make(**{_RENAMED.get(str(f), str(f)): _built(part, archive) for f, part in parts.items()})
    return value
