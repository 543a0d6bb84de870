"""Times paths in the delay file (SDF) that nextpnr writes, where its own figures need correcting."""

import re
from collections import defaultdict
from functools import cache

_DELAY = r"\(\d+:\d+:(\d+)\)"  # the slowest of three corners, in ps


def longest_path_ns(sdf: str, cell_type: str) -> float:
    """From an output of any such cell to the next register, its setup time included. 0 without one."""
    onward: dict[str, list[tuple[str, int]]] = defaultdict(list)
    setups: dict[str, int] = defaultdict(int)
    outputs = []
    for source, sink, delay in re.findall(rf"\(INTERCONNECT (\S+) (\S+) {_DELAY}", sdf):
        onward[source].append((sink, int(delay)))
    for kind, cell, body in re.findall(
        r'\(CELLTYPE "(\w+)"\)\s*\(INSTANCE (\S+)\)(.*?)(?=\(CELL\s|\Z)', sdf, re.S
    ):
        for source, sink, delay in re.findall(rf"\(IOPATH (\S+) (\S+) {_DELAY}", body):
            onward[f"{cell}/{source}"].append((f"{cell}/{sink}", int(delay)))
            outputs += [f"{cell}/{sink}"] * (kind == cell_type)
        for pin, delay in re.findall(rf"\(SETUPHOLD \(posedge (\S+)\) \(\w+ \S+\) {_DELAY}", body):
            setups[f"{cell}/{pin}"] = int(delay)

    @cache
    def longest(pin: str) -> int:
        return max([setups[pin], *(delay + longest(sink) for sink, delay in onward[pin])])

    return max(map(longest, outputs), default=0) / 1000
