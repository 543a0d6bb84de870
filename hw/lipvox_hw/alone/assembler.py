"""Assembles the engine's program. Assigning to its variables and arrays emits the instructions that do so.

p = Program(first_address=0)
v, squares = p.variables("total"), p.array(10)
for n in p.range(10):
    v.total += squares[n]
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from lipvox_hw.alone.expressions import (
    Cell,
    Condition,
    Expression,
    Index,
    Lookup,
    Operation,
    Product,
    Read,
    Result,
    Term,
)
from lipvox_hw.alone.instructions import (
    ADDRESS_BITS,
    CALL_DEPTH,
    IMMEDIATE,
    INSTRUCTION,
    NO_INDEX,
    PROGRAM_WORDS,
    REGISTERS,
    WIDE,
    Op,
    Port,
)
from lipvox_hw.contract.layouts import join_fields

#: A lookup's address lives only until the next instruction, so one register serves them all.
*_POINTERS, _LOOKUP = REGISTERS
_WITH_PRODUCT = {Op.ADD: Op.ADD_PRODUCT, Op.SUBTRACT: Op.SUBTRACT_PRODUCT}


@dataclass
class Label:
    address: int = -1  #: until it is placed


@dataclass
class _Routine:
    """What the main program or a subroutine uses, with all that it calls."""

    registers: set[int] = field(default_factory=set)
    depth: int = 0
    spare: list[Cell] = field(default_factory=list)  #: for parts of expressions


class Array:
    def __init__(self, program: Program, address: int) -> None:
        self._program, self.address = program, address

    def __getitem__(self, subscript: Index | Term) -> Cell | Lookup:
        if isinstance(subscript, Index):
            return Cell(self.address + subscript.plus, subscript.register)
        if isinstance(subscript, int):
            return Cell(self.address + subscript)
        return Lookup(self.address, subscript)

    def __setitem__(self, subscript: Index | int, value: Term) -> None:
        self._program.assign(self[subscript], value)


class Variables:
    """Cells by name."""

    def __init__(self, program: Program, cells: dict[str, Any]) -> None:
        vars(self).update(cells, _program=program)

    def __getattr__(self, name: str) -> Cell:
        raise AttributeError(f"no variable is called {name!r}")

    def __setattr__(self, name: str, value: Term) -> None:
        self._program.assign(getattr(self, name), value)  # type: ignore[attr-defined]


class Program:
    """Memory is dealt out from `first_address`, which counts halves of words."""

    def __init__(self, first_address: int) -> None:
        self.free_address = first_address
        self._code: list[tuple[Op, int, int | Label]] = []
        self._routine = _Routine()
        self._held: set[int] = set()

    def assembled(self) -> list[int]:
        if len(self._code) > PROGRAM_WORDS:
            raise ValueError(f"the program has {len(self._code)} instructions; {PROGRAM_WORDS} fit")
        ops, indices, values = zip(*self._code, strict=True)
        numbers = [(value.address if isinstance(value, Label) else value) & 0xFFFF for value in values]
        return join_fields(INSTRUCTION, value=numbers, index=indices, op=ops).tolist()

    # Memory

    def array(self, length: int, *, wide: bool = False) -> Array:
        """Of 16-bit numbers, or 32-bit ones."""
        start = self.free_address + wide * (self.free_address % 2)
        self.free_address = start + length * (1 + wide)
        if self.free_address > 2**ADDRESS_BITS:
            raise ValueError(f"the memory is {self.free_address - 2**ADDRESS_BITS} halves too small")
        return Array(self, WIDE | start // 2 if wide else start)

    def variables(self, names: str) -> Variables:
        """Of 32 bits each."""
        return Variables(self, {name: self.array(1, wide=True)[0] for name in names.split()})

    # Statements

    def assign(self, cell: Cell | Lookup, value: Term) -> None:
        assert isinstance(cell, Cell), "store through a pointer"
        self._load(value)
        self._emit(Op.STORE, cell.register, cell.address)

    def write(self, port: Port, value: Term) -> None:
        self._load(value)
        self._emit(Op.WRITE, value=port)

    def evaluate(self, value: Term) -> None:
        """For the reading of a port, or the call, that it holds."""
        self._load(value)

    def step(self, index: Index, by: int) -> None:
        self._emit(Op.STEP, index.register, by)

    def jump(self, label: Label) -> None:
        self._emit(Op.JUMP, value=label)

    def here(self, label: Label | None = None) -> Label:
        label = label or Label()
        label.address = len(self._code)
        return label

    # Control

    @contextmanager
    def when(self, *conditions: Condition) -> Iterator[None]:
        """The block runs if all of them hold."""
        end = Label()
        for difference, unless in conditions:
            self._load(difference)
            self._emit(unless, value=end)
        yield
        self.here(end)

    @contextmanager
    def repeat(self, *conditions: Condition) -> Iterator[None]:
        """The block runs for as long as all of them hold: for ever, if there are none."""
        top = self.here()
        with self.when(*conditions):
            yield
            self.jump(top)

    @contextmanager
    def pointer(self, start: Term) -> Iterator[Index]:
        register = min(set(_POINTERS) - self._held)
        if isinstance(start, int):
            self._emit(Op.SET, register, start)
        else:
            self._load(start)
            self._emit(Op.POINT, register)
        self._routine.registers.add(register)
        self._held.add(register)
        yield Index(register)
        self._held.remove(register)

    def range(self, stop: Term, step: int = 1) -> Iterator[Index]:
        """A `for` over this runs at least once. It gives a subscript only if `stop` is a constant."""
        with self.pointer(-stop) as index:
            top = self.here()
            yield index + (stop if isinstance(stop, int) else 0)
            self.step(index, step)
            self._emit(Op.LOOP, index.register, top)

    def subroutine(self, body: Callable[..., Term | None]) -> Callable[..., Any]:
        """A decorator. `body` may take one number, and may return one; if so, a call is an expression."""
        caller, own, entry, after = self._routine, _Routine(), Label(), Label()
        self._routine = own
        self.jump(after)
        self.here(entry)
        parameters = [self.array(1, wide=True)[0] for _ in range(len(inspect.signature(body).parameters))]
        for parameter in parameters:
            self._emit(Op.STORE, value=parameter.address)
        if (result := body(*parameters)) is not None:
            self._load(result)
        self._emit(Op.RETURN)
        self.here(after)
        self._routine = caller

        def call(*arguments: Term) -> None:
            if own.registers & self._held or own.depth >= CALL_DEPTH:
                raise ValueError(f"{body.__name__} needs a register that is in use, or is nested too deeply")
            self._routine.registers |= own.registers
            self._routine.depth = max(self._routine.depth, own.depth + 1)
            for argument, _ in zip(arguments, parameters, strict=True):
                self._load(argument)
            self._emit(Op.CALL, value=entry)

        return call if result is None else lambda *arguments: Result(lambda: call(*arguments))

    # Expressions

    def _emit(self, op: Op, index: int = NO_INDEX, value: int | Label = 0) -> None:
        self._code.append((op, index, value))

    def _apply(self, op: Op, operand: Cell | int) -> None:
        if isinstance(operand, Cell):
            self._emit(op, operand.register, operand.address)
        elif -(2**15) <= operand < 2**15:
            self._emit(op, IMMEDIATE, operand)
        else:
            raise ValueError(f"a constant has 16 bits and cannot be {operand}")

    def _load(self, value: Term) -> None:
        match value:
            case int() | Cell():
                self._apply(Op.LOAD, value)
            case Lookup(address, subscript):
                self._load(subscript)
                self._emit(Op.POINT, _LOOKUP)
                self._emit(Op.LOAD, _LOOKUP, address)
            case Read(port):
                self._emit(Op.READ, value=port)
            case Result(emit):
                emit()
            case Product(left, right):
                with self._operands(left, right) as (factor, operand):
                    self._apply(Op.FACTOR, factor)
                    self._apply(Op.MULTIPLY, operand)
            case Operation(op, left, Product() as product) if op in _WITH_PRODUCT:
                with self._operands(product.left, product.right) as (factor, operand):
                    self._load(left)
                    self._apply(Op.FACTOR, factor)
                    self._apply(_WITH_PRODUCT[op], operand)
            case Operation(op, left, right):  # the right side first, if it has to be put aside
                with self._operands(right) as (operand,):
                    self._load(left)
                    self._apply(op, operand)

    @contextmanager
    def _operands(self, *values: Term) -> Iterator[list[Cell | int]]:
        """Each as it is, if an instruction can name it, or else worked out into a spare cell."""
        spare = self._routine.spare

        def put_aside(value: Expression) -> Cell:
            self._load(value)
            cell = spare.pop() if spare else Cell(self.array(1, wide=True).address)
            self._emit(Op.STORE, value=cell.address)
            borrowed.callback(spare.append, cell)
            return cell

        with ExitStack() as borrowed:
            yield [value if isinstance(value, int | Cell) else put_aside(value) for value in values]
