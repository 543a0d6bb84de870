"""The iCEBreaker's bitstream for listening alone: it builds, and its netlist does what the twin does."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import lipvox_sim.alone
from alone_rigs import two_word_model as two_word_model
from harness import run_build, write_netlist
from lipvox.alone.conversion import flash_model
from lipvox.talker.takes import say
from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.flash_model import FLASH_ADDRESS
from lipvox_hw.alone.instructions import WIDE
from lipvox_hw.alone.microcode.program import Microcode
from lipvox_hw.boards.build import BuildReport
from lipvox_hw.contract.numbers import AUDIO_SYMBOLS
from lipvox_hw.toolchain import yosys_file
from lipvox_sim.alone.front_end import microphone_words
from lipvox_sim.alone.twin import Twin

FRAMES = 2
#: Yosys has no model of the PLL, so the board's clock comes straight from the oscillator's pin.
BENCH = r"""
module bypassed_pll #(parameter DIVF = 0, DIVQ = 0, DIVR = 0, FEEDBACK_PATH = "", FILTER_RANGE = 0)
    (input PACKAGEPIN, RESETB, BYPASS, output PLLOUTGLOBAL, LOCK);
  assign PLLOUTGLOBAL = PACKAGEPIN, LOCK = 1;
endmodule

module bench(input clk, data, cipo,
             output clock, word, cs_n, sck, copi, red_n, green_n, output [BITS:0] watched);
  wire oscillator = clk, sd = data, miso = cipo, rx = 1;
  top top(.clk12_0__io(oscillator), .uart_0__rx__io(rx), .led_r_0__io(red_n), .led_g_0__io(green_n),
          .alone_0__clock__io(clock), .alone_0__word__io(word), .alone_0__data__io(sd),
          .spi_flash_1x_0__cs__io(cs_n), .spi_flash_1x_0__clk__io(sck),
          .spi_flash_1x_0__copi__io(copi), .spi_flash_1x_0__cipo__io(miso));
  assign watched = {WATCHED};
endmodule
"""


def compiled_netlist(folder, halves):
    """A program that shows these halves of the engine's memory, each in a word of its own."""
    write_netlist(folder, "chtype -map SB_PLL40_PAD bypassed_pll")
    cells = [
        rf"16'd0, top.\chip.controller.ram.half_{half % 2} .mem[{half // 2}]" for half in reversed(halves)
    ]
    (folder / "bench.v").write_text(
        BENCH.replace("BITS", str(32 * len(halves) - 1)).replace("WATCHED", ", ".join(cells))
    )
    # Verilator cannot ask whether an input is left open, and the netlist leaves none that matters.
    (folder / "cells.v").write_text(re.sub(r"\w+ === 1'bz", "0", yosys_file("ice40/cells_sim.v").read_text()))
    options = "--cc --exe --build --top-module bench -Wno-fatal -Wno-lint -Wno-style --no-timing"
    options += " --output-split 0 -DNO_ICE40_DEFAULT_ASSIGNMENTS"
    sources = [
        "bench.v",
        "netlist.v",
        "cells.v",
        Path(__file__).with_name("alone_netlist.cc"),
    ]
    headers = Path(lipvox_sim.alone.__file__).parent
    command = [
        "verilator",
        *options.split(),
        "-CFLAGS",
        f"-I{headers}",
        "-MAKEFLAGS",
        "OPT_FAST=-O1",
        *sources,
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return folder / "obj_dir" / "Vbench"


def check_netlist(folder, model):
    held = flash_model(model)
    words = microphone_words(say("stop").samples[8000:][: (FRAMES + 1) * n.HOP] + 0.01)
    (folder / "flash.bin").write_bytes(held.packed())
    np.savetxt(folder / "words.txt", words, "%d")
    program = Microcode()
    halves = [program.front_end.symbols.address + k for k in range(AUDIO_SYMBOLS)]
    halves += [
        2 * (getattr(program.decision.v, name).address - WIDE) for name in ("least", "pause", "cohort")
    ]

    arguments = [compiled_netlist(folder, halves), "flash.bin", str(FLASH_ADDRESS), "words.txt"]
    shown = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=True).stdout
    twin = Twin(held)
    coded = twin.coder.push(twin.analyser.push(words[: FRAMES * n.HOP]))
    replies = twin.score(coded)
    assert len(np.unique(coded.symbols, axis=0)) == FRAMES
    expected = [
        coded.symbols,
        replies.least,
        replies.score[:, [n.Node.PAUSE, n.Node.COHORT]],
        [[0, 1]] * FRAMES,
    ]
    assert [list(map(int, line.split())) for line in shown.splitlines()] == np.column_stack(expected).tolist()


@pytest.mark.slow
def test_the_bitstream_meets_timing_and_its_netlist_boots_and_equals_the_twin(two_word_model, tmp_path):
    run_build(tmp_path, "icebreaker", "--alone")
    folder = tmp_path / "build" / "icebreaker-alone"
    report = BuildReport.load(folder)
    assert report.reached_mhz >= report.clock_mhz == n.CLOCK_HZ / 1e6
    assert report.bitstream.stat().st_size < FLASH_ADDRESS
    check_netlist(folder, two_word_model)
