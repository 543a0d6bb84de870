"""Arithmetic for the engine, written with Python's operators. `assembler.Program` turns it into instructions.

Sums have 32 bits and wrap. A product takes the low 16 bits of each side, with their sign.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from lipvox_hw.alone.instructions import NO_INDEX, Op, Port


class Expression:
    def __add__(self, other: Term) -> Expression:
        return Operation(Op.ADD, self, other)

    def __sub__(self, other: Term) -> Expression:
        return Operation(Op.SUBTRACT, self, other)

    def __rsub__(self, other: int) -> Expression:
        return Operation(Op.SUBTRACT, other, self)

    def __neg__(self) -> Expression:
        return 0 - self

    def __mul__(self, other: Term) -> Expression:
        return Product(self, other)

    def __and__(self, other: Term) -> Expression:
        return Operation(Op.AND, self, other)

    def __lshift__(self, other: Term) -> Expression:
        return Operation(Op.SHIFT_LEFT, self, other)

    def __rshift__(self, other: Term) -> Expression:
        return Operation(Op.SHIFT_RIGHT, self, other)

    __radd__, __rmul__ = __add__, __mul__

    def bit_length(self) -> Expression:
        return Operation(Op.BIT_LENGTH, self, 0)

    def __lt__(self, other: Term) -> Condition:
        return Condition(self._less(other), Op.IF_NOT_NEGATIVE)

    def __ge__(self, other: Term) -> Condition:
        return Condition(self._less(other), Op.IF_NEGATIVE)

    def __gt__(self, other: Term) -> Condition:
        return Condition(other - self, Op.IF_NOT_NEGATIVE)

    def __le__(self, other: Term) -> Condition:
        return Condition(other - self, Op.IF_NEGATIVE)

    def __eq__(self, other: Term) -> Condition:  # type: ignore[override]
        return Condition(self._less(other), Op.IF_NOT_ZERO)

    def __ne__(self, other: Term) -> Condition:  # type: ignore[override]
        return Condition(self._less(other), Op.IF_ZERO)

    def _less(self, other: Term) -> Expression:
        return self if isinstance(other, int) and other == 0 else self - other


Term = Expression | int


class Condition(NamedTuple):
    difference: Expression
    unless: Op  #: the jump that is taken if it does not hold

    def __bool__(self) -> bool:
        raise TypeError("only the engine can test this: write `with program.when(...)`")


@dataclass(frozen=True, eq=False)
class Operation(Expression):
    op: Op
    left: Term
    right: Term


@dataclass(frozen=True, eq=False)
class Product(Expression):
    left: Term
    right: Term


@dataclass(frozen=True, eq=False)
class Cell(Expression):
    """A place in memory."""

    address: int
    register: int = NO_INDEX


@dataclass(frozen=True, eq=False)
class Lookup(Expression):
    """A place in memory that has first to be calculated."""

    address: int
    subscript: Expression


@dataclass(frozen=True, eq=False)
class Read(Expression):
    port: Port


@dataclass(frozen=True, eq=False)
class Result(Expression):
    """What the instructions that `emit` adds leave in the accumulator."""

    emit: Callable[[], None]


@dataclass(frozen=True)
class Index:
    """A subscript: an index register plus a constant."""

    register: int
    plus: int = 0

    def __add__(self, more: int) -> Index:
        return Index(self.register, self.plus + more)

    def __sub__(self, less: int) -> Index:
        return self + -less


def minimum(left: Term, right: Term) -> Expression:
    return Operation(Op.MINIMUM, left, right)


def maximum(left: Term, right: Term) -> Expression:
    return Operation(Op.MAXIMUM, left, right)


def clipped(value: Term, least: Term, most: Term) -> Expression:
    return minimum(maximum(value, least), most)


def rounded(value: Expression, bits: int) -> Expression:
    """Without its low `bits`; a half goes up."""
    return (value + (1 << bits - 1)) >> bits
