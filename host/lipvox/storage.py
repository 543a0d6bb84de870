"""Reading the user's files, and writing so that a kill or a full disk never leaves half of one."""

import logging
import os
import re
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from lipvox import limits
from lipvox.urls import masked
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]

#: How the files that lipvox writes begin. Each replaces only one of its own kind.
_OPENINGS = {
    "model": rb"PK.{28}model\.json",
    "report": rb"<!doctype html>.*default-src 'none'; style-src 'unsafe-inline'\">\n<title>",
    "picture": rb"\x89PNG.{8}IHDR\0\0\x04\xb0.{17}pHYs\0\0\x0fa.{13}IDAT",  # 1,200 wide, at 100 dpi
}


def explain(path: PathLike, error: Exception) -> LipvoxError:
    """What the system said about a file, as one line that names it."""
    return LipvoxError(f"{masked(path)}: {(getattr(error, 'strerror', None) or str(error)).lower()}")


def file_size(path: PathLike) -> int:
    """The size of a regular file. Folders, devices and pipes are refused without being opened."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError) as error:
        raise explain(path, error) from None
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a device or pipe"
        raise LipvoxError(f"{path}: is {kind}; name a file")
    return status.st_size


def read_text(path: PathLike) -> str:
    """A UTF-8 file, without its byte-order mark and with every line ending in a plain newline."""
    limits.TEXT_BYTES.check(file_size(path), path)
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise explain(path, error) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise LipvoxError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None


def check_output(path: PathLike, kind: str | None = None) -> None:
    """Refuse a place that cannot be written, or whose file is protected or is no `kind` of lipvox's."""
    target = Path(os.path.realpath(path))
    try:
        if target.exists():
            size = file_size(path)  # renaming would replace a device
            if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
                raise LipvoxError(f"{path}: is write-protected; allow writing to it, or use another name")
            if size and kind and _kind(target) != kind:
                raise LipvoxError(
                    f"{path}: is another kind of file, not a lipvox {kind}; delete it or choose another name"
                )
    except OSError as error:
        raise explain(path, error) from None
    if not target.parent.is_dir():
        raise LipvoxError(f"{path}: there is no folder {Path(path).parent}; make it first")
    check_folder(target.parent)


def check_folder(folder: Path) -> None:
    """Refuse a folder in which no file can be made. Only trying tells."""
    try:
        with _draft(folder) as draft:
            draft.touch()
    except OSError as error:
        raise LipvoxError(f"cannot write in {explain(folder, error)}") from None


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Hold this from reading a file until it is written again, so that no other run's change is lost."""
    from filelock import FileLock, Timeout
    from platformdirs import user_cache_path

    target = Path(os.path.normcase(os.path.realpath(path)))
    folder = target.parent
    with suppress(OSError):  # a lock's file cannot safely be deleted, so it is best kept out of sight
        folder = user_cache_path("lipvox", ensure_exists=True)
    lock = FileLock(folder / f".lipvox-{sha256(bytes(target)).hexdigest()[:16]}.lock")
    try:
        held = lock.acquire(timeout=0)
    except Timeout:
        log.warning("%s: waiting for another lipvox that is changing it", path)
        held = lock.acquire()
    with held:
        yield


@contextmanager
def writing(path: PathLike, *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """A file that appears at `path` whole, when the block ends without an exception, or not at all."""
    check_output(path)
    target = Path(os.path.realpath(path))
    try:
        with _draft(target.parent) as draft:
            with draft.open("xb") as file:
                with suppress(OSError):  # a private file stays private
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            if overwrite:
                check_output(path, _kind(draft))
                draft.replace(target)
            else:
                _move_to_free_name(draft, target)
    except OSError as error:
        raise explain(path, error) from None


def write_bytes(path: PathLike, content: bytes, *, overwrite: bool = True) -> None:
    with writing(path, overwrite=overwrite) as file:
        file.write(content)


def _kind(path: Path) -> str | None:
    with path.open("rb") as file:
        opening = file.read(512)
    return next((kind for kind, pattern in _OPENINGS.items() if re.match(pattern, opening, re.DOTALL)), None)


@contextmanager
def _draft(folder: Path) -> Iterator[Path]:
    """A hidden name that is gone again afterwards. Drafts that a kill left behind are cleared."""
    draft = folder / f".lipvox-{secrets.token_hex(8)}.part"
    with ExitStack() as held:
        if sys.platform == "win32":  # where a file that is being written cannot be deleted
            _delete(*folder.glob(".lipvox-*.part"))
        else:
            import fcntl

            with suppress(OSError):  # not every file system has locks
                held.callback(os.close, handle := os.open(folder, os.O_RDONLY))
                with suppress(OSError):  # every writer shares the folder's lock, so this fails beside one
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _delete(*folder.glob(".lipvox-*.part"))
                fcntl.flock(handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
        held.callback(_delete, draft)
        yield draft


def _delete(*files: Path) -> None:
    for file in files:
        with suppress(OSError):
            file.unlink()


def _move_to_free_name(draft: Path, target: Path) -> None:
    try:
        target.hardlink_to(draft)
    except OSError:  # the name is taken, or this is a memory card, which has no links
        target.touch(exist_ok=False)
        draft.replace(target)
