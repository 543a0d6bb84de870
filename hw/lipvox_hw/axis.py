"""The scoring core as portable Verilog with AXI4-Stream ports, for use in other designs."""

import re
from itertools import count
from pathlib import Path

from amaranth import ClockDomain, Module
from amaranth.back import rtlil
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from lipvox_hw.contract.sizes import CoreSizes
from lipvox_hw.core.copies import LANE_MODULE, LaneCopies, lane_rtlil
from lipvox_hw.core.core import ScoringCore
from lipvox_hw.toolchain import write_verilog

_STREAMS = {"image": "s_axis_image", "frames": "s_axis_frames", "replies": "m_axis_replies"}
_SOURCE = {"tdata": Out(8), "tvalid": Out(1), "tready": In(1), "tlast": Out(1)}
#: Leaves two modules, the lane and the core around its copies, with the names that the source gives.
_TIDYING = (
    f"setattr -mod -set keep_hierarchy 1 {LANE_MODULE}; flatten -noscopeinfo; hierarchy -top lipvox_core; "
    "setattr -mod -unset keep_hierarchy -unset generator -unset top; pmuxtree; opt_expr; opt_clean -purge; "
    "setattr -unset hdlname -unset unused_bits"
)
_FILE = """\
// lipvox's scoring core: {sizes.lanes} x {sizes.depth} rows. Made by `lipvox export core`.
// Yosys leaves the widening of operands to Verilog's own rules, and writes out carries that nothing reads.
/* verilator lint_save */
/* verilator lint_off WIDTH */
/* verilator lint_off UNUSED */
/* verilator lint_off DECLFILENAME */
{verilog}/* verilator lint_restore */
"""


class AxisCore(wiring.Component):
    """`ScoringCore` under the names of AXI4-Stream. It adds no latency. `aresetn` is synchronous."""

    def __init__(self, sizes: CoreSizes) -> None:
        self._sizes = sizes
        streams = {
            f"{prefix}_{name}": member.flip() if prefix.startswith("s_") else member
            for prefix in _STREAMS.values()
            for name, member in _SOURCE.items()
        }
        super().__init__({"aclk": In(1), "aresetn": In(1), **streams, "loaded": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.domains.sync = domain = ClockDomain()
        m.submodules.core = core = ScoringCore(self._sizes)
        m.d.comb += [domain.clk.eq(self.aclk), domain.rst.eq(~self.aresetn), self.loaded.eq(core.loaded)]
        for port, prefix in _STREAMS.items():
            stream = getattr(core, port)
            signals = stream.payload.data, stream.valid, stream.ready, stream.payload.last
            for name, inner in zip(_SOURCE, signals, strict=True):
                outer, flow = (
                    getattr(self, f"{prefix}_{name}"),
                    self.signature.members[f"{prefix}_{name}"].flow,
                )
                m.d.comb += inner.eq(outer) if flow == In else outer.eq(inner)
        return m


def write_axis_core(sizes: CoreSizes, path: Path) -> None:
    """Write the modules `lipvox_core` and `lipvox_lane`, which use no vendor's primitive."""
    design = rtlil.convert(AxisCore(sizes), name="lipvox_core", platform=LaneCopies(), emit_src=False)
    write_verilog(design + lane_rtlil(sizes), path, passes=_TIDYING)
    verilog = _with_plain_names(path.read_text(encoding="utf-8"))
    path.write_text(_FILE.format(sizes=sizes, verilog=verilog), encoding="utf-8")


def _with_plain_names(verilog: str) -> str:
    """Without escaped names or double underscores, which many tools mangle and VHDL forbids."""
    verilog = re.sub(r"^ *\(\* enum_.*\n", "", verilog, flags=re.MULTILINE)
    awkward = re.compile(r"\\\S+ |\b\w*__[\w$]*")
    taken, plain = set(re.findall(r"\w+", awkward.sub(" ", verilog))), {}
    for name in dict.fromkeys(awkward.findall(verilog)):
        stem = "_".join(re.findall(r"[^\W_]+", name))
        is_keyword = name == f"\\{stem} "
        choices = (f"{stem}_{number}" if number else stem for number in count(is_keyword))
        plain[name] = next(choice for choice in choices if choice not in taken)
        taken.add(plain[name])
    return awkward.sub(lambda found: plain[found[0]] + " " * found[0].endswith(" "), verilog)
