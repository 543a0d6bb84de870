"""An inspection as one picture."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from lipvox.apps.evaluate.tables import STREAM_NAMES
from lipvox.apps.inspect.observation import GLIMPSES, Observation
from lipvox.apps.preview.lettering import font_file
from lipvox.frontend.encoder import AUDIO, VIDEO
from lipvox.frontend.registry import lip_feature, sound_feature
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.frontend.spectrum import decibels
from lipvox.storage import PathLike, writing
from lipvox_hw.contract.numbers import FULL_WEIGHT
from lipvox_sim.golden_lips import lip_mask

SOUND, LIPS, MARK, FAINT = "#1769aa", "#d1375b", "#ffd23f", "#e4e8ee"
_SPECTRUM_DB = 60
_LONGEST_TITLE = 70


def write_picture(seen: Observation, path: PathLike) -> None:
    heights = [2.7] * (seen.picture is not None) + [4.4]
    figure = Figure((12, sum(heights) + 0.4), dpi=100, layout="constrained")
    title = _title(seen)
    figure.suptitle(title, **_as_written(title), fontsize="x-large")
    *above, below = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    if above:
        face, mouths = above[0].subfigures(1, 2, width_ratios=[1, 2.6])
        _draw_face(face.subplots(), seen)
        _draw_mouths(mouths, seen)
    in_time, lattice = below.subfigures(1, 2, width_ratios=[1.9, 1])
    spectrum, weight, states = in_time.subplots(3, sharex=True, height_ratios=[3, 1, 2.4])
    _draw_spectrum(spectrum, seen)
    _draw_weight(weight, seen)
    _draw_states(states, seen)
    _draw_lattice(lattice.subplots(), seen)
    with writing(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # it is drawn as a box
        figure.savefig(file, format="png", metadata={"Software": None})


def _as_written(text: str) -> dict[str, Any]:
    """For text with the user's words in it, which may be in any script and hold dollar signs."""
    return {"fontproperties": Path(font_file(text)), "parse_math": False}


def _title(seen: Observation) -> str:
    best = seen.result.best
    if best is None:
        return "no command"
    label = best.label if len(best.label) <= _LONGEST_TITLE else best.label[:_LONGEST_TITLE] + "…"
    verdict = "accepted" if seen.result.accepted else "rejected"
    streams = STREAM_NAMES.get(best.streams, "neither sound nor lips")
    return f"“{label}”: {verdict}, confidence {best.confidence:.2f}, by {streams}"


def _draw_face(axes: Axes, seen: Observation) -> None:
    assert seen.picture is not None
    height, width, _ = seen.picture.shape
    axes.imshow(seen.picture, extent=(0, width, height, 0))
    axes.set(xticks=[], yticks=[], title="face and mouth" if seen.glimpses else "no mouth found")
    if seen.glimpses:
        glimpse = seen.glimpses[len(seen.glimpses) // 2]
        for box, colour in (glimpse.mouth.face, SOUND), (glimpse.mouth.box, LIPS):
            axes.add_patch(Rectangle(box[:2], box.width, box.height, fill=False, color=colour, linewidth=1.8))
        axes.plot(*glimpse.contour.T, ".", color=MARK, markersize=3, scalex=False, scaley=False)


def _draw_mouths(panel: SubFigure, seen: Observation) -> None:
    if not seen.glimpses:
        return
    by_unit = lip_feature(seen.model.front_end.config.lips).uses_board
    panel.suptitle(
        "what the lip unit is sent, and its mask, contour and symbol"
        if by_unit
        else "the mouth as the model reads it, and the lip unit's mask and contour for comparison"
    )
    grid = panel.add_gridspec(2, GLIMPSES, hspace=0)
    for column, (time, mouth, window, bounds, reading, _) in enumerate(seen.glimpses):
        upper, lower = (panel.add_subplot(grid[row, column], xticks=[], yticks=[]) for row in range(2))
        upper.imshow(window if by_unit else mouth.patch, cmap="gray", vmin=0, vmax=255)
        upper.set_title(f"{seen.start + time:.2f} s", fontsize="medium")
        lower.imshow(lip_mask(window, bounds), cmap=ListedColormap(["#23262d", LIPS]), vmin=0, vmax=1)
        lower.plot(*np.reshape(reading.contour, (-1, 2)).T, ".", color=MARK, scalex=False, scaley=False)
        lower.set_xlabel(f"symbol {reading.symbol}" if reading.found else "no lips")


def _seconds(seen: Observation, frames: np.ndarray) -> np.ndarray:
    return seen.start + frames / FRAME_RATE


def _draw_spectrum(axes: Axes, seen: Observation) -> None:
    level, bands = decibels(seen.power.T), sound_feature(seen.model.front_end.config.sound).bands
    first, last = _seconds(seen, np.array([0, len(seen.power)]))
    axes.imshow(
        level,
        cmap="magma",
        origin="lower",
        aspect="auto",
        extent=(first, last, 0.5, bands.count + 0.5),
        vmin=max(float(level.max()), -_SPECTRUM_DB) - _SPECTRUM_DB,
        vmax=max(float(level.max()), -_SPECTRUM_DB),
    )
    marked = [khz for khz in (0.5, 1, 2, 3, 6) if khz * 1000 < bands.high_hz]
    axes.set_yticks(np.interp(marked, bands.edges_hz / 1000, np.arange(bands.count + 2)), map(str, marked))
    axes.set(ylabel="kHz", title="mel spectrogram")
    for path in seen.paths:
        ends = _seconds(seen, path.start + np.array([0, len(path.audio)]))
        for end in ends:
            axes.axvline(end, color="white", linewidth=1, linestyle=":")
        label = path.word.label if path.word.is_command else "(ignored)"
        axes.text(
            ends.mean(),
            bands.count,
            label,
            color="white",
            ha="center",
            va="top",
            **_as_written(label),
            clip_on=True,
        )


def _draw_weight(axes: Axes, seen: Observation) -> None:
    frames = seen.frames
    edges, weight = _seconds(seen, np.arange(len(frames.weight) + 1)), frames.weight / FULL_WEIGHT
    axes.stairs(weight, edges, fill=True, color=SOUND, alpha=0.75)
    axes.stairs(np.where(frames.seen, 1, weight), edges, baseline=weight, fill=True, color=LIPS, alpha=0.75)
    axes.set(ylabel="weight", ylim=(0, 1), yticks=[0, 1])


def _chained(seen: Observation) -> list[tuple[int, np.ndarray, np.ndarray]]:
    """Each word's first frame and its audio and video states, numbered from 1 through all the words."""
    firsts = np.cumsum([1, *(len(path.word.states) for path in seen.paths)])
    return [(p.start, first + p.audio, first + p.video) for p, first in zip(seen.paths, firsts, strict=False)]


def _draw_states(axes: Axes, seen: Observation) -> None:
    for start, audio, video in _chained(seen):
        edges = _seconds(seen, start + np.arange(len(audio) + 1))
        chains = (AUDIO, audio, SOUND, 3), (VIDEO, video, LIPS, 1.5)
        for stream, states, colour, width in chains:
            if stream in seen.model.streams:
                name = STREAM_NAMES[stream,] if start == seen.paths[0].start else None
                axes.stairs(states, edges, baseline=None, color=colour, linewidth=width, label=name)
    if seen.paths:
        axes.legend(loc="upper left", frameon=False)
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.set(xlabel="seconds", ylabel="state", xlim=_seconds(seen, np.array([0, len(seen.power)])))


def _draw_lattice(axes: Axes, seen: Observation) -> None:
    if not seen.paths:
        axes.set(title="no word fits into this take", xticks=[], yticks=[])
        return
    _, *chains = zip(*_chained(seen), strict=True)
    audio, video = map(np.concatenate, chains)
    count, band = audio[-1], seen.model.states.band
    word = np.repeat(np.arange(len(seen.paths)), [len(path.word.states) for path in seen.paths])
    for lead in range(-band, band + 1):
        for row in range(max(-lead, 0), count - max(lead, 0)):
            if word[row] == word[row + lead]:
                axes.add_patch(Rectangle((row + lead + 0.55, row + 0.55), 0.9, 0.9, color=FAINT, linewidth=0))
    cells, stays = np.unique([audio, video], axis=1, return_counts=True)
    axes.plot(audio, video, color="#23262d", linewidth=1.2)
    axes.scatter(
        cells[0],
        cells[1],
        s=stays / stays.max() * max(200 / count, 4) ** 2,
        color="#23262d",
        linewidth=0,
        zorder=3,
    )
    for axis, name, colour in (axes.xaxis, "sound state", SOUND), (axes.yaxis, "lip state", LIPS):
        axis.set_major_locator(MaxNLocator(integer=True))
        axis.set_label_text(name, color=colour)
    limits = 0.4, count + 0.6
    axes.set(xlim=limits, ylim=limits, aspect=1, title="best path; a dot's area is its time")
