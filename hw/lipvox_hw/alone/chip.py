"""A board alone between its pins: the scoring core as it is, and the controller."""

from typing import Any

from amaranth import Fragment, Module, ResetInserter
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from lipvox_hw.alone.controller import PINS, Controller
from lipvox_hw.alone.microcode.program import ROW_WORDS, microcode
from lipvox_hw.alone.numbers import CLOCK_HZ, SIZES
from lipvox_hw.core.core import ScoringCore
from lipvox_hw.primitives import SinglePortRam
from lipvox_hw.streams import messages


class LodgingCore(wiring.Component):
    """The scoring core with its row memory outside, where the engine can use the free words."""

    image: In(messages())
    frames: In(messages())
    replies: Out(messages())
    rows: Out(SinglePortRam.PORTS)

    def elaborate(self, platform: object) -> Module:
        m, core = Module(), ScoringCore(SIZES)
        m.submodules.core = Fragment.get(core, _Lodging(platform, self.rows))
        connect(m, flipped(self.image), core.image)
        connect(m, flipped(self.frames), core.frames)
        connect(m, core.replies, flipped(self.replies))
        return m


class _Lodging:
    """The platform, except that where the core asks for its row memory it gets wires."""

    def __init__(self, platform: object, rows: Any) -> None:
        self._platform, self._rows = platform, rows

    def __getattr__(self, name: str) -> Any:
        return getattr(self._platform, name)

    def get_single_port_ram(self, ram: SinglePortRam) -> Module:
        if ram.depth != ROW_WORDS:
            return ram.elaborate(self._platform)
        m = Module()
        connect(m, flipped(ram), flipped(self._rows))
        return m


def alone_parts(clock_hz: float = CLOCK_HZ) -> dict[str, Any]:
    return {"controller": Controller(clock_hz, microcode()), "core": LodgingCore()}


class AloneChip(wiring.Component):
    """In a `sync` domain of `clock_hz`. The virtual board's driver joins the same parts in the same way."""

    def __init__(self, clock_hz: float = CLOCK_HZ) -> None:
        self._parts = alone_parts(clock_hz)
        super().__init__(PINS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        controller, core = self._parts["controller"], self._parts["core"]
        for name, part in self._parts.items():
            m.submodules[name] = ResetInserter(controller.restart)(part)
        for name in core.signature.members:
            connect(m, getattr(controller, name), getattr(core, name))
        for name, member in PINS.items():
            inside, outside = getattr(controller, name), getattr(self, name)
            if member.is_signature:
                connect(m, inside, flipped(outside))
            else:
                m.d.comb += inside.eq(outside) if member.flow == In else outside.eq(inside)
        return m
