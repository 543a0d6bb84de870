"""The boards that lipvox builds for."""

import pkgutil
from typing import Any

from lipvox_hw.errors import LipvoxError
from lipvox_hw.extras import require

#: Named, not imported, because amaranth-boards is an optional dependency.
BOARDS = {
    "icebreaker": "lipvox_hw.boards.icebreaker:Icebreaker",
    "ulx3s": "lipvox_hw.boards.ulx3s:Ulx3s",
}
#: Those that can listen by themselves.
ALONE = {"icebreaker": "lipvox_hw.boards.icebreaker_alone:IcebreakerAlone"}


def board_named(name: str, clock_mhz: float | None = None, *, alone: bool = False) -> Any:
    """A new `Board` that is also an Amaranth platform. Each can be built for once."""
    if name not in BOARDS:
        raise LipvoxError(f"there is no board called {name!r}: choose {' or '.join(BOARDS)}")
    if alone and name not in ALONE:
        raise LipvoxError(f"the {name} cannot listen by itself: choose {' or '.join(ALONE)}")
    if alone and clock_mhz is not None:
        raise LipvoxError("the clock of a board alone sets its microphone's rate: leave out --clock")
    require("build", f"the {name}'s design")
    if alone:
        return pkgutil.resolve_name(ALONE[name])()
    return pkgutil.resolve_name(BOARDS[name])(clock_mhz)
