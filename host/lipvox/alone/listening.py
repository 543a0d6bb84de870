"""Listening in which a board, its virtual copy or its twin does all the work."""

import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain

import numpy as np

from lipvox.alone.console import BOOT_FAULTS, FLASH_COMMAND, Console
from lipvox.alone.microphone import open_alone, words_of
from lipvox.decoder.results import Heard, TimedWord
from lipvox.frontend.encoder import AUDIO
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.media.sources import Source
from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.console import Boot, Identity, Line
from lipvox_hw.alone.flash_model import FlashModel
from lipvox_hw.contract.network import Integers
from lipvox_hw.errors import LipvoxError
from lipvox_sim.alone.twin import Twin
from lipvox_sim.alone.virtual_board import Seen, VirtualBoard

#: Silence after a file, in which the board finishes with its last word and sends the line.
_CLOSING = np.zeros((n.DELAY_FRAMES + n.LONG_HOLD + n.STROBE) * n.HOP, np.int32)

#: Each line, and the seconds of sound at which it was given.
TimedLines = Iterator[tuple[float, Line]]


def listen_alone(model: FlashModel, board: str = "cpu", source: Source | None = None) -> Generator[Heard]:
    """Each command as it is given. "cpu" and "sim" hear `source`; a real board must hold `model` already."""
    if board in ("cpu", "sim"):
        if source is None or (board == "sim" and source.live):
            raise LipvoxError(f"--board {board} needs a recording to hear: name a file with --input")
        lines = (twin_lines if board == "cpu" else virtual_lines)(model, chain(words_of(source), [_CLOSING]))
    else:
        lines = _board_lines(model, Console(open_alone(board, source)))
    labels = {word.number: word.label for word in model.words}
    for now, line in lines:
        if line.number in labels:
            label, (start, end) = labels[line.number], (max(round(now - ms / 1000, 3), 0) for ms in line[-2:])
            yield Heard(
                label,
                line.number,
                start,
                end,
                line.percent / 100,
                (AUDIO,),
                None,
                (TimedWord(label, start, end),),
            )


def twin_lines(model: FlashModel, sound: Iterable[Integers]) -> TimedLines:
    twin = Twin(model)
    for words in sound:
        yield from (((each.frame + 1) / FRAME_RATE, each.line) for each in twin.push(words) if each.given)


def virtual_lines(model: FlashModel, sound: Iterable[Integers]) -> TimedLines:
    board, text, now = VirtualBoard(model.packed()), b"", 0.0
    for words in sound:
        board.hear(words)
        events = board.run()
        for samples, byte in events[events["kind"] == Seen.RECEIVED][["samples", "value"]].tolist():
            now, text = now if text else samples // n.HOP / FRAME_RATE, text + bytes([byte])
            if text.endswith(b"\n"):
                yield now, Line.unpack(text)
                text = b""


def check_holds(identity: Identity, model: FlashModel | None) -> None:
    """That the board has booted, and if `model` is given, from that."""
    remedy = f"run `{FLASH_COMMAND} --model MODEL`"
    if identity.boot != Boot.READY:
        raise LipvoxError(f"the board {BOOT_FAULTS[Boot(identity.boot)]}: {remedy}")
    if model and identity.model != model.identity:
        raise LipvoxError(f"the board holds another model: {remedy}")


def _board_lines(model: FlashModel, console: Console) -> TimedLines:
    with closing(console):
        check_holds(console.identify(), model)
        began = time.perf_counter()
        for line in console.lines():
            yield time.perf_counter() - began, line
