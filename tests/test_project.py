"""The project as a whole: which way imports point, what starts quickly, and what a wheel holds."""

import ast
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from graphlib import TopologicalSorter
from itertools import chain
from pathlib import Path

import pytest

from lipvox.talker.takes import say
from lipvox_hw.extras import EXTRAS
from talker_model import talker_model as talker_model

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PACKAGES = {"lipvox": "host", "lipvox_sim": "sim", "lipvox_hw": "hw"}


def imported(package):
    """(importing file, imported module) for the package's imports of lipvox's own modules."""
    folder = ROOT / PACKAGES[package] / package
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += (
                [f"{node.module}.{alias.name}" for alias in node.names]
                if isinstance(node, ast.ImportFrom)
                else []
            )
            yield from ((path.relative_to(folder), name) for name in names if name.split(".")[0] in PACKAGES)


@pytest.mark.parametrize(
    ("package", "allowed"), [("lipvox_hw", {"lipvox_hw"}), ("lipvox_sim", {"lipvox_sim", "lipvox_hw"})]
)
def test_imports_point_from_host_to_sim_to_hw(package, allowed):
    assert {name.split(".")[0] for _, name in imported(package)} == allowed


def test_no_files_import_each_other_in_a_circle():
    files = TopologicalSorter()
    for package in PACKAGES:
        for path, name in imported(package):
            module = ".".join([package, *path.with_suffix("").parts]).removesuffix(".__init__")
            files.add(module, *{name, name.rpartition(".")[0]} - {module})
    order = list(files.static_order())
    stages = ["media.chunks", "frontend.encoder", "model.model", "decoder.decision", "training.trainer"]
    assert sorted(stages, key=lambda stage: order.index(f"lipvox.{stage}")) == stages


def modules_after(*arguments):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import lipvox.__main__"
    done = subprocess.run(
        [sys.executable, "-c", report, *arguments], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_commands_import_only_what_they_use(talker_model, tmp_path):
    say("stop").write(tmp_path / "stop.wav")
    heavy = {"scipy", "sklearn", "cv2", "amaranth", "matplotlib", "aiohttp", "paho", "wyoming"}
    assert not modules_after("--help") & {*heavy, "numpy", "av"}
    assert modules_after("recognise", talker_model, tmp_path / "stop.wav") & {*heavy, "av"} == {"av"}


def test_a_wheel_is_whole_and_works_outside_the_checkout_with_and_without_extras(talker_model, tmp_path):
    def run(*command, status=0):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    def files(folder):
        found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(folder) for path in found}

    litter = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, tmp_path / "source", ignore=litter)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "./source")
    shutil.rmtree(tmp_path / "source")
    run(sys.executable, "-m", "venv", "--without-pip", "new")
    places = sysconfig.get_paths("venv", {"base": tmp_path / "new", "platbase": tmp_path / "new"})
    python, command = (Path(places["scripts"], name) for name in ("python", "lipvox"))
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl"))
    for package, folder in PROJECT["tool"]["setuptools"]["package-dir"].items():
        assert files(Path(places["purelib"], package)) == files(ROOT / folder)
    # The libraries are borrowed, not fetched again. A path named here brings no editable install along.
    Path(places["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import lipvox_constraints as c; print(c.__file__)").startswith(str(tmp_path))

    hiding = Path(places["purelib"], "without_extras.pth")
    hiding.write_text(f"import sys; sys.modules.update(dict.fromkeys({[*chain(*EXTRAS.values())]}))")
    take = next(talker_model.parent.glob("words/stop/*"))
    say(["left", "left", "stop", "stop"], pause=0.8).write(tmp_path / "said.mkv")
    run(command, "record", "words", "left", "stop", "--takes", "2", "--input", "said.mkv")
    run(command, "train", "words", "-o", "m.lipvox")
    assert "\tstop" in run(command, "listen", "m.lipvox", "--input", "said.mkv")
    run(python, "-c", "import lipvox.apps.web.server, lipvox.apps.wyoming.server, lipvox.apps.mqtt.publisher")
    needs = [
        ("sim", ["recognise", talker_model, take, "--board", "sim"]),
        ("plots", ["evaluate", "m.lipvox", "words", "--report", "report.html"]),
        ("build", ["export", "icebreaker"]),
        ("plots", ["inspect", talker_model, take]),
        ("window", ["listen", talker_model, "--input", take, "--preview"]),
        ("papers", ["train", "words", "-o", "p.lipvox", "--preset", "makhlouf", "--streams", "audio"]),
    ]
    for extra, arguments in needs:
        assert f"run `pip install '.[{extra}]'`" in run(command, *arguments, status=1).splitlines()[-1]
    hiding.unlink()
    printed = [run(command, *arguments) for _, arguments in needs[:3]]
    assert printed[0].endswith(": stop\n") and (tmp_path / "report.html").exists()
    assert {".v", ".pcf"} <= {path.suffix for path in (tmp_path / "build").rglob("*")}
