"""Writing a board alone's flash, and asking the board afterwards what it holds."""

from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from lipvox.alone.console import Console
from lipvox.alone.listening import check_holds
from lipvox.scorer.flashing import confirmed
from lipvox.scorer.ports import open_port
from lipvox_hw.alone.flash_model import FLASH_ADDRESS, FlashModel
from lipvox_hw.boards.flash import flash, write_flash
from lipvox_hw.boards.known import board_named


def flash_alone(
    name: str, output: Path, model: FlashModel | None, port: str | None = None, *, bitstream: bool = True
) -> str:
    """Write the bitstream that `build` left in `output`, a model, or both. Returns the board's port."""
    board = board_named(name, alone=True)

    def check(found: str, held: FlashModel | None = None) -> None:
        with closing(Console(open_port(found))) as console:
            identity = console.identify()
            console.restart()
        if held:
            check_holds(identity, held)

    if bitstream:
        port = confirmed(board, flash(name, output, port=port, alone=True), check)
    if model:
        with TemporaryDirectory() as folder:
            Path(folder, "model.bin").write_bytes(model.packed())
            written = write_flash(board, Path(folder, "model.bin"), port, FLASH_ADDRESS)
        port = confirmed(board, written, partial(check, held=model))
    assert port, "nothing was to be written"
    return port
