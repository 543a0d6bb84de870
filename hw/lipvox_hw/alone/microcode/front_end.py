"""From the microphone's samples to a frame for the core. Its twin is `lipvox_sim.alone.front_end`."""

from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.assembler import Array
from lipvox_hw.alone.expressions import Expression, Read, Term, clipped, maximum, minimum, rounded
from lipvox_hw.alone.instructions import LAST, Port
from lipvox_hw.alone.microcode.base import Base
from lipvox_hw.contract.layouts import FRAME_TRAILER, join_fields
from lipvox_hw.contract.numbers import AUDIO_SYMBOLS, FULL_WEIGHT, SYMBOL_BITS, SYMBOL_MAX, VIDEO_SYMBOLS

_KEPT_CEPSTRA = (n.TAPS_BEFORE + 1 + n.AFTER) * n.CEPSTRA
_KEPT_LEVELS = n.PEAK_BEFORE + 1 + n.AFTER
_QUARTER_TURN = n.FFT_SIZE // 4
_SOUND_ALONE, _RESTART = (
    int(join_fields(FRAME_TRAILER, **f)) >> 8 for f in ({"weight": FULL_WEIGHT}, {"restart": 1})
)


class FrontEnd:
    def __init__(self, base: Base) -> None:
        self._base, self._tables = base, base.tables
        self._p = p = base.p
        self.v = p.variables(
            "drift offset sample  total highest lowest mean bits  source run angle cos sin "
            "re im diff_re sum_im power share  peak inverse"
        )
        self.samples = p.array(n.WINDOW)
        self._spectra = p.array(2 * n.FFT_SIZE)  # two buffers of complex numbers, the real part first
        self._bands = p.array(n.BANDS + 3, wide=True)  # with spare ones for bins outside all bands
        self._cepstra, self._levels = p.array(_KEPT_CEPSTRA), p.array(_KEPT_LEVELS)
        # These are needed only when the spectrum no longer is.
        self._roots = self._stack = self._spectra
        self.symbols = Array(p, self._spectra.address + n.FFT_SIZE)
        self._exp2 = p.subroutine(self._two_to_the)
        self.hear = p.subroutine(self._hear)

    def code_frame(self) -> None:
        """Send the core the frame that the samples complete, and leave the recent level in `v.peak`."""
        self._taper()
        self._transform()
        self._sum_bands()
        self._add_cepstra()
        self._project()
        self._send()

    def _hear(self) -> None:
        """Move the window on by a hop of samples, without the microphone's offset."""
        p, v, samples = self._p, self.v, self.samples
        self._drop_oldest(samples, n.HOP, n.WINDOW)
        v.offset = v.drift >> n.OFFSET_BITS
        for t in p.range(n.HOP):
            v.sample = Read(Port.SAMPLE) - v.offset
            v.drift += v.sample
            samples[t + (n.WINDOW - n.HOP)] = clipped(v.sample, n.HALF_MIN, n.HALF_MAX)

    def _taper(self) -> None:
        """Take the mean from the samples, scale them to fill the FFT's words, and apply the window."""
        p, v, samples = self._p, self.v, self.samples
        v.total, v.highest, v.lowest = 0, n.HALF_MIN, n.HALF_MAX
        for t in p.range(n.WINDOW):
            v.total += samples[t] * n.MEAN
            v.highest = maximum(v.highest, samples[t])
            v.lowest = minimum(v.lowest, samples[t])
        v.mean = rounded(v.total, 15)
        v.bits = maximum(v.highest - v.mean, v.mean - v.lowest).bit_length()
        for t in p.range(n.WINDOW):
            scaled = samples[t] - v.mean << n.SCALED_BITS >> v.bits
            self._spectra[t] = rounded(scaled * self._tables["window"][t], 15)
        for t in p.range(n.FFT_SIZE - n.WINDOW):
            self._spectra[t + n.WINDOW] = 0

    def _transform(self) -> None:
        """Stockham's FFT of the samples, taken in pairs as complex numbers. Each stage halves them."""
        p, v, z, sine = self._p, self.v, self._spectra, self._tables["sine"]
        v.source, v.run = 0, n.BINS
        with p.repeat(v.run > 1):
            v.angle = 0
            with p.repeat(v.angle < n.BINS):
                v.cos, v.sin = sine[v.angle + _QUARTER_TURN], sine[v.angle]
                first = (v.angle << 1) + v.source
                with (
                    p.pointer(first) as a,
                    p.pointer(first + v.run) as b,
                    p.pointer(n.FFT_SIZE - v.source + v.angle) as out,
                ):
                    for _ in p.range(v.run, 2):
                        z[out] = rounded((z[a] << n.SINE_BITS) + z[b] * v.cos + z[b + 1] * v.sin, 15)
                        z[out + 1] = rounded((z[a + 1] << n.SINE_BITS) + z[b + 1] * v.cos - z[b] * v.sin, 15)
                        z[out + n.BINS] = z[a] - z[out]
                        z[out + n.BINS + 1] = z[a + 1] - z[out + 1]
                        for pointer in a, b, out:
                            p.step(pointer, 2)
                v.angle += v.run
            v.source = n.FFT_SIZE - v.source
            v.run >>= 1

    def _sum_bands(self) -> None:
        """Untangle the real signal's spectrum, and share each bin's power between its two bands."""
        p, v, z, bands = self._p, self.v, self._spectra, self._bands
        sine, places = self._tables["sine"], self._tables["places"]
        for band in p.range(n.BANDS):
            bands[band + 1] = 0
        with p.pointer(2) as up, p.pointer(n.FFT_SIZE - 2) as down:
            for k in p.range(n.BINS - 1):
                cos, sin, place = sine[k + 1 + _QUARTER_TURN], sine[k + 1], places[k + 1]
                v.diff_re, v.sum_im = z[up] - z[down], z[up + 1] + z[down + 1]
                sum_re, diff_im = z[up] + z[down] << n.SINE_BITS, z[up + 1] - z[down + 1] << n.SINE_BITS
                v.re = rounded(sum_re + v.sum_im * cos - v.diff_re * sin, n.SINE_BITS)
                v.im = rounded(diff_im - v.sum_im * sin - v.diff_re * cos, n.SINE_BITS)
                v.share = place & 2**n.PLACE_BITS - 1
                v.power = (
                    rounded(v.re * v.share, n.PLACE_BITS) * v.re
                    + rounded(v.im * v.share, n.PLACE_BITS) * v.im
                )
                with p.pointer(place >> n.PLACE_BITS) as band:
                    bands[band] = bands[band] - v.power + v.re * v.re + v.im * v.im
                    bands[band + 1] += v.power
                p.step(up, 2)
                p.step(down, -2)

    def _add_cepstra(self) -> None:
        p, v, bands, base = self._p, self.v, self._bands, self._base

        def level(power: Expression) -> Expression:
            return base.log2(power + 1) + v.bits * (2 << n.LEVEL_BITS)

        v.total = 0
        for band in p.range(n.BANDS):
            v.total += bands[band + 1]
        self._drop_oldest(self._levels, 1, _KEPT_LEVELS)
        self._levels[_KEPT_LEVELS - 1] = level(v.total)
        for band in p.range(n.BANDS):
            self._roots[band] = self._exp2(_root(level((v.total >> n.EMPTY_BITS) + bands[band + 1])))

        self._drop_oldest(self._cepstra, n.CEPSTRA, _KEPT_CEPSTRA)
        with p.pointer(0) as weight:
            for k in p.range(n.CEPSTRA):
                v.total = 0
                base.dot(v.total, self._tables["dct"], weight, self._roots, n.BANDS)
                self._cepstra[k + (_KEPT_CEPSTRA - n.CEPSTRA)] = rounded(v.total, 15)

    def _project(self) -> None:
        """The symbols of the stacked cepstra, relative to the peak around them."""
        p, v, tables = self._p, self.v, self._tables
        v.peak = n.SILENT_LEVEL
        for t in p.range(_KEPT_LEVELS):
            v.peak = maximum(v.peak, self._levels[t])
        v.inverse = self._exp2((n.INVERSE_OCTAVES << n.TABLE_BITS) - 1 - _root(v.peak))

        with p.pointer(0) as feature:
            for tap in p.range(n.TAPS):
                with p.pointer(tables["taps"][tap] * n.CEPSTRA) as cepstrum:
                    for _ in p.range(n.CEPSTRA):
                        self._stack[feature] = self._cepstra[cepstrum]
                        p.step(feature, 1)
                        p.step(cepstrum, 1)
        with p.pointer(0) as weight:
            for k in p.range(AUDIO_SYMBOLS):
                v.total = 0
                self._base.dot(v.total, tables["projection"], weight, self._stack, n.TAPS * n.CEPSTRA)
                projected = clipped(rounded(v.total, n.PROJECTED_SHIFT), n.HALF_MIN, n.HALF_MAX)
                bias = tables["biases"][k] * 2 ** (n.SYMBOL_SHIFT - n.PROJECTION_BITS)
                self.symbols[k] = clipped(projected * v.inverse + bias >> n.SYMBOL_SHIFT, 0, SYMBOL_MAX)

    def _send(self) -> None:
        p, v = self._p, self.v
        for k in p.range(AUDIO_SYMBOLS, 2):
            p.write(Port.FRAME, (self.symbols[k + 1] << SYMBOL_BITS) + self.symbols[k])
        for _ in p.range(VIDEO_SYMBOLS, 2):
            p.write(Port.FRAME, 0)
        p.write(Port.FRAME, n.FILLER_COST)
        v.total = _SOUND_ALONE + LAST
        with p.when(v.peak == n.SILENT_LEVEL):  # no word can then last two frames
            v.total += _RESTART
        p.write(Port.FRAME, v.total)

    def _drop_oldest(self, values: Array, count: int, length: int) -> None:
        for t in self._p.range(length - count):
            values[t] = values[t + count]

    def _two_to_the(self, exponent: Expression) -> Term:
        """Of a number in Q7."""
        fraction = self._tables["powers"][exponent & 2**n.TABLE_BITS - 1]
        return rounded(fraction << (exponent >> n.TABLE_BITS), n.POWER_BITS)


def _root(level: Expression) -> Expression:
    """The log2 of the power's root, in Q7."""
    return (level * n.ROOT >> 15) + (n.ROOT_OCTAVES << n.TABLE_BITS)
