"""The ECP5's hard blocks do what the plain primitives do.

The carry cell runs on Yosys's model. Yosys has none of the block RAM or the multiplier, so they run on
`ecp5_blocks.v`, and their pins are compared with those that Yosys connects when it infers them.
"""

import json
import random
import re
from dataclasses import asdict
from pathlib import Path

import cocotb
import pytest
from amaranth.back import rtlil
from cocotb.triggers import Timer

from harness import bench_settings, run_bench
from lipvox_hw.boards.ecp5_primitives import Ecp5Primitives
from lipvox_hw.contract.sizes import CoreSizes
from lipvox_hw.core.core import ScoringCore
from lipvox_hw.primitives import BlockRam, CarryChain, Multiplier
from lipvox_hw.toolchain import run_tool, write_verilog, yosys_file


def on_hard_blocks(design, folder):
    """The design's Verilog and the models that it needs."""
    write_verilog(rtlil.convert(design, platform=Ecp5Primitives()), folder / "hard.v")
    # The rest of Yosys's library is SystemVerilog.
    library = "".join(yosys_file(f"lattice/{name}_sim.vh").read_text() for name in ("ccu2c", "common"))
    (folder / "carry.v").write_text(
        "\n".join(re.findall(r"module (?:CCU2C|LUT[24])\b.*?endmodule", library, re.S))
    )
    return [folder / "hard.v", folder / "carry.v", Path(__file__).with_name("ecp5_blocks.v")]


@pytest.mark.parametrize(("bits", "subtract"), [(20, True), (13, False)])
def test_carry_chain(bits, subtract, tmp_path):
    sources = on_hard_blocks(CarryChain(bits, subtract=subtract), tmp_path)
    run_bench(sources, __name__, tmp_path, settings={"subtract": subtract})


@cocotb.test()
async def carry_chain(dut):
    rng, limit = random.Random(0), 2 ** len(dut.a)
    for _ in range(500):
        dut.a.value, dut.b.value = a, b = [rng.choice((0, 1, limit - 1, rng.randrange(limit))) for _ in "ab"]
        await Timer(1, "ns")
        assert dut.result.value == (a - b if bench_settings()["subtract"] else a + b) % limit


@pytest.mark.slow
def test_a_lane_of_hard_blocks_equals_the_golden_model(tmp_path):
    sizes = CoreSizes("hard", lanes=1, depth=512, cycles=1)
    sources = on_hard_blocks(ScoringCore(sizes), tmp_path)
    run_bench(sources, "test_core_bench", tmp_path, tests=["distances"], settings=asdict(sizes))


def pins(design, platform, kind, folder):
    """What each pin of the one such cell is joined to: a constant, or a port's bit through any registers."""
    (folder / "block.il").write_text(rtlil.convert(design, platform=platform), encoding="utf-8")
    script = "read_rtlil block.il; memory_collect; setparam -set RD_COLLISION_X_MASK 1'b1 t:$mem_v2; "
    run_tool("yosys", ["-q", "-p", script + "synth_ecp5 -top top -json block.json"], folder)
    top = json.loads((folder / "block.json").read_bytes())["modules"]["top"]
    names = {bit: (port, at) for port, it in top["ports"].items() for at, bit in enumerate(it["bits"])}
    cells = list(top["cells"].values())
    for register in (cell["connections"] for cell in cells if cell["type"] == "TRELLIS_FF"):
        [before], [after] = register["DI"], register["Q"]
        names[before] = names[after] = names.get(before) or names[after]
    [block] = (cell for cell in cells if cell["type"] == kind)
    names |= {"0": 0, "1": 1, "x": 0}
    return {pin: names.get(bit, "elsewhere") for pin, [bit] in block["connections"].items()}


@pytest.mark.parametrize(
    ("kind", "design", "changed"),
    [
        # Yosys writes with the four byte enables. The clock enable does the same with one wire.
        ("DP16KD", lambda: BlockRam(36, 512), {"OCEA", "CEA", "ADA0", "ADA1", "ADA2", "ADA3"}),
        ("DP16KD", lambda: BlockRam(2, 8192), {"CEA", "WEA"}),
        ("MULT18X18D", lambda: Multiplier(18, 18, latency=2), {"CLK0", "CE0", "RST0"}),
    ],
)
def test_pins_are_those_that_yosys_infers(kind, design, changed, tmp_path):
    ours, inferred = (pins(design(), platform, kind, tmp_path) for platform in (Ecp5Primitives(), None))
    assert {
        pin: (ours.get(pin), inferred.get(pin))
        for pin in ours | inferred
        if ours.get(pin) != inferred.get(pin)
    }.keys() == changed
