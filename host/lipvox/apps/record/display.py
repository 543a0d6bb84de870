"""What `record` shows: prompts, the level, and the tracked mouth, in the terminal and in a window."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

import cv2
from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from lipvox.apps.preview.scene import Preview, Scene, meter_share
from lipvox.apps.record.filing import Saved
from lipvox.apps.record.recording import Prompt, Reading
from lipvox.media.chunks import Pixels

_COLUMNS, _ROWS = 24, 8
_REFRESH_SECONDS = 0.1


def prompted(events: Iterable[Prompt | Reading | Saved], takes: int, *, window: bool) -> Iterator[Saved]:
    """Show a recording's events, and pass on the takes. Closing the window ends it."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    note, words, drawn_at = "", [""], -math.inf
    with ExitStack() as displays:
        preview = displays.enter_context(Preview("lipvox record")) if window else None
        live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
        displays.callback(live.stop)
        for event in events:
            if isinstance(event, Saved):
                live.stop()  # the caller prints
                yield event
            elif isinstance(event, Prompt):
                count = f"take {event.take} of {takes}"
                note, words = (event.complaint or count).split(":")[0], [event.word]
                asking = f"{event.complaint}; again, say " if event.complaint else "say "
                console.print(Text.assemble(asking, (event.word, "bold"), f" ({count})"))
            else:
                scene = Scene(event.picture, event.mouth, event.level_db, event.noise_db, note, words)
                if preview and not preview.update(event.time, scene):
                    return
                if console.is_terminal and event.time - drawn_at >= _REFRESH_SECONDS:
                    drawn_at = event.time
                    live.start()
                    live.update(_gauges(event), refresh=True)


def _gauges(reading: Reading) -> Group:
    meter = ProgressBar(1, meter_share(reading.level_db), _COLUMNS, complete_style="green")
    levels = Text(f" level {reading.level_db:.0f} dB, noise {reading.noise_db:.0f} dB")
    if not reading.picture:
        return Group(meter, levels)
    mouth = _blocks(reading.mouth.patch) if reading.mouth else Text("no mouth in view")
    return Group(meter, levels, mouth, Text(reading.hint or "", "yellow"))


def _blocks(grey: Pixels) -> Text:
    """A picture in half-block characters, each of which shows two pixels."""
    pixels = cv2.resize(grey, (_COLUMNS, 2 * _ROWS), interpolation=cv2.INTER_AREA).tolist()
    return Text("\n").join(
        Text.assemble(*(("▀", f"rgb({a},{a},{a}) on rgb({b},{b},{b})") for a, b in zip(*pair, strict=True)))
        for pair in zip(pixels[::2], pixels[1::2], strict=True)
    )
