"""What `listen` hears in real rooms, by sound alone, beside its peers on the same streams.

LIPVOX_DATA=FOLDER python benchmarks/listening.py [default] [no-pretrained] [openWakeWord] [Whisper]

It writes the tables and the plot of the manual. Each system's events are kept in build/listening: a system
that is not named is drawn from there. The peers need `pip install '.[peers]'`.
"""

import os
import pickle
import re
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

import lipvox
from corpora import DATA
from doc_tables import ROOT, write_table
from lipvox.apps.evaluate.joined import Spoken
from lipvox.apps.evaluate.streams import ListeningEvaluation, candidates_in
from lipvox.media.files import read_media

FOLDER, KEPT = DATA / "listening", Path("build/listening")
OWN, WAKE = ["own1", "own6", "own11", "own15"], ["wake-computer", "wake-jarvis", "wake-smart-mirror"]
SCENES = {"quiet": "quiet", "room": "another room", "music": "music at 5 dB", "talker": "a talker at 10 dB"}
#: Each row's pairs of a list to teach and a stream.
ROWS = {
    **{f"Taught voice, {name}": [(own, f"{own}-{scene}") for own in OWN] for scene, name in SCENES.items()},
    "Guests, taught by one": [(own, "arabic-others") for own in OWN],
    "Guests, taught by three": [("arabic-3people", "arabic-others")],
    "Guests, short English words": [("english-3people", "english-others")],
    "Wake words, from five takes": [(wake, wake) for wake in WAKE],
}
LISTS = [*OWN, "arabic-3people", "english-3people", *WAKE]
TALK = sorted(FOLDER.glob("talk/test-*"))
NO_SPEECH = [FOLDER / "music/test.opus", *sorted(DATA.glob("noise/*.flac"))]
SYSTEMS = {
    "default": "lipvox",
    "no-pretrained": "lipvox, `--no-pretrained`",
    "openWakeWord": "openWakeWord's embedding",
    "Whisper": "Whisper-tiny",
}

#: For each file, its seconds and its events: label, start, end and confidence, which passes from 0.5 up.
Events = dict[Path, tuple[float, list[tuple[str, float, float, float]]]]


def files_of(name: str) -> list[Path]:
    streams = {stream for pairs in ROWS.values() for taught, stream in pairs if taught == name}
    return [*(FOLDER / f"streams/{stream}.opus" for stream in sorted(streams)), *TALK, *NO_SPEECH]


def by_lipvox(name: str, *, pretrained: bool) -> Events:
    threadpool_limits(1)
    model = lipvox.train(FOLDER / f"teach/{name}.csv", lipvox.Options(pretrained=pretrained))
    session, found = lipvox.Session(model), {}
    for path in files_of(name):
        events, seconds = candidates_in(session, read_media(path))
        heard = [event.heard for event in events if event.candidate.accepted or event.heard.confidence < 0.5]
        found[path] = seconds, [(one.label, one.start, one.end, one.confidence) for one in heard]
    return found


def events_of(system: str) -> dict[str, Events]:
    if system in ("default", "no-pretrained"):
        with ProcessPoolExecutor(os.cpu_count()) as pool:
            return dict(
                zip(LISTS, pool.map(partial(by_lipvox, pretrained=system == "default"), LISTS), strict=True)
            )
    import listening_peers

    if system == "Whisper":  # it needs the words in writing, and the Arabic ones are named in English
        return {
            name: listening_peers.by_whisper(FOLDER / f"teach/{name}.csv", files_of(name))
            for name in LISTS[5:]
        }
    return {
        name: listening_peers.by_templates(FOLDER / f"teach/{name}.csv", files_of(name)) for name in LISTS
    }


def counted(found: dict[str, Events], pairs: list[tuple[str, Path]], least: float) -> ListeningEvaluation:
    run = ListeningEvaluation()
    for name, path in pairs:
        seconds, events = found[name][path] if name in found else (0, None)
        if events is not None:
            takes = lipvox.read_takes(path.with_suffix(".csv")) if path.parent.name == "streams" else []
            model = SimpleNamespace(
                labels={t.label for t in lipvox.read_takes(FOLDER / f"teach/{name}.csv")},
                hears_sentences=False,
            )
            passed = [
                SimpleNamespace(heard=Spoken(*event[:3]), given=0) for event in events if event[3] >= least
            ]
            run.count_in(model, [Spoken(take.label, take.start, take.end) for take in takes], passed, seconds)
    return run


def figures(found: dict[str, Events], least: float = 0.5) -> dict[str, float | None]:
    table: dict[str, float | None] = {}
    for row, pairs in ROWS.items():
        run = counted(found, [(name, FOLDER / f"streams/{stream}.opus") for name, stream in pairs], least)
        table[row] = run.hit_rate and 100 * run.hit_rate
        if run.unknown:
            table[f"{row}: untaught words accepted"] = 100 * run.far
    rates = [counted(found, [(name, path) for path in TALK], least).false_an_hour for name in found]
    table["False commands an hour of talk: mean"], table["... the worst model"] = fmean(rates), max(rates)
    noises = [(name, path) for name in found for path in NO_SPEECH]
    return table | {"False commands in music and noise": counted(found, noises, least).false_commands}


def draw(systems: dict[str, dict[str, Events]]) -> None:
    figure = Figure((12, 5.6), layout="constrained")
    panels = dict(zip(ROWS, figure.subplots(2, 4, sharex=True, sharey=True).ravel(), strict=True))
    for colour, (system, found) in enumerate(systems.items()):
        curves = defaultdict(list)
        for least in [0.5, *(1 / (1 + np.exp(np.linspace(-3, 2.4, 19))))]:
            table = figures(found, least)
            for row in (row for row in ROWS if table[row] is not None):
                curves[row].append((max(table["False commands an hour of talk: mean"], 0.05), table[row]))
        for row, (usual, *points) in curves.items():
            panels[row].semilogx(
                *np.transpose(points), color=f"C{colour}", label=SYSTEMS[system].replace("`", "")
            )
            panels[row].plot(*usual, "o", color=f"C{colour}")
    for row, panel in panels.items():
        panel.set(title=row, xlim=(0.04, 30), ylim=(0, 102))
        panel.grid(alpha=0.3)
    figure.supxlabel("false commands an hour of talk, mean of the models (none is drawn at 0.05)")
    figure.supylabel("heard, %")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(ROOT / "docs/listening.png", dpi=80)


if __name__ == "__main__":
    KEPT.mkdir(parents=True, exist_ok=True)
    for system in sys.argv[1:] or SYSTEMS:
        if system in SYSTEMS:
            (KEPT / system).write_bytes(pickle.dumps(events_of(system)))
    systems = {
        system: pickle.loads((KEPT / system).read_bytes()) for system in SYSTEMS if (KEPT / system).exists()
    }
    tables = list(map(figures, systems.values()))
    rows = [[row, *("" if t.get(row) is None else f"{t[row]:.1f}" for t in tables)] for row in tables[0]]
    header = ["Percent heard, unless stated", *map(SYSTEMS.get, systems)]
    write_table("results", "listening", header, rows)
    write_table(
        "README", "headline", header, [row for row in rows if not re.match("Guests.*untaught", row[0])]
    )
    draw(systems)
