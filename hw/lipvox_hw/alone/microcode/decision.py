"""From the core's replies to commands. Its twin is `lipvox_sim.alone.decision`.

Every time is counted back from the present frame and stops at a limit, so that nothing ever wraps.
"""

from collections.abc import Iterator

from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.assembler import Variables
from lipvox_hw.alone.expressions import Expression, Index, Read, clipped, maximum, minimum
from lipvox_hw.alone.flash_model import CONFIDENCES_AT, WORD_BYTES, WORD_FIELDS, WORDS_AT, Role
from lipvox_hw.alone.instructions import Port, Switch
from lipvox_hw.alone.microcode.base import Base, little_endian
from lipvox_hw.contract.layouts import ARC_BITS, REPLY_NODE, byte_count
from lipvox_hw.contract.numbers import SCORE_BITS

_ARC_MASK = 2**ARC_BITS - 1
_NOW = n.HISTORY - 1


class Decision:
    def __init__(self, base: Base) -> None:
        self._base = base
        self._p = p = base.p
        self.v = p.variables(
            "offset least pause previous ended second arcs background cohort length  newest time step "
            "frames waited lead margin arc rival  since_given woken strobe  total misfit percent digit"
        )
        #: The pending word's record. There is such a word while `v.frames` is not 0.
        self._record = p.array(len(WORD_FIELDS))
        self._word = Variables(p, {name: self._record[k] for k, name in enumerate(WORD_FIELDS)})
        self._sign_cells = p.array(len(n.SIGNS), wide=True)
        self._signs = Variables(p, {name: self._sign_cells[k] for k, name in enumerate(n.SIGNS)})
        self._inputs = p.array(len(n.SIGNS) + 1)
        #: Rings of what each frame cost. The first and third lie above the second.
        self._excess, self._least, self._gain, self._cohort = (p.array(n.HISTORY) for _ in range(4))
        self._reply = p.subroutine(lambda: little_endian(Port.REPLY))
        self._print = p.subroutine(self._print_field)
        self._give = p.subroutine(self._give_pending)
        self._judge = p.subroutine(self._judge_pending)

    def start(self) -> None:
        self.v.since_given = n.HALF_MAX

    def forget_paths(self) -> None:
        """The frame that is being scored restarts the core."""
        self.v.previous = 0

    def decide(self) -> None:
        p, v = self._p, self.v
        self._read_reply()
        self._remember()
        v.waited = minimum(v.waited + 1, n.LONGEST_WAIT)
        v.since_given = minimum(v.since_given + 1, n.HALF_MAX)
        self._end_signals()

        with p.when(v.pause - v.ended > n.PROGRESS_COST, v.length <= n.LONGEST_WORD):
            # A word that starts where the pending one ended follows it. Any other takes its place.
            with p.when(v.length < v.waited + minimum(v.frames - n.SHARED, n.SHARED)):
                self._judge()
            self._make_pending()
        with p.when(v.waited >= self._word.hold, v.previous - v.offset <= n.SETTLED_COST):
            self._judge()
        with p.when(v.waited == n.LONGEST_WAIT):
            self._judge()
        v.previous = v.pause

    def _read_reply(self) -> None:
        p, v, reply = self._p, self.v, self._reply

        def skip_rest_of_node() -> None:
            for _ in p.range(byte_count(REPLY_NODE) - 2):
                p.evaluate(Read(Port.REPLY))

        v.offset, v.least, v.pause = reply(), reply(), reply()
        skip_rest_of_node()
        v.ended, v.second, v.arcs, v.length = reply(), reply(), reply(), reply()
        v.arcs += v.length << 16
        v.length >>= 2 * ARC_BITS - 16
        v.background = reply()
        skip_rest_of_node()
        v.cohort = reply()
        skip_rest_of_node()

    def _remember(self) -> None:
        v = self.v
        v.newest = v.newest + 1 & _NOW
        v.step = v.offset - v.previous  # with a node's score, what the frame added on the way there
        with self._p.pointer(v.newest) as t:
            self._least[t] = v.least
            self._excess[t] = clipped(v.pause + v.step - v.least, n.HALF_MIN, n.HALF_MAX)
            self._gain[t] = clipped(v.background + v.step - v.least, 0, n.HALF_MAX)
            self._cohort[t] = clipped(v.cohort + v.step - n.COHORT_BIAS, 0, n.HALF_MAX)

    def _make_pending(self) -> None:
        p, v, base = self._p, self.v, self._base
        v.frames, v.waited, v.lead, v.arc = v.length, 0, v.pause - v.ended, v.arcs & _ARC_MASK
        base.seek(v.arc * WORD_BYTES + WORDS_AT)
        base.copy_from_flash(self._record.address, len(WORD_FIELDS))
        v.margin = v.frames * n.MARGIN_COST
        # Neither a dead runner-up nor another way of saying the same label is a rival.
        with p.when(v.second + 1 >> SCORE_BITS == 0):
            base.seek((v.arcs >> ARC_BITS & _ARC_MASK) * WORD_BYTES + WORDS_AT)
            v.rival = little_endian(Port.FLASH)
            with p.when(v.rival != self._word.number):
                v.margin = minimum(v.second - v.ended, v.margin)

    def _judge_pending(self) -> None:
        p, v, word = self._p, self.v, self._word
        gap = v.since_given - v.waited - v.frames  # since the last command
        with p.when(v.frames != 0, gap >= -n.SHARED):
            self._gather_signs(gap)
            self._weigh_signs()
            p.write(Port.PROBE, v.misfit)
            over = clipped(
                v.misfit - word.threshold >> n.CONFIDENCE_SHIFT, -n.CONFIDENCES // 2, n.CONFIDENCES // 2 - 1
            )
            self._base.seek(over + (CONFIDENCES_AT + n.CONFIDENCES // 2))
            v.percent = Read(Port.FLASH)
            with p.when(v.percent >= word.needed):
                with p.when(word.role == Role.COMMAND):
                    self._give()
                with p.when(word.role == Role.WOKEN, v.woken != 0, gap <= self._base.header.wake_frames):
                    self._give()
                v.woken = word.role & Role.WAKE
                v.since_given = v.waited
        v.frames = 0

    def _gather_signs(self, gap: Expression) -> None:
        p, v, signs = self._p, self.v, self._signs

        def frames_back(first: Expression, count: Expression) -> Iterator[Index]:
            v.time, v.step = v.newest - first, count
            with p.when(v.step > 0):
                for _ in p.range(v.step):
                    with p.pointer(v.time & _NOW) as t:
                        yield t
                    v.time -= 1

        # Each sum starts from a little, so that its logarithm is steady.
        for k in p.range(len(n.SIGNS)):
            self._sign_cells[k] = v.frames << 1
        v.total = -v.lead
        for t in frames_back(v.waited, v.frames):
            v.total += self._excess[t]
            signs.least += self._least[t]
            signs.gain += self._gain[t]
            signs.cohort += self._cohort[t]
        signs.excess += maximum(v.total, 0)
        signs.own = maximum(v.total, 0) + signs.least
        signs.margin += v.margin
        signs.before = (signs.gain >> 5) + 1
        signs.after = signs.before
        for t in frames_back(v.waited + v.frames, minimum(gap, n.BEFORE)):
            signs.before += maximum(self._gain[t] - n.CHANCE_GAIN, 0)
        for t in frames_back(maximum(v.waited - n.HOLD, 0), minimum(v.waited, n.HOLD)):
            signs.after += maximum(self._gain[t] - n.CHANCE_GAIN, 0)
        signs.frames, signs.usual = v.frames, self._word.usual

    def _weigh_signs(self) -> None:
        p, v, base = self._p, self.v, self._base
        for k in p.range(len(n.SIGNS)):
            self._inputs[k] = base.log2(self._sign_cells[k])
        self._inputs[len(n.SIGNS)] = n.JUDGE_BIAS
        v.misfit = 0
        with p.pointer(0) as weight:
            for unit in p.range(n.HIDDEN):
                v.total = 0
                base.dot(v.total, base.tables["hidden"], weight, self._inputs, len(n.SIGNS) + 1)
                v.misfit += clipped(v.total >> n.JUDGE_BITS, 0, n.HALF_MAX) * base.tables["output"][unit]
        v.misfit >>= n.JUDGE_BITS

    def _give_pending(self) -> None:
        p, v = self._p, self.v
        self._base.turn(off=Switch.STROBE)
        p.write(Port.INDEX, self._word.number)
        self._base.seek(v.arc * WORD_BYTES + (WORDS_AT + 2 * len(WORD_FIELDS)))
        v.digit = Read(Port.FLASH)
        with p.repeat(v.digit != 0):
            p.write(Port.LINE, v.digit)
            v.digit = Read(Port.FLASH)
        self._print(v.percent)
        self._print((v.waited + v.frames + n.DELAY_FRAMES) * 10)
        self._print((v.waited + n.DELAY_FRAMES) * 10)
        for byte in b"\r\n":
            p.write(Port.LINE, byte)
        v.strobe = n.STROBE + 1

    def _end_signals(self) -> None:
        """The strobe rises a frame after the index has changed."""
        p, v, base = self._p, self.v, self._base
        v.total = 0
        v.strobe = maximum(v.strobe - 1, 0)
        with p.when(v.strobe != 0):
            v.total = Switch.STROBE
        with p.when(v.woken != 0, v.since_given <= base.header.wake_frames):
            v.total += Switch.AWAKE
        base.turn(off=Switch.STROBE | Switch.AWAKE, on=v.total)

    def _print_field(self, number: Expression) -> None:
        """A tab, and a number below 10,000 in decimal."""
        p, v = self._p, self.v
        p.write(Port.LINE, ord("\t"))
        v.total, v.step = number, 1000
        with p.repeat(v.step != 0):
            v.digit = ord("0")
            with p.repeat(v.total >= v.step):
                v.total -= v.step
                v.digit += 1
            with p.when(maximum(number, 1) >= v.step):
                p.write(Port.LINE, v.digit)
            v.step = v.step * round(2**15 / 10) >> 15
