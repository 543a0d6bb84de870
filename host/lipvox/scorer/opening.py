"""The scorer that `--board` names."""

from collections.abc import Callable

from lipvox.scorer.cpu import CpuScorer
from lipvox.scorer.interface import Scorer


def open_board(name: str) -> Scorer:
    """`name` is "cpu", "sim", "auto", a serial port or a pyserial URL."""
    if name == "cpu":
        return CpuScorer()
    from lipvox.scorer.ports import open_port
    from lipvox.scorer.serial import SerialScorer

    return SerialScorer(open_port(name))


def board_opener(name: str) -> Callable[[], Scorer]:
    """Opens the board that `name` means now, and after a loss no other device in its place."""
    if name in ("cpu", "sim"):
        return lambda: open_board(name)
    from lipvox.scorer.ports import find_port, port_finder

    find = port_finder(find_port() if name == "auto" else name)
    return lambda: open_board(find())
