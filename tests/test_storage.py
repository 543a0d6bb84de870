import os
import subprocess
import sys
from pathlib import Path

import pytest

from lipvox.storage import write_bytes, writing
from lipvox_hw.errors import LipvoxError

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits, modes and links")


@pytest.fixture
def earlier(tmp_path):
    write_bytes(tmp_path / "model", b"earlier")
    return tmp_path / "model"


def run(program, path):
    command = [sys.executable, "-c", f"import os, sys\nfrom lipvox.storage import *\n{program}", path]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_kill_leaves_the_earlier_file_and_the_next_run_clears_its_draft(earlier):
    program = "with writing(sys.argv[1]) as file: file.write(b'half'); file.flush(); os._exit(9)"
    assert run(program, earlier).returncode == 9
    assert earlier.read_bytes() == b"earlier" and len(list(earlier.parent.iterdir())) == 2
    write_bytes(earlier, b"later")
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_draft_that_is_still_being_written_is_not_cleared(earlier):
    with writing(earlier) as file:
        file.write(b"later")
        assert run("write_bytes(sys.argv[1], b'other')", earlier.with_name("other")).returncode == 0
    assert earlier.read_bytes() == b"later"


@posix
@pytest.mark.parametrize(
    "writer",
    ["write_bytes(path, bytes(9000))", "write_media(path + '.mkv', numpy.random.rand(90_000).astype('f4'))"],
)
def test_a_full_disk_leaves_the_earlier_file_and_no_litter(earlier, writer):
    setup = "import numpy, resource; from lipvox.media.writer import write_media; path = sys.argv[1]"
    result = run(f"{setup}\nresource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))\n{writer}", earlier)
    assert result.stderr.splitlines()[-1].startswith(f"lipvox_hw.errors.LipvoxError: {earlier}")
    assert result.stderr.count("Traceback") == 1
    assert [file.read_bytes() for file in earlier.parent.iterdir()] == [b"earlier"]


@pytest.mark.parametrize("has_links", [True, False])
def test_a_file_is_never_overwritten_unless_that_is_allowed(earlier, monkeypatch, has_links):
    def refuse(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    with pytest.raises(LipvoxError, match="model: file exists"):
        write_bytes(earlier, b"later", overwrite=False)
    write_bytes(earlier.with_name("other"), b"other", overwrite=False)
    assert [file.read_bytes() for file in sorted(earlier.parent.iterdir())] == [b"earlier", b"other"]


@posix
def test_links_and_permissions_survive(earlier):
    earlier.chmod(0o600)
    link = earlier.with_name("link")
    link.symlink_to(earlier)
    write_bytes(link, b"later")
    assert (link.is_symlink(), earlier.read_bytes(), earlier.stat().st_mode & 0o777) == (
        True,
        b"later",
        0o600,
    )


def test_an_impossible_place_is_named(tmp_path):
    with pytest.raises(LipvoxError, match="model: there is no folder"):
        write_bytes(tmp_path / "absent" / "model", b"")
    with pytest.raises(LipvoxError, match="is a folder"):
        write_bytes(tmp_path, b"")
