"""The engine: a small signal processor that runs the microcode."""

from collections.abc import Iterable, Sequence

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from lipvox_hw.alone.instructions import (
    ADDRESS_BITS,
    CALL_DEPTH,
    CHANGING_A,
    IMMEDIATE,
    INSTRUCTION,
    NEEDING_A,
    PROGRAM_WORDS,
    REGISTERS,
    WITH_OPERAND,
    Op,
    Port,
)
from lipvox_hw.primitives import Multiplier, SinglePortRam

Instruction = data.StructLayout(INSTRUCTION)

#: A transfer happens in a cycle with `ready` and either `read` or `write`, which stay up until then.
Bus = wiring.Signature(
    {
        "port": Out(range(len(Port))),
        "read": Out(1),
        "write": Out(1),
        "write_data": Out(32),
        "read_data": In(signed(32)),
        "ready": In(1),
    }
)

#: An instruction on its way to the accumulator.
_Step = data.StructLayout({"op": INSTRUCTION["op"], "changes_a": 1})


def _among(op: Value, ops: Iterable[Op]) -> Value:
    return Const(sum(1 << each for each in ops), 2 ** len(op)).bit_select(op, 1)


class Engine(wiring.Component):
    """Issues an instruction a cycle, and a jump in two. A result reaches A three cycles after its issue.

    An instruction that needs A waits for those before it, so a program never has to mind the pipeline.

    Members
    -------
    ram : the data. It is left alone while `ram_busy` is high.
    bus : the ports.
    """

    ram: Out(SinglePortRam.PORTS)
    ram_busy: In(1)
    bus: Out(Bus)

    def __init__(self, program: Sequence[int]) -> None:
        self._program = program
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        instruction, a = Signal(Instruction, reset_less=True), Signal(signed(32), reset_less=True)
        op, steps = instruction.op, [Signal(_Step, name=f"step_{number}") for number in range(3)]

        valid, issue = Signal(), Signal()
        may_start = valid & ~(_among(op, NEEDING_A) & Cat(step.changes_a for step in steps).any())
        from_ram = _among(op, WITH_OPERAND) & (instruction.index != IMMEDIATE)
        uses_ram, uses_bus = from_ram | (op == Op.STORE), _among(op, [Op.READ, Op.WRITE])
        m.d.comb += issue.eq(may_start & ~(uses_ram & self.ram_busy) & ~(uses_bus & ~self.bus.ready))

        index, address = self._index(m, instruction, issue, a)
        self._fetch(m, instruction, valid, issue, a, index)
        wide, half = instruction.value[ADDRESS_BITS], address[0]
        m.d.comb += [
            self.ram.select.eq(may_start & uses_ram & ~self.ram_busy),
            self.ram.address.eq(Mux(wide, address, address[1:])),
            self.ram.write.eq(Mux(op == Op.STORE, Mux(wide, 0b1111, Mux(half, 0b1100, 0b0011)), 0)),
            self.ram.write_data.eq(Cat(a[:16], Mux(wide, a[16:], a[:16]))),
            self.bus.port.eq(instruction.value),
            self.bus.read.eq(may_start & (op == Op.READ)),
            self.bus.write.eq(may_start & (op == Op.WRITE)),
            self.bus.write_data.eq(a),
        ]

        given = Signal(signed(32), reset_less=True)
        was_ram, was_wide, was_high, was_factor = (Signal(name=name) for name in ("ram", "wide", "high", "t"))
        m.d.sync += [
            given.eq(Mux(op == Op.READ, self.bus.read_data, instruction.value.as_signed())),
            Cat(was_ram, was_wide, was_high, was_factor).eq(
                Cat(from_ram, wide, half, issue & (op == Op.FACTOR))
            ),
            steps[0].op.eq(op),
            steps[0].changes_a.eq(issue & _among(op, CHANGING_A)),
            steps[1].eq(steps[0]),
            steps[2].eq(steps[1]),
        ]
        word, operand = self.ram.read_data, Signal(signed(32))
        stored = Mux(was_wide, word.as_signed(), word.word_select(was_high, 16).as_signed())
        m.d.comb += operand.eq(Mux(was_ram, stored, given))
        self._calculate(m, a, operand, was_factor, steps[2])
        return m

    def _index(self, m: Module, instruction: data.View, issue: Value, a: Value) -> tuple[Value, Value]:
        """The instruction's index register, and that plus its value."""
        registers = [Signal(ADDRESS_BITS, name=f"index_{number}", reset_less=True) for number in REGISTERS]
        index, total, op = Signal(ADDRESS_BITS), Signal(ADDRESS_BITS), instruction.op
        m.d.comb += [
            index.eq(Array([0, *registers, 0])[instruction.index]),
            total.eq(index + instruction.value),
        ]
        new = Mux(op == Op.STEP, total, Mux(op == Op.SET, instruction.value, a))
        for number, register in zip(REGISTERS, registers, strict=True):
            with m.If(issue & _among(op, [Op.POINT, Op.SET, Op.STEP]) & (instruction.index == number)):
                m.d.sync += register.eq(new)
        return index, total

    def _fetch(
        self, m: Module, instruction: data.View, valid: Signal, issue: Value, a: Value, index: Value
    ) -> None:
        """Keeps `instruction` filled. The one after it is read meanwhile, and is thrown away by a jump."""
        m.submodules.program = program = memory.Memory(
            shape=Instruction.size, depth=PROGRAM_WORDS, init=self._program
        )
        port, op = program.read_port(), instruction.op
        fetched, place = Signal(), Signal.like(port.addr, init=2 ** len(port.addr) - 1)
        stack = Signal(CALL_DEPTH * len(place), reset_less=True)
        jumps = {
            Op.IF_NEGATIVE: a[-1],
            Op.IF_NOT_NEGATIVE: ~a[-1],
            Op.IF_ZERO: a == 0,
            Op.IF_NOT_ZERO: a != 0,
            Op.LOOP: index[-1],
            Op.JUMP: 1,
            Op.CALL: 1,
            Op.RETURN: 1,
        }
        taken = valid & Cat((op == jump) & condition for jump, condition in jumps.items()).any()
        m.d.comb += [
            port.addr.eq(Mux(taken, Mux(op == Op.RETURN, stack, instruction.value), place + 1)),
            port.en.eq(issue | ~valid),
        ]
        with m.If(port.en):
            m.d.sync += [
                place.eq(port.addr),
                fetched.eq(1),
                instruction.eq(port.data),
                valid.eq(fetched & ~taken),
            ]
        with m.If(valid & (op == Op.CALL)):
            m.d.sync += stack.eq(Cat(place, stack))
        with m.If(valid & (op == Op.RETURN)):
            m.d.sync += stack.eq(stack[len(place) :])

    def _calculate(self, m: Module, a: Signal, operand: Value, is_factor: Value, step: data.View) -> None:
        m.submodules.multiplier = multiplier = Multiplier(16, 16, latency=2, signed=True)
        factor = Signal(16, reset_less=True)
        earlier, value = (Signal(signed(32), name=name, reset_less=True) for name in ("earlier", "value"))
        with m.If(is_factor):
            m.d.sync += factor.eq(operand)
        m.d.comb += [multiplier.a.eq(operand), multiplier.b.eq(factor)]
        m.d.sync += [earlier.eq(operand), value.eq(earlier)]

        by_product = _among(step.op, [Op.MULTIPLY, Op.ADD_PRODUCT, Op.SUBTRACT_PRODUCT])
        subtracts = _among(step.op, [Op.SUBTRACT, Op.SUBTRACT_PRODUCT, Op.MINIMUM, Op.MAXIMUM])
        term, total = Signal(signed(32)), Signal(signed(33))
        # One adder and one shifter serve all. The extra low bit carries in; mirrors turn right into left.
        left = step.op == Op.SHIFT_LEFT
        shifted = Cat(Mux(left, a[::-1], a)[:32], a[-1] & ~left).as_signed() >> value[:5]
        m.d.comb += [
            term.eq(Mux(by_product, multiplier.product, value)[:32] ^ subtracts.replicate(32)),
            total.eq(Cat(1, a).as_signed() + Cat(subtracts, term).as_signed() >> 1),
        ]
        with m.If(step.changes_a), m.Switch(step.op):
            with m.Case(Op.LOAD, Op.READ, Op.MULTIPLY):
                m.d.sync += a.eq(term)
            with m.Case(Op.AND):
                m.d.sync += a.eq(a & term)
            with m.Case(Op.SHIFT_LEFT, Op.SHIFT_RIGHT):
                m.d.sync += a.eq(Mux(left, shifted[:32][::-1], shifted))
            with m.Case(Op.MINIMUM, Op.MAXIMUM), m.If(total[-1] == (step.op == Op.MAXIMUM)):
                m.d.sync += a.eq(~term)
            with m.Case(Op.BIT_LENGTH):
                m.d.sync += a.eq(_bit_length(a))
            with m.Default():
                m.d.sync += a.eq(total)


def _bit_length(value: Value) -> Value:
    def highest(bits: Value) -> Value:
        if len(bits) == 2:
            return bits[1]
        low, high = bits[: len(bits) // 2], bits[len(bits) // 2 :]
        return Cat(Mux(high.any(), highest(high), highest(low)), high.any())

    return highest(Cat(1, value[:-1]))
