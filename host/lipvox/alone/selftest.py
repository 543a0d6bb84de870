"""The first contact with a board: is each of its parts alive, and if not, what to do."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from lipvox.alone.console import FLASH_COMMAND, Console, NotAlone
from lipvox.alone.listening import check_holds
from lipvox.media.chunks import SAMPLE_RATE
from lipvox.scorer.serial import SerialScorer
from lipvox_hw.alone.console import Identity
from lipvox_hw.alone.flash_model import FlashModel
from lipvox_hw.alone.numbers import HOP
from lipvox_hw.contract.network import Arc, Centres, Chains, Frames, Move, Network, Replies
from lipvox_hw.contract.numbers import BYTE_MAX, FULL_WEIGHT, SYMBOL_MAX, SYMBOLS, TRANSITION_MAX
from lipvox_hw.contract.protocol import BAUD
from lipvox_hw.errors import LipvoxError
from lipvox_sim.golden import GoldenCore

#: A microphone takes a quarter of a second to start.
_STARTING_SECONDS, _MEASURED_SECONDS = 0.4, 0.3
#: A microphone's own hiss is near -69 dB here. Random bits from a loose wire are near 0.
_QUIETEST_DB, _LOUDEST_DB = -90, -6
_REFLASH = "build and flash it again, and try a shorter USB cable or another port for steadier power"


class Check(NamedTuple):
    part: str
    passed: bool
    finding: str  #: with its remedy, if it did not pass


def selftest(port: Any, model: FlashModel | None = None) -> Iterator[Check]:
    """Of a board with either gateware on a pyserial port. `model` is the one that it should hold."""
    with closing(Console(port)) as console:
        timeout = port.timeout
        try:
            identity = console.identify()
        except NotAlone:
            port.baudrate, port.timeout = BAUD, timeout
            yield from _of_scorer(port)
            return
        yield Check("link", True, f"a board alone answers on {console.name}")
        yield _checked("flash", lambda: _flash_chip(identity))
        yield _checked("model", lambda: _model(identity, model))
        yield _checked("microphone", lambda: _microphone(console))
        yield _checked("core", lambda: _known_vector(console.score))
        console.restart()


def _of_scorer(port: Any) -> Iterator[Check]:
    try:
        scorer = SerialScorer(port)
    except LipvoxError:
        remedy = (
            f"run `lipvox flash BOARD` or `{FLASH_COMMAND}`, and check that this is the board's second port"
        )
        yield Check("link", False, f"no lipvox gateware of this version answers on {port.name}: {remedy}")
        return

    def score(network: Network, frames: Frames) -> Replies:
        scorer.load(network)
        return scorer.score(frames)

    yield Check(
        "link", True, f"a board answers on {port.name}; it scores for a host, and uses no flash or microphone"
    )
    yield _checked("core", lambda: _known_vector(score))


def _checked(part: str, check: Callable[[], str]) -> Check:
    try:
        return Check(part, True, check())
    except LipvoxError as fault:
        return Check(part, False, str(fault))


def _flash_chip(identity: Identity) -> str:
    if identity.flash_chip in (0, 0xFFFFFF):
        raise LipvoxError("the flash chip does not answer: close any programmer, and plug the board in again")
    return f"the chip answers with the JEDEC ID {identity.flash_chip:06x}"


def _model(identity: Identity, model: FlashModel | None) -> str:
    check_holds(identity, model)
    return f"the board holds {'this' if model else 'a'} model, and its checksum is right"


def _microphone(console: Console) -> str:
    sound, wanted = np.zeros(0), round((_STARTING_SECONDS + _MEASURED_SECONDS) * SAMPLE_RATE)
    for samples in console.samples():
        if len(sound := np.append(sound, samples)) >= wanted:
            break
    # Hop by hop, since the microphone's offset is still being removed. The board sends whole ones.
    hops = sound[:wanted].reshape(-1, HOP)[round(_STARTING_SECONDS * SAMPLE_RATE) // HOP :]
    level = 10 * np.log10(hops.var(axis=1).mean() + 1e-12)
    if level < _QUIETEST_DB:
        raise LipvoxError(
            "its data pin does not change: check 3.3 V, ground, SCK, WS and SD, and tie L/R to ground"
        )
    if level > _LOUDEST_DB:
        raise LipvoxError(
            f"it gives {level:.0f} dB of full scale: if the room is quiet, a wire is loose or too long"
        )
    return f"it gives {level:.0f} dB of full scale; a quiet room gives about -65, and speech -45 to -15"


def _known_vector(score: Callable[[Network, Frames], Replies]) -> str:
    rng = np.random.default_rng(0)

    def up_to(most: int, *shape: int) -> np.ndarray:
        return rng.integers(most, size=shape, dtype=np.uint8, endpoint=True)

    def word() -> Chains:
        centres = Centres(up_to(SYMBOL_MAX, 2, 2, SYMBOLS), up_to(BYTE_MAX, 2, 2, 2))
        return Chains(centres, up_to(TRANSITION_MAX, 2, 3, len(Move)))

    network = Network((Arc(word(), 0, 1), Arc(word(), 0, 1), Arc(word(), 1, 0)), 2, frozenset({0}))
    frames = Frames(up_to(SYMBOL_MAX, 12, SYMBOLS), up_to(FULL_WEIGHT, 12), up_to(BYTE_MAX, 12), restart=True)
    given, expected = vars(score(network, frames)), vars(GoldenCore(network).score(frames))
    if not all(np.array_equal(given[name], expected[name]) for name in expected):
        raise LipvoxError(f"the core's scores differ from the golden model's: {_REFLASH}")
    return f"{len(frames)} frames score as on the golden model"
