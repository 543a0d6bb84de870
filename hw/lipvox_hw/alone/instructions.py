"""The engine's instructions, and the ports through which it reaches the rest of the board.

The engine has a signed accumulator A of 32 bits, a factor T of 16, six index registers, and a stack of
return addresses. An instruction's operand is either its own `value`, or the memory at `value` plus an index.
"""

from enum import IntEnum, IntFlag, auto

#: Bit fields, least significant first.
INSTRUCTION = {"value": 16, "index": 3, "op": 5}
PROGRAM_WORDS = 1280
CALL_DEPTH = 4

#: An instruction's `index` names no register, one of them, or says that `value` is the operand itself.
NO_INDEX, REGISTERS, IMMEDIATE = 0, range(1, 7), 7
ADDRESS_BITS = 15
#: Set in an address that counts 32-bit words. Other addresses count their 16-bit halves.
WIDE = 1 << ADDRESS_BITS


class Op(IntEnum):
    LOAD = 0  #: A = operand
    ADD = auto()
    SUBTRACT = auto()
    AND = auto()
    SHIFT_LEFT = auto()
    SHIFT_RIGHT = auto()  #: keeps the sign, and so rounds down
    MINIMUM = auto()
    MAXIMUM = auto()
    MULTIPLY = auto()  #: A = T * the operand's low 16 bits, signed
    ADD_PRODUCT = auto()
    SUBTRACT_PRODUCT = auto()
    FACTOR = auto()  #: T = operand
    BIT_LENGTH = auto()  #: A = how many bits A needs
    READ = auto()  #: A = port `value`, once it is ready

    WRITE = auto()  #: port `value` = A, once it is ready
    STORE = auto()
    POINT = auto()  #: index = A
    IF_NEGATIVE = auto()  #: jump to `value`
    IF_NOT_NEGATIVE = auto()
    IF_ZERO = auto()
    IF_NOT_ZERO = auto()

    SET = auto()  #: index = `value`
    STEP = auto()  #: index += `value`
    LOOP = auto()  #: jump if the index is negative
    JUMP = auto()
    CALL = auto()
    RETURN = auto()


WITH_OPERAND = [op for op in Op if op <= Op.FACTOR]
CHANGING_A = [op for op in Op if op <= Op.READ and op != Op.FACTOR]
#: These wait for every change to A that is under way.
NEEDING_A = [op for op in Op if Op.WRITE <= op <= Op.IF_NOT_ZERO]


class Port(IntEnum):
    SAMPLE = 0  #: read: the microphone's next one
    REPLY = auto()  #: read: the core's next byte
    REQUEST = auto()  #: read: the host's next byte, or 0 if there is none
    INTACT = auto()  #: read: 1 if what was read since the flash was selected ends in its own CRC-32
    FLASH = auto()  #: read or write a byte
    SELECT = auto()  #: write: 1 selects the flash, and 0 ends its command
    IMAGE = auto()  #: write: a byte for the core, plus LAST at the end of its message
    FRAME = auto()  #: likewise
    LINE = auto()  #: write: a byte of text
    ANSWER = auto()  #: write: a byte for the host
    INDEX = auto()  #: write: the pins that show a command's index
    SWITCHES = auto()  #: write: `Switch` flags
    RESTART = auto()  #: write: anything
    PROBE = auto()  #: write: a number that only a simulation sees


LAST = 1 << 8


class Switch(IntFlag):
    MICROPHONE = auto()  #: its clock runs
    ATTENDED = auto()  #: the USB port carries answers in place of lines
    RED = auto()
    GREEN = auto()
    STROBE = auto()
    AWAKE = auto()
