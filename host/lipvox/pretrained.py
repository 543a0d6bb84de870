"""Other people's models, which are fetched once and kept. Only `download` uses the network."""

import hashlib
import logging
import os
from pathlib import Path

import platformdirs

from lipvox.storage import explain
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

_WHISPER, _WEIGHTS = "openai/whisper-tiny", "model.safetensors"
_REVISION = "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
_SHA256 = "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395"


def _place() -> Path:
    folder = os.environ.get("LIPVOX_MODELS") or platformdirs.user_cache_path("lipvox") / "models"
    return Path(folder, "whisper-tiny", _WEIGHTS)


def whisper_weights() -> Path:
    if not (path := _place()).is_file():
        raise LipvoxError(f"the model needs Whisper-tiny, and {path} is missing; run `lipvox download`")
    return path


def download(*, check: bool = True) -> list[Path]:
    """Fetch what is missing or, with `check`, damaged. Returns the files."""
    path = _place()
    try:
        if not path.is_file() or (check and not _is_whole(path)):
            _fetch(path)
    except OSError as error:
        raise explain(path, error) from None
    return [path]


def _fetch(path: Path) -> None:
    from tempfile import TemporaryDirectory

    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # the library reads it as it is imported
    from huggingface_hub import hf_hub_download

    log.info("fetching %s (151 MB) from Hugging Face into %s, once", _WHISPER, path.parent)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as folder:  # nothing unchecked ever has the file's name
        try:
            fetched = Path(hf_hub_download(_WHISPER, _WEIGHTS, revision=_REVISION, local_dir=folder))
        except Exception as error:  # the library lets its HTTP client's own kinds through
            raise LipvoxError(
                f"cannot fetch {_WHISPER} ({type(error).__name__}); check the network, put its {_WEIGHTS} in "
                f"{path.parent}, or train with --no-pretrained"
            ) from None
        if not _is_whole(fetched):
            raise LipvoxError(f"{_WHISPER} came with the wrong SHA-256 and was discarded; try again")
        fetched.replace(path)


def _is_whole(path: Path) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == _SHA256
