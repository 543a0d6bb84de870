"""The scoring core alone, as the Verilog that `lipvox export core` writes, compiled with Verilator.

The virtual board will not do for timing the core: its link hands over a byte only every third cycle.
"""

import ctypes
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lipvox_hw.axis import write_axis_core
from lipvox_hw.contract.image import pack_frames, pack_image, reply_bytes, unpack_replies
from lipvox_hw.contract.network import Frames, Network
from lipvox_hw.contract.sizes import CoreSizes
from lipvox_sim.golden import GoldenCore
from random_networks import assert_same_replies

_OPTIONS = (
    "--cc --exe --build --top-module lipvox_core -Wno-lint --output-split 0 -MAKEFLAGS OPT_FAST=-O1 "
    "-CFLAGS -fPIC -LDFLAGS -shared -o core.so core.v"
)


class CompiledCore:
    def __init__(self, sizes: CoreSizes) -> None:
        self._sizes = sizes
        with TemporaryDirectory(ignore_cleanup_errors=True) as name:
            write_axis_core(sizes, Path(name, "core.v"))
            command = ["verilator", *_OPTIONS.split(), Path(__file__).resolve().with_suffix(".cc")]
            subprocess.run(command, cwd=name, check=True, stdout=subprocess.DEVNULL)
            self._run = ctypes.CDLL(str(Path(name, "obj_dir/core.so"))).run
        pointer, count = ctypes.c_void_p, ctypes.c_uint64
        self._run.argtypes = pointer, count, pointer, count, pointer, pointer, count, count
        self._run.restype = count

    def check(self, network: Network, takes: Sequence[Frames]) -> int:
        """Fail unless every reply equals the golden model's. Returns the most cycles between two replies."""
        image, frames = pack_image(network, self._sizes), b"".join(pack_frames(t, network) for t in takes)
        lengths = [len(take) for take in takes]
        replies = np.zeros((sum(lengths), reply_bytes(network)), np.uint8)
        cycles = np.zeros(replies.shape, np.uint64)
        limit = 4 * len(image) + len(replies) * (self._sizes.depth * self._sizes.cycles + 1000)
        outputs = replies.ctypes.data, cycles.ctypes.data, replies.size
        assert self._run(image, len(image), frames, len(frames), *outputs, limit) == replies.size, "it hangs"
        golden = GoldenCore(network)
        for take, packed in zip(takes, np.split(replies, np.cumsum(lengths)[:-1]), strict=True):
            assert_same_replies(unpack_replies(packed.tobytes(), network), golden.score(take))
        return int(np.diff(cycles[:, 0]).max())
