"""The whole program: boot from the flash, then listen for ever, unless a host asks for attention."""

from functools import cache

from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.assembler import Array, Label, Program
from lipvox_hw.alone.console import ARGUMENT_BITS, COUNT_BITS, PATIENCE, SAMPLE_START, Boot, Request
from lipvox_hw.alone.expressions import Expression, Read
from lipvox_hw.alone.flash_model import HEADER, LENGTH_BITS, MARK, TABLE_HALVES, TABLES_AT, VERSION
from lipvox_hw.alone.instructions import ADDRESS_BITS, LAST, WIDE, Port, Switch
from lipvox_hw.alone.microcode.base import READ_ID, WAKE_UP, Base
from lipvox_hw.alone.microcode.decision import Decision
from lipvox_hw.alone.microcode.front_end import FrontEnd
from lipvox_hw.contract.protocol import CRC_BYTES

#: The engine's data starts after the core's rows, which take four words each.
ROW_WORDS = 4 * n.SIZES.depth


@cache
def microcode() -> tuple[int, ...]:
    return tuple(Microcode().p.assembled())


class Microcode:
    def __init__(self) -> None:
        self.p = p = Program(first_address=2 * ROW_WORDS)
        self._base = base = Base(p)
        self.front_end, self.decision = FrontEnd(base), Decision(base)
        self._v = v = p.variables("boot chip left  request argument high patience streaming count")
        self._answer = p.subroutine(self._answer_word)
        attend = Label()

        self._clear_memory()
        self._check_flash()
        with p.when(v.boot != Boot.READY):
            base.turn(on=Switch.RED | Switch.MICROPHONE)
            p.jump(attend)
        self._load_model()
        base.turn(on=Switch.GREEN | Switch.MICROPHONE)
        self._listen()
        base.turn(off=Switch.STROBE | Switch.AWAKE)
        p.here(attend)
        self._attend()

    def _clear_memory(self) -> None:
        first = self._base.working_at // 2
        for k in self.p.range(2**ADDRESS_BITS // 2 - first):
            Array(self.p, WIDE | first)[k] = 0

    def _check_flash(self) -> None:
        """Read the whole model once, so that nothing of a damaged one is ever used."""
        p, v, base, header = self.p, self._v, self._base, self._base.header
        base.command_flash(WAKE_UP)  # the FPGA leaves it asleep
        base.command_flash(READ_ID)
        for _ in p.range(3):
            v.chip = Read(Port.FLASH) + (v.chip << 8)
        base.seek(0)
        base.copy_from_flash(base.header_at, 2 * len(HEADER))
        v.boot = Boot.NO_MODEL
        with p.when(header.mark == MARK):
            v.boot = Boot.OTHER_VERSION
            with p.when(header.version == VERSION):
                v.boot = Boot.DAMAGED
                v.left = header.length - TABLES_AT
                with p.repeat(v.left > 0, v.left >> LENGTH_BITS == 0):
                    p.evaluate(Read(Port.FLASH))
                    v.left -= 1
                with p.when(Read(Port.INTACT) != 0):
                    v.boot = Boot.READY

    def _load_model(self) -> None:
        p, v, base, header = self.p, self._v, self._base, self._base.header
        base.seek(TABLES_AT)
        base.copy_from_flash(base.tables_at, TABLE_HALVES)
        base.seek(header.image_at)
        v.left = header.length - header.image_at - CRC_BYTES
        with p.repeat(v.left > 1):
            p.write(Port.IMAGE, Read(Port.FLASH))
            v.left -= 1
        p.write(Port.IMAGE, Read(Port.FLASH) + LAST)

    def _listen(self) -> None:
        p, v, front_end, decision = self.p, self._v, self.front_end, self.decision
        decision.start()
        with p.repeat(v.request != Request.IDENTIFY):
            front_end.hear()
            front_end.code_frame()
            v.left = 0
            with p.when(front_end.v.peak == n.SILENT_LEVEL):
                decision.forget_paths()
                v.left = Switch.RED
            self._base.turn(off=Switch.RED, on=v.left)
            decision.decide()
            v.request = Read(Port.REQUEST)
            with p.repeat(v.request != 0, v.request != Request.IDENTIFY):
                v.request = Read(Port.REQUEST)

    def _attend(self) -> None:
        """Serve a host until it falls silent, and then start afresh. Without a model, wait for one."""
        p, v = self.p, self._v
        self._base.turn(on=Switch.ATTENDED)
        with p.repeat():
            with p.repeat(v.request != 0):
                v.patience = PATIENCE
                self._serve()
                v.request = Read(Port.REQUEST)
            self.front_end.hear()
            with p.when(v.streaming != 0):
                self._send_samples()
            with p.when(v.patience != 0):
                v.patience -= 1
                with p.when(v.patience == 0):
                    p.write(Port.RESTART, 0)
            v.request = Read(Port.REQUEST)

    def _serve(self) -> None:
        p, v = self.p, self._v
        with p.when(v.request == Request.IDENTIFY):
            v.streaming = 0
            for word in MARK, VERSION, v.boot, v.chip, self._base.header.identity:
                self._answer(word)
        with p.when(v.request == Request.MICROPHONE):
            v.streaming = 1
        with p.when(v.request == Request.RESTART):
            p.write(Port.RESTART, 0)

        v.argument = v.request & 2**ARGUMENT_BITS - 1
        v.request -= v.argument
        with p.when(v.request == Request.HIGH):
            v.high = v.argument << 4
        for request, port in (Request.IMAGE, Port.IMAGE), (Request.FRAME, Port.FRAME):
            with p.when(v.request == request):
                p.write(port, v.high + v.argument)
        with p.when(v.request == Request.REPLY):
            for _ in p.range(v.argument):
                p.write(Port.ANSWER, Read(Port.REPLY))

    def _send_samples(self) -> None:
        p, v = self.p, self._v
        for t in p.range(n.HOP):
            sample = self.front_end.samples[t + (n.WINDOW - n.HOP)]
            v.count = v.count + 1 & 2**COUNT_BITS - 1
            p.write(Port.ANSWER, (sample >> 14 & 3) + v.count * 4 + SAMPLE_START)
            p.write(Port.ANSWER, sample >> 7 & 0x7F)
            p.write(Port.ANSWER, sample & 0x7F)

    def _answer_word(self, word: Expression) -> None:
        for shift in range(0, 32, 8):
            self.p.write(Port.ANSWER, word >> shift)
