"""The engine's arithmetic, on whole arrays."""

import numpy as np

from lipvox_hw.alone import numbers as n
from lipvox_hw.alone.flash_model import ARITHMETIC

_LOGARITHMS, _POWERS = (ARITHMETIC[name].astype(np.int32) for name in ("logarithms", "powers"))


def rounded(values: np.ndarray, bits: int) -> np.ndarray:
    return values + (1 << bits - 1) >> bits


def saturated(values: np.ndarray, least: int = n.HALF_MIN) -> np.ndarray:
    return np.clip(values, least, n.HALF_MAX)


def held(values: np.ndarray, bits: int = 16) -> np.ndarray:
    """The same values, which the microcode relies on to fit in so many bits."""
    if not -(2 ** (bits - 1)) <= values.min(initial=0) <= values.max(initial=0) < 2 ** (bits - 1):
        raise OverflowError(f"{values.min()} to {values.max()} would wrap in the board's {bits} bits")
    return values


def bit_length(values: np.ndarray) -> np.ndarray:
    return np.frexp(values)[1]


def log2(values: np.ndarray) -> np.ndarray:
    """In Q8, of numbers from 1 up."""
    fraction, bits = np.frexp(held(values, 32))
    return _LOGARITHMS[((2 * fraction - 1) * 2**n.TABLE_BITS).astype(np.intp)] + (bits - 1 << n.LEVEL_BITS)


def exp2(exponents: np.ndarray) -> np.ndarray:
    """Of numbers in Q7."""
    return rounded(_POWERS[exponents & 2**n.TABLE_BITS - 1] << (exponents >> n.TABLE_BITS), n.POWER_BITS)
