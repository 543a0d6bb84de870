"""The scorer that `--board` names."""

from lipvox.scorer.cpu import CpuScorer
from lipvox.scorer.interface import Scorer


def open_board(name: str) -> Scorer:
    """`name` is "cpu", "sim", "auto", a serial port or a pyserial URL."""
    if name == "cpu":
        return CpuScorer()
    from lipvox.scorer.ports import open_port
    from lipvox.scorer.serial import SerialScorer

    return SerialScorer(open_port(name))
