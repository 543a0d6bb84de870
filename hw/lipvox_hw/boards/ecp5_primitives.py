"""The ECP5's hard blocks, where Yosys's own mapping would not use their registers or would split a chain."""

from collections.abc import Iterable

from amaranth import Cat, ClockSignal, Const, Instance, Module, Signal, Value
from amaranth.utils import exact_log2

from lipvox_hw.primitives import BlockRam, CarryChain, Multiplier

_RAM_ADDRESS_BITS, _PORT_BITS = 14, 18
_RAM_SHAPES = {36: 512, 18: 1024, 9: 2048, 4: 4096, 2: 8192, 1: 16384}  #: words of so many bits
#: A carry cell's LUT with C and D high: whether A and B pass a carry on, above A as the carry that they make.
_ADD, _SUBTRACT = 0x66AA, 0x99AA


def _pins(prefix: str, bits: Iterable[Value]) -> dict[str, Value]:
    return {f"{prefix}{number}": bit for number, bit in enumerate(bits)}


def _widened(value: Value, bits: int) -> Value:
    return Cat(value, Const(0, bits - len(value)))


class Ecp5Primitives:
    """Part of a platform, and all that a lane needs of one."""

    def get_block_ram(self, ram: BlockRam) -> Module | None:
        """Port A writes and port B reads, as Yosys wires them, but with the output register."""
        bits = next((bits for bits, depth in _RAM_SHAPES.items() if depth >= ram.depth), None)
        if bits is None:
            return None
        m, wide = Module(), bits > _PORT_BITS  # the widest words take the data pins of both ports
        spare = _RAM_ADDRESS_BITS - exact_log2(_RAM_SHAPES[bits])
        byte_enables = Const(2 ** (bits // 9) - 1 if bits >= _PORT_BITS else 0, spare)
        for at in range(0, len(ram.read_data), bits):
            written, read = _widened(ram.write_data[at:][:bits], 2 * _PORT_BITS), Signal(2 * _PORT_BITS)
            m.d.comb += ram.read_data[at:][:bits].eq(read if wide else read[_PORT_BITS:])
            m.submodules += Instance(
                "DP16KD",
                **dict.fromkeys(("p_DATA_WIDTH_A", "p_DATA_WIDTH_B"), bits),
                **dict.fromkeys(("p_REGMODE_A", "p_REGMODE_B"), "OUTREG"),
                **dict.fromkeys(("i_CLKA", "i_CLKB"), ClockSignal()),
                **dict.fromkeys(("i_WEA", "i_CEB", "i_OCEA", "i_OCEB"), Const(1)),
                **dict.fromkeys(("i_WEB", "i_RSTA", "i_RSTB"), Const(0)),
                **_pins("i_CSA", Const(0, 3)),
                **_pins("i_CSB", Const(0, 3)),
                i_CEA=ram.write,
                **_pins("i_ADA", _widened(Cat(byte_enables, ram.write_address), _RAM_ADDRESS_BITS)),
                **_pins("i_ADB", _widened(Cat(Const(0, spare), ram.read_address), _RAM_ADDRESS_BITS)),
                **_pins("i_DIA", written[:_PORT_BITS]),
                **_pins("i_DIB", written[_PORT_BITS:]),
                **_pins("o_DOA", read[:_PORT_BITS]),
                **_pins("o_DOB", read[_PORT_BITS:]),
            )
        return m

    def get_multiplier(self, multiplier: Multiplier) -> Module | None:
        if multiplier.latency != 2 or multiplier.signed:
            return None
        m, product = Module(), Signal(2 * _PORT_BITS)
        m.d.comb += multiplier.product.eq(product)
        m.submodules.block = Instance(
            "MULT18X18D",
            **dict.fromkeys(("p_REG_INPUTA_CLK", "p_REG_INPUTB_CLK", "p_REG_OUTPUT_CLK"), "CLK0"),
            **dict.fromkeys(("i_RST0", "i_SIGNEDA", "i_SIGNEDB", "i_SOURCEA", "i_SOURCEB"), Const(0)),
            i_CLK0=ClockSignal(),
            i_CE0=Const(1),
            **_pins("i_A", _widened(multiplier.a, _PORT_BITS)),
            **_pins("i_B", _widened(multiplier.b, _PORT_BITS)),
            **_pins("i_C", Const(0, _PORT_BITS)),
            **_pins("o_P", product),
        )
        return m

    def get_carry_chain(self, chain: CarryChain) -> Module:
        m, bits = Module(), len(chain.result) + len(chain.result) % 2
        a, b, result, carry = (
            _widened(chain.a, bits),
            _widened(chain.b, bits),
            Signal(bits),
            Const(chain.subtract),
        )
        m.d.comb += chain.result.eq(result)
        for at in range(0, bits, 2):
            m.submodules += Instance(
                "CCU2C",
                **dict.fromkeys(("p_INIT0", "p_INIT1"), Const(_SUBTRACT if chain.subtract else _ADD, 16)),
                **dict.fromkeys(("p_INJECT1_0", "p_INJECT1_1"), "NO"),
                **dict.fromkeys(("i_C0", "i_C1", "i_D0", "i_D1"), Const(1)),
                **_pins("i_A", a[at : at + 2]),
                **_pins("i_B", b[at : at + 2]),
                **_pins("o_S", result[at : at + 2]),
                i_CIN=carry,
                o_COUT=(carry := Signal()),
            )
        return m
