"""How much an install takes, and on which platforms every library has a wheel.

python benchmarks/installing.py [size] [platforms]

It installs the last commit into a new virtual environment, so it needs a network.
"""

import os
import re
import subprocess
import sys
import venv
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from doc_tables import ROOT, write_tables

#: What the folders of each large library begin with.
LIBRARIES = {"OpenCV": ("cv2", "opencv"), "PyAV": ("av",), "NumPy": ("numpy",), "lipvox itself": ("lipvox",)}
PLATFORMS = {
    "Linux on x86-64": "x86_64-manylinux_2_36",
    "64-bit Raspberry Pi OS 12 or later, and other ARM Linux": "aarch64-manylinux_2_36",
    "macOS 14 or later on Apple silicon": "aarch64-apple-darwin",
    "macOS 14 or later on Intel": "x86_64-apple-darwin",
    "Windows on x86-64": "x86_64-pc-windows-msvc",
}
PYTHONS = "3.14", "3.15"


def megabytes(*folders: Path) -> float:
    total = subprocess.check_output(["du", "--summarize", "--total", "-k", *folders]).split()[-2]
    return int(total) * 1024 / 1e6


def size() -> Iterator[tuple[str, str]]:
    yield f"With Python {sys.version_info.major}.{sys.version_info.minor} on x86-64 Linux", "MB on disk"
    with TemporaryDirectory() as name:
        venv.create(folder := Path(name), with_pip=True)
        empty = megabytes(folder)

        def added_by(requirement: str) -> float:
            pip = [folder / "bin/python", "-I", "-m", "pip", "install", "--quiet"]
            subprocess.run([*pip, f"{requirement} @ git+{ROOT.as_uri()}"], check=True)
            return megabytes(folder) - empty

        yield "**`pip install .` adds**", f"**{added_by('lipvox'):.0f}**"
        installed = list(folder.glob("lib/*/site-packages/*"))
        for library, starts in LIBRARIES.items():
            own = [path for path in installed if path.name.startswith(starts)]
            yield f"... of which {library}", f"{megabytes(*own):.0f}"
        for extra in "sim", "build", "all":  # each holds the one before
            yield f"`pip install '.[{extra}]'` adds", f"{added_by(f'lipvox[{extra}]'):,.0f}"


def without_wheel(platform: str, python: str) -> str:
    """The first library that would have to be built."""
    resolving = subprocess.run(
        [Path(sys.executable).with_name("uv"), "pip", "compile", ROOT / "pyproject.toml", "--extra=all",
         "--only-binary=:all:", f"--python-platform={platform}", f"--python-version={python}"],
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}, capture_output=True, text=True,
    )  # fmt: skip
    if lacking := re.search(r"Wheels are required for `(.+?)`", resolving.stderr):
        return f"`{lacking[1]}` has none"
    resolving.check_returncode()
    return "All"


def platforms() -> Iterator[tuple[str, ...]]:
    yield "Libraries with a wheel, extras included", *(f"Python {python}" for python in PYTHONS)
    for title, platform in PLATFORMS.items():
        yield title, *(without_wheel(platform, python) for python in PYTHONS)


if __name__ == "__main__":
    write_tables("install", size, platforms)
