"""What every part of the microcode uses: the tables, the switches, the flash, and a logarithm."""

import math
import operator
from functools import reduce

from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.assembler import Array, Program
from lipvox_hw.alone.expressions import Cell, Expression, Index, Read, Term
from lipvox_hw.alone.flash_model import FLASH_ADDRESS, HEADER, TABLES
from lipvox_hw.alone.instructions import Port

#: The commands that every SPI flash knows.
WAKE_UP, READ_ID, READ_DATA = 0xAB, 0x9F, 0x03


def little_endian(port: Port) -> Expression:
    """The port's next two bytes. The right side of a sum is worked out first."""
    return (Read(port) << 8) + Read(port)


class Base:
    def __init__(self, p: Program) -> None:
        self.p = p
        self.header_at, self.header = p.free_address, p.variables(" ".join(HEADER))
        self.tables_at = p.free_address
        self.tables = {name: p.array(math.prod(shape)) for name, shape in TABLES.items()}
        #: Everything from here on starts as 0.
        self.working_at = p.free_address
        self.v = p.variables("switches bits")
        self.log2 = p.subroutine(self._log2)
        self.command_flash = p.subroutine(self._command_flash)
        self.seek = p.subroutine(self._seek)

    def turn(self, *, on: Term = 0, off: int = 0) -> None:
        """Clear some `Switch` flags, and then set some that are clear."""
        self.v.switches = (self.v.switches & ~int(off)) + on
        self.p.write(Port.SWITCHES, self.v.switches)

    def copy_from_flash(self, address: int, halves: int) -> None:
        for k in self.p.range(halves):
            Array(self.p, address)[k] = little_endian(Port.FLASH)

    def dot(self, total: Cell, left: Array, at: Index, right: Array, length: int) -> None:
        """Add left[at:] . right[:length] to `total`, and leave `at` after what was used."""
        p, unrolled = self.p, math.gcd(length, 8)
        for k in p.range(length, unrolled):
            products = [left[at + i] * right[k + i] for i in range(unrolled)]
            p.assign(total, reduce(operator.add, [total, *products]))
            p.step(at, unrolled)

    def _log2(self, value: Expression) -> Term:
        """In Q8, of a number from 1 up."""
        v = self.v
        v.bits = value.bit_length()
        fraction = (value << 31 - v.bits >> 30 - n.TABLE_BITS) - 2**n.TABLE_BITS
        return self.tables["logarithms"][fraction] + (v.bits - 1 << n.LEVEL_BITS)

    def _command_flash(self, command: Expression) -> None:
        self.p.write(Port.SELECT, 0)
        for _ in self.p.range(256):  # a flash needs 3 us to wake up, and less between other commands
            pass
        self.p.write(Port.SELECT, 1)
        self.p.write(Port.FLASH, command)

    def _seek(self, place: Expression) -> None:
        """Start reading at this byte of the model."""
        self.command_flash(READ_DATA)
        for byte in (place >> 16) + (FLASH_ADDRESS >> 16), place >> 8, place:
            self.p.write(Port.FLASH, byte)
