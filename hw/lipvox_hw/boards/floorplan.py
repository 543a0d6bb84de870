"""Pins each lane's block RAMs and multipliers to its own part of an ECP5 85F.

Left to itself the placer scatters the lanes' hard blocks, of which nearly all are in use, and tears their
logic apart between them. With the blocks pinned, each lane's logic gathers round its own.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

#: The die has rows of each kind of block. Every row has four blocks in each of these groups of nine columns.
_GROUP_COLUMNS = 4, 13, 22, 31, 40, 49, 58, 69, 78, 87, 96, 105, 114
_RAM_ROWS, _MULTIPLIER_ROWS = (22, 46, 70, 82), (10, 34, 58)
_RAMS = [f"X{x + 2 * n}/Y{{}}/EBR{n}" for x in _GROUP_COLUMNS for n in range(4)]
_MULTIPLIERS = [f"X{x + n}/Y{{}}/MULT18_{n}" for x in _GROUP_COLUMNS for n in (0, 1, 4, 5)]
#: Each group of four lanes has a strip of ten blocks. Groups that the core's trees join lie side by side, and
#: lane 0, which has the most to do with the rest, near the middle. The blocks left there are the link's.
_STRIPS = [slice(start, start + 10) for start in (10, 0, 32, 42, 22)]
_MIDDLE = slice(20, 22)
_BANDS = 1, 0, 2, 3  #: from the top
#: A strip's lanes share three rows of multipliers: for each band, each multiplier's row and place in it.
_SHARES = (
    [(0, 1), (0, 2), (0, 3), (0, 4), (0, 5), (0, 6), (0, 7)],
    [(1, 0), (1, 1), (1, 4), (1, 5), (1, 6), (1, 7), (0, 8)],
    [(1, 2), (1, 3), (2, 0), (2, 1), (2, 2), (1, 8), (1, 9)],
    [(2, 3), (2, 4), (2, 5), (2, 6), (2, 7), (2, 8), (2, 9)],
)


def pinned_sites(cells: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From each cell's name and type to the site of each one that is pinned."""
    blocks: dict[tuple[int, str], list[str]] = defaultdict(list)
    others = []
    for name, kind in cells:
        if found := re.search(r"\blane_(\d+)\.", name):
            blocks[int(found[1]), kind].append(name)
        elif kind == "DP16KD":
            others.append(name)
    middle = [site.format(_RAM_ROWS[band]) for band in _BANDS for site in _RAMS[_MIDDLE]]
    # The requests' FIFO comes first. The lip unit's block comes last, which draws it away from the crowd.
    others.sort(key=lambda name: (".lips." not in name, name), reverse=True)
    sites = dict(zip(others, middle, strict=False))
    for lane in {lane for lane, _ in blocks}:
        strip, band = lane // len(_BANDS), _BANDS[lane % len(_BANDS)]
        rams = [site.format(_RAM_ROWS[band]) for site in _RAMS[_STRIPS[strip]]]
        multipliers = [
            _MULTIPLIERS[_STRIPS[strip]][n].format(_MULTIPLIER_ROWS[row]) for row, n in _SHARES[band]
        ]
        for kind, places in ("DP16KD", rams), ("MULT18X18D", multipliers):
            sites.update(zip(sorted(blocks[lane, kind], key=_order_of_use), places, strict=True))
    return sites


def _order_of_use(name: str) -> list[int]:
    """A lane makes its blocks in the order in which a row passes them, and Amaranth numbers them so."""
    return [int(number) for number in re.findall(r"\d+", name)]
