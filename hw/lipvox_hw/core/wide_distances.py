"""A whole row's squared distances in every cycle, partly in logic and partly in multipliers.

For the PAIRED symbols of sound, Winograd's identity needs one product for two squares:

    (x0 - c0)**2 + (x1 - c1)**2 = (x0 + x1)**2 + (c0 + c1)**2 - 2 * (x0 + c1) * (x1 + c0)

The first term depends only on the frame and the second only on the row. `PairSquares` sums both as their
bytes arrive, once for all lanes. One multiplier then makes two of the products and adds them.
"""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from lipvox_hw.contract.layouts import CENTRE_BYTES
from lipvox_hw.contract.numbers import AUDIO_SYMBOLS, SYMBOL_BITS, SYMBOL_MAX, SYMBOLS
from lipvox_hw.core.pipeline import Pipeline, Timed, delayed
from lipvox_hw.core.records import COST_BITS, Load
from lipvox_hw.primitives import CarryChain, Multiplier

#: As many as the multipliers allow with which an ECP5 85F can serve each lane that its block RAM can feed.
PAIRED = range(12, AUDIO_SYMBOLS)
_DIFFERENCES = 2 ** (SYMBOL_BITS + 1)
_SQUARES = sum(min(d, _DIFFERENCES - d) ** 2 % 256 << 8 * d for d in range(_DIFFERENCES))
_PRODUCTS_BITS = (2 * (2 * SYMBOL_MAX) ** 2).bit_length()
_CHAIN_BITS = 20  # a carry chain costs two LUTs to start, but a long one is slow and hard to place


class PairSquares(wiring.Component):
    """Sums (low half + high half)**2 over the PAIRED bytes of a frame or a row, and adds a row's audio bias.

    Latency: 3 cycles. The sum is modulo 2**COST_BITS, and holds until the next PAIRED byte has had as long.
    """

    load: In(Load)
    row_byte: In(1)
    sum: Out(COST_BITS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        byte, position, arrives = self.load.data, self.load.position, self.load.symbol | self.row_byte
        positions = [symbol // 2 for symbol in PAIRED[::2]]
        kinds = position == positions[0], position.matches(*positions), position == CENTRE_BYTES
        opens, is_pair, is_bias = delayed(m, Cat(arrives & kind for kind in kinds), "kind")
        pair = delayed(m, byte[:SYMBOL_BITS] + byte[SYMBOL_BITS:], "pair")
        squared = Const(sum(n * n << 16 * n for n in range(2 ** len(pair)))).word_select(pair, 16)
        term = delayed(m, Mux(is_pair, squared, Mux(is_bias, delayed(m, byte, "bias"), 0)), "term")
        total = Signal.like(self.sum, reset_less=True)
        m.d.sync += total.eq(Mux(delayed(m, opens, "opens"), 0, total) + term)
        m.d.comb += self.sum.eq(total)
        return m


def square(difference: Value) -> Value:
    """Of a difference of two symbols, in two's complement."""
    return Const(_SQUARES, 8 * _DIFFERENCES).bit_select(Cat(Const(0, 3), difference), 8)


def wide_distances(p: Pipeline, centre: Timed, symbols: Value, pair_squares: Value) -> list[Timed]:
    """Audio, less the row's own `PairSquares`, and video. Latency: 7 and 6 cycles. Each is a register."""
    m = p.m
    x, c = ([word.word_select(n, SYMBOL_BITS) for n in range(SYMBOLS)] for word in (symbols, centre.value))

    def squares(numbers: range, steady: Value | None = None) -> Timed:
        differences = _each_pair(m, [(x[n], c[n]) for n in numbers], subtract=True)
        return _total(m, [delayed(m, square(it), "square") for it in differences], centre.start + 2, steady)

    factors = _each_pair(m, [(x[n], c[n ^ 1]) for n in PAIRED])
    products = [_two_products(m, *factors[at : at + 4]) for at in range(0, len(factors), 4)]
    audio = squares(range(PAIRED.start), pair_squares), _total(m, products, centre.start + 3)
    return [p.stage("distance", _less_twice, *audio), squares(range(AUDIO_SYMBOLS, SYMBOLS))]


def _less_twice(squares: Value, products: Value) -> Value:
    return Cat(squares[0], squares[1:] - products)[:COST_BITS]


def _two_products(m: Module, a: Value, b: Value, c: Value, d: Value) -> Value:
    """a * b + c * d, which is the middle digit of (a, c) * (d, b) in a base that no digit overflows."""
    bits, gap = _PRODUCTS_BITS + len(a), Const(0, _PRODUCTS_BITS - len(a))
    m.submodules += (multiplier := Multiplier(bits, bits, latency=2))
    m.d.comb += [multiplier.a.eq(Cat(a, gap, c)), multiplier.b.eq(Cat(d, gap, b))]
    return multiplier.product.word_select(1, _PRODUCTS_BITS)


def _total(m: Module, terms: list[Value], time: int, steady: Value | None = None) -> Timed:
    """The sum of terms that are ready in cycle `time`. `steady` joins the first term that lacks a partner."""
    while len(terms) > 1:
        if len(terms) % 2 and steady is not None:
            terms, steady = [*terms, steady], None
        lone = [delayed(m, term, "lone") for term in terms[len(terms) // 2 * 2 :]]
        sums = _each_pair(m, list(zip(terms[0::2], terms[1::2], strict=False)))
        terms, time = [*sums, *lone], time + 1
    assert steady is None
    return Timed(terms[0], time, time)


def _each_pair(m: Module, pairs: list[tuple[Value, Value]], *, subtract: bool = False) -> list[Value]:
    """Each pair's sum or difference a cycle later. Short ones share a chain, parted by their top bits."""
    bits = min(max(len(term) for pair in pairs for term in pair) + 1, COST_BITS)
    results, count = [], max(_CHAIN_BITS // bits, 1)
    for group in (pairs[at : at + count] for at in range(0, len(pairs), count)):
        m.submodules += (chain := CarryChain(bits * len(group), subtract=subtract))
        # A difference borrows from a top bit of 1, never from its neighbour, and so gets its sign inverted.
        lent = Const(subtract << bits - 1, bits)
        for at, (a, b) in enumerate(group):
            m.d.comb += [chain.a.word_select(at, bits).eq(a | lent), chain.b.word_select(at, bits).eq(b)]
        held = delayed(m, chain.result, "sums")
        results += [held.word_select(at, bits) for at in range(len(group))]
    return [result ^ lent for result in results] if subtract else results
