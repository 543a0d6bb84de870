"""All of a board alone but the scoring core: the engine, its memory, and what its ports lead to."""

from collections.abc import Sequence

from amaranth import Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data, fifo, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from lipvox_hw.alone import i2s, spi
from lipvox_hw.alone.engine import Engine
from lipvox_hw.alone.flash_model import MOST_WORDS
from lipvox_hw.alone.instructions import Port, Switch
from lipvox_hw.alone.numbers import CONSOLE_BAUD, LINE_BAUD
from lipvox_hw.link.uart import UartReceiver, UartSender
from lipvox_hw.primitives import SinglePortRam
from lipvox_hw.streams import messages

Switches = data.StructLayout({str(switch.name).lower(): 1 for switch in Switch})

#: The board's pins. `rx` and `tx` are its USB port's; `line` carries only the lines of text.
PINS = {
    "microphone": Out(i2s.Pins),
    "flash": Out(spi.Pins),
    "rx": In(1, init=1),
    "tx": Out(1, init=1),
    "line": Out(1, init=1),
    "index": Out(range(MOST_WORDS)),
    "switches": Out(Switches),
}
#: For simulations: each write to a port, and whether the engine has nothing to do but wait for a sample.
Monitor = wiring.Signature(
    {"written": Out(1), "port": Out(range(len(Port))), "value": Out(32), "idle": Out(1)}
)

_WAITING_BYTES = 512 + 1  # in block RAM, and in its output register
#: The board restarts if it takes no sample for 2**24 cycles, which is several times as long as it boots.
_WATCHDOG_BITS, _RESTART_BITS = 24, 5


class Controller(wiring.Component):
    """
    Members
    -------
    image, frames, replies : the core's ports.
    rows : the core's row memory, which the engine shares. The core never waits for it.
    restart : must reset both the core and this.
    """

    def __init__(self, clock_hz: float, program: Sequence[int]) -> None:
        self._clock_hz, self._program = clock_hz, program
        core = {"image": Out(messages()), "frames": Out(messages()), "replies": In(messages())}
        super().__init__(
            PINS | core | {"rows": In(SinglePortRam.PORTS), "restart": Out(1), "monitor": Out(Monitor)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.engine = engine = Engine(self._program)
        self._share_memory(m, engine)

        bus, selected = engine.bus, Signal()
        m.submodules.i2s = microphone = ResetInserter(~self.switches.microphone)(
            i2s.I2sReceiver(self._clock_hz)
        )
        m.submodules.spi = flash = spi.SpiFlash()
        connect(m, microphone.pins, flipped(self.microphone))
        connect(m, flash.pins, flipped(self.flash))
        lines, answers, requests = self._add_uarts(m)
        m.d.comb += [flash.select.eq(selected), flash.write_data.eq(bus.write_data)]

        sinks = {Port.IMAGE: self.image, Port.FRAME: self.frames, Port.LINE: lines, Port.ANSWER: answers}
        registers = {Port.SELECT: selected, Port.INDEX: self.index, Port.SWITCHES: self.switches}
        m.d.comb += [sink.payload.eq(bus.write_data) for sink in sinks.values()]
        m.d.comb += bus.ready.eq(1)
        with m.Switch(bus.port):
            for port, source, value in (
                (Port.SAMPLE, microphone.samples, microphone.samples.payload.as_signed()),
                (Port.REPLY, self.replies, self.replies.payload.data),
            ):
                with m.Case(port):
                    m.d.comb += [
                        source.ready.eq(bus.read),
                        bus.ready.eq(source.valid),
                        bus.read_data.eq(value),
                    ]
            with m.Case(Port.REQUEST):
                m.d.comb += [
                    requests.ready.eq(bus.read),
                    bus.read_data.eq(Mux(requests.valid, requests.payload, 0)),
                ]
            with m.Case(Port.INTACT):
                m.d.comb += bus.read_data.eq(flash.intact)
            with m.Case(Port.FLASH):
                m.d.comb += [flash.read.eq(bus.read), flash.write.eq(bus.write)]
                m.d.comb += [bus.ready.eq(flash.done), bus.read_data.eq(flash.read_data)]
            for port, sink in sinks.items():
                with m.Case(port):
                    m.d.comb += [sink.valid.eq(bus.write), bus.ready.eq(sink.ready)]
            for port, register in registers.items():
                with m.Case(port), m.If(bus.write):
                    m.d.sync += register.eq(bus.write_data)

        self._watch(
            m, microphone.samples.valid & microphone.samples.ready, bus.write & (bus.port == Port.RESTART)
        )
        m.d.comb += [
            self.monitor.written.eq(bus.write & bus.ready),
            self.monitor.port.eq(bus.port),
            self.monitor.value.eq(bus.write_data),
            self.monitor.idle.eq(microphone.samples.ready & ~microphone.samples.valid),
        ]
        return m

    def _share_memory(self, m: Module, engine: Engine) -> None:
        m.submodules.ram = ram = SinglePortRam(2**14)
        core = self.rows
        for name in "address", "write", "write_data":
            m.d.comb += getattr(ram, name).eq(
                Mux(core.select, getattr(core, name), getattr(engine.ram, name))
            )
        m.d.comb += [
            ram.select.eq(core.select | engine.ram.select),
            engine.ram_busy.eq(core.select),
            engine.ram.read_data.eq(ram.read_data),
            core.read_data.eq(ram.read_data),
        ]

    def _add_uarts(self, m: Module) -> tuple[stream.Interface, stream.Interface, stream.Interface]:
        """The streams of lines, answers and requests."""
        m.submodules.lines = lines = fifo.SyncFIFOBuffered(width=8, depth=_WAITING_BYTES)
        m.submodules.requests = requests = fifo.SyncFIFOBuffered(width=8, depth=_WAITING_BYTES)
        m.submodules.line_sender = slow = UartSender(self._clock_hz, LINE_BAUD)
        m.submodules.answer_sender = fast = UartSender(self._clock_hz, CONSOLE_BAUD)
        m.submodules.receiver = receiver = UartReceiver(self._clock_hz, CONSOLE_BAUD)
        connect(m, lines.r_stream, slow.i)
        connect(m, receiver.o, requests.w_stream)
        m.d.comb += [receiver.line.eq(self.rx), self.line.eq(slow.line)]
        m.d.sync += self.tx.eq(Mux(self.switches.attended, fast.line, slow.line))
        return lines.w_stream, fast.i, requests.r_stream

    def _watch(self, m: Module, alive: Value, asked: Value) -> None:
        timer, restart = Signal(_WATCHDOG_BITS + 1, reset_less=True), Signal(reset_less=True)
        m.d.comb += self.restart.eq(restart)
        m.d.sync += timer.eq(timer + 1)
        with m.If(Mux(restart, timer[_RESTART_BITS], timer[-1] | asked)):
            m.d.sync += [timer.eq(0), restart.eq(~restart)]
        with m.Elif(alive & ~restart):
            m.d.sync += timer.eq(0)
