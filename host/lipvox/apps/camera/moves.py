"""What a camera can be told, and which word tells it."""

from collections.abc import Sequence
from enum import StrEnum

from lipvox.apps.listen.vocabulary import Commands
from lipvox_hw.errors import LipvoxError


class CameraMove(StrEnum):
    LEFT = "left"
    RIGHT = "right"
    UP = "up"
    DOWN = "down"
    ZOOM_IN = "zoom in"
    ZOOM_OUT = "zoom out"
    STOP = "stop"
    HOME = "home"


def assign_moves(commands: Commands, choices: Sequence[str] = ()) -> dict[str, CameraMove]:
    """A word that is called as a move is makes that move. Each of `choices` is a further WORD=MOVE."""
    names = *commands.labels, *map(str, CameraMove)  # in a grammar, zoom in may be two words
    moves = {name: move for name in names if (move := _move(name)) and name in commands}
    for choice in choices:
        word, _, name = choice.rpartition("=")
        if not word or not (move := _move(name)):
            raise LipvoxError(f"--move {choice}: write WORD=MOVE, with one of {', '.join(CameraMove)}")
        moves[commands.named(word, "--move")] = move
    if not moves:
        raise LipvoxError(
            f"the model hears none of the commands {', '.join(CameraMove)}; name yours with --move WORD=MOVE"
        )
    return moves


def _move(name: str) -> CameraMove | None:
    letters = "".join(filter(str.isalnum, name.casefold()))
    return next((move for move in CameraMove if move.replace(" ", "") == letters), None)
