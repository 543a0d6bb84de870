"""The architecture page's example of features in another package, used from the command line."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from lipvox.talker.takes import say, write_takes

PAGE = (Path(__file__).parents[1] / "docs/architecture.md").read_text(encoding="utf-8")


def test_features_and_a_mouth_finder_from_another_package_train_and_recognise(tmp_path):
    (module,), (project,) = (
        re.findall(rf"```{kind}\n(.*?)```", PAGE, re.DOTALL) for kind in ("python", "toml")
    )
    (tmp_path / "site/mine-1.dist-info").mkdir(parents=True)
    (tmp_path / "site/mine.py").write_text(module)
    (tmp_path / "site/mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    groups = tomllib.loads(project)["project"]["entry-points"]
    lines = [f"[{group}]\n{name} = {at}" for group, points in groups.items() for name, at in points.items()]
    (tmp_path / "site/mine-1.dist-info/entry_points.txt").write_text("\n".join(lines))
    write_takes(tmp_path / "words", ["left", "zoom in", "computer"], 4)
    say("zoom in", 9).write(tmp_path / "take.mp4")

    def lipvox(*arguments, site="site"):
        path = os.pathsep.join([site, *sys.path])
        command = [sys.executable, "-m", "lipvox", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True
        )

    trained = lipvox(
        "train", "words", "-o", "m.lipvox", "--sound", "lags", "--lips", "rows", "--finder", "fixed"
    )
    assert trained.returncode == 0, trained.stderr
    for streams in "audio", "video":
        assert (
            '"best": "zoom in"'
            in lipvox("recognise", "m.lipvox", "take.mp4", "--streams", streams, "--json").stdout
        )
    assert (
        "no sound feature 'lags'; choose from cepstra" in lipvox("inspect", "m.lipvox", site="nowhere").stderr
    )
