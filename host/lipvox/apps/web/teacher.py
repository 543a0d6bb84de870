"""Training in the background, and the model before, to go back to."""

import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from lipvox.apps.web.workspace import Listing, Workspace
from lipvox.model.model import Model
from lipvox.storage import check_output, locked, write_bytes
from lipvox.training.options import Options
from lipvox.training.trainer import train
from lipvox_hw.errors import LipvoxError

#: What training found, by the model's checksum. The model's file does not hold it.
_FINDINGS = ".training.json"
#: A word is weak if fewer of its held-out takes than this are heard.
_SOUND_HIT_RATE = 0.7


class Teacher:
    def __init__(self, workspace: Workspace, path: Path, options: Options) -> None:
        self.path, self.previous = path, path.with_name(f"{path.stem}.previous{path.suffix}")
        self._workspace, self._options, self._busy = workspace, options, threading.Lock()
        self.finder = options.finder or ("mesh" if options.pretrained else "tracker")
        self._progress: dict[str, object] | None = None
        self._fault: str | None = None
        self._described: tuple[str, dict[str, Any]] = ("", {})
        check_output(path, "model")

    def state(self, listing: Listing) -> dict[str, Any]:
        state = {"training": self._progress, "fault": self._fault, "has_previous": self.previous.exists()}
        try:
            model = self._description() if self.path.exists() else None
        except LipvoxError as fault:
            return state | {"model": None, "fault": str(fault)}
        if model and "takes" in model:
            model = model | {"is_stale": model["takes"] != self._workspace.fingerprint(listing)}
        return state | {"model": model}

    def start(self) -> None:
        listing = self._workspace.listing()
        if not any(takes for word, takes in listing.items() if word):
            raise LipvoxError("there are no takes yet; record your words first")
        if (self.state(listing)["model"] or {}).get("is_foreign"):
            raise LipvoxError(
                f"{self.path.name} was trained with options that this page lacks, such as a grammar; "
                "train it with `lipvox train`, or give `serve` another --model"
            )
        self._begin()
        self._fault = None
        self._advance("starting", 0, 1)
        threading.Thread(target=self._run, name="training", daemon=True).start()

    def go_back(self) -> None:
        """The two models change places, so that this can be undone too."""
        self._begin()
        try:
            with locked(self.path):
                Model.load(self.previous)
                self._replace(lambda path: write_bytes(path, self.previous.read_bytes()))
        finally:
            self._busy.release()

    def _begin(self) -> None:
        if not self._busy.acquire(blocking=False):
            raise LipvoxError("training is under way; wait for it to end")

    def _advance(self, stage: str, done: int, total: int) -> None:
        self._progress = {"stage": stage, "done": done, "total": total}

    def _run(self) -> None:
        try:
            self._train()
        except (LipvoxError, OSError) as fault:
            self._fault = str(fault)
        except Exception:
            self._fault = "training failed unexpectedly; the terminal of `lipvox serve` has the details"
            raise
        finally:
            self._progress = None
            self._busy.release()

    def _train(self) -> None:
        workspace = self._workspace
        listing = workspace.listing()
        takes = workspace.fingerprint(listing)
        options = replace(self._options, not_commands=workspace.not_commands if listing[None] else None)
        model = train(workspace.folder, options, progress=self._advance)
        report = model.report
        findings = {
            "takes": takes,
            "hit_rate": report.hit_rate,
            "alike": report.alike,
            "weak": {word: rate for word, rate in report.hit_rates.items() if rate < _SOUND_HIT_RATE},
            "left_out": {workspace.name_of(take.path): why for take, why in report.left_out.items()},
            "warnings": [text.replace(f"{workspace.folder}{os.sep}", "") for text in report.warnings],
        }
        with locked(self.path):
            before = self._replace(model.save)
            kept = {key: value for key, value in self._findings().items() if key == _checksum(before)}
            kept[_checksum(self._content())] = findings
            write_bytes(workspace.folder / _FINDINGS, json.dumps(kept).encode())

    def _replace(self, save: Callable[[Path], None]) -> bytes:
        """Returns the model before. The same takes give the same model, which must not push that one out."""
        check_output(self.previous, "model")
        before = self._content()
        save(self.path)
        if before not in (b"", self._content()):
            write_bytes(self.previous, before)
        return self._content(self.previous)

    def _content(self, path: Path | None = None) -> bytes:
        path = path or self.path
        return path.read_bytes() if path.exists() else b""

    def _findings(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads((self._workspace.folder / _FINDINGS).read_bytes()))
        return {}

    def _description(self) -> dict[str, Any]:
        checksum = _checksum(self._content())
        if checksum != self._described[0]:
            model = Model.load(self.path)
            is_plain = model.settings.preset == self._options.preset and not (model.phones or model.speakers)
            is_plain &= model.front_end.config.finder in (self.finder, "mesh", "tracker")
            facts = {"labels": model.labels, "streams": model.streams, "checksum": checksum}
            self._described = checksum, facts | {"is_foreign": model.hears_sentences or not is_plain}
        return self._findings().get(checksum, {}) | self._described[1]


def _checksum(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]
