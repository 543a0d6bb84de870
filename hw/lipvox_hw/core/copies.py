"""Builds every lane as an instance of one module.

Tools then work on one lane only, and cannot merge the registers that each keeps near itself.
"""

from amaranth import ClockSignal, Instance, Module, ResetSignal, Value
from amaranth.back import rtlil
from amaranth.lib import wiring

from lipvox_hw.contract.sizes import CoreSizes
from lipvox_hw.core.lane import Lane

LANE_MODULE = "lipvox_lane"


class LaneCopies:
    """A platform, or part of one. The design needs `lane_rtlil` beside it."""

    def get_lane(self, lane: Lane) -> Module:
        m = Module()
        ports = [
            ("i" if member.flow == wiring.In else "o", name, Value.cast(port))
            for (name,), member, port in lane.signature.flatten(lane)
        ]
        m.submodules.copy = Instance(LANE_MODULE, *ports, i_clk=ClockSignal(), i_rst=ResetSignal())
        return m


def lane_rtlil(sizes: CoreSizes, primitives: object = None) -> str:
    """`primitives` is the platform that offers the lane hard blocks, if any."""
    return rtlil.convert(Lane(sizes), name=LANE_MODULE, platform=primitives, emit_src=False)
