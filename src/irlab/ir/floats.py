"""Floating-point formats, bit for bit. Exact fractions do the rounding, so nothing is rounded twice."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property
from typing import Any

Real = float | Fraction  # a Fraction only where a Python float cannot hold the value


class Specials(Enum):
    IEEE = auto()  # the top exponent holds infinity and NaN
    NAN_AT_TOP = auto()  # no infinity; all ones is NaN
    NAN_FOR_MINUS_ZERO = auto()  # no infinity and no -0
    NONE = auto()  # every pattern is a number


@dataclass(frozen=True)
class FloatFormat:
    exponent_bits: int
    fraction_bits: int
    bias: int
    specials: Specials = Specials.IEEE

    @cached_property
    def width(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @cached_property
    def _sign_bit(self) -> int:
        return 1 << self.exponent_bits + self.fraction_bits

    @cached_property
    def largest(self) -> int:
        """The bits of the largest finite value."""
        reserved = {Specials.IEEE: 1 << self.fraction_bits, Specials.NAN_AT_TOP: 1}.get(self.specials, 0)
        return self._sign_bit - 1 - reserved

    @cached_property
    def _quiet_bit(self) -> int:
        return 1 << self.fraction_bits - 1 if self.specials is Specials.IEEE else 0

    def decode(self, bits: int) -> Real:
        sign, magnitude = (-1 if bits & self._sign_bit else 1), bits & self._sign_bit - 1
        if self.specials is Specials.NAN_FOR_MINUS_ZERO and bits == self._sign_bit:
            return math.nan
        if magnitude > self.largest:
            is_infinite = self.specials is Specials.IEEE and magnitude == self.largest + 1
            return math.copysign(math.inf if is_infinite else math.nan, sign)
        exponent, significand = divmod(magnitude, 1 << self.fraction_bits)
        if exponent:
            significand += 1 << self.fraction_bits  # the leading 1 that is not stored
        scale = max(exponent, 1) - self.bias - self.fraction_bits
        if self.width <= 64 or not significand:
            return math.copysign(math.ldexp(significand, scale), sign)
        exact: Fraction = sign * significand * Fraction(2) ** scale
        return float(exact) if abs(exact) < 2**1023 and float(exact) == exact else exact

    def encode(self, value: Real) -> int:
        """The bits of the nearest value, ties to even."""
        negative = math.copysign(1, value) < 0 if isinstance(value, float) else value < 0
        sign = self._sign_bit * negative
        magnitude = self._round(-value if negative else value) if is_finite(value) else self._sign_bit
        if self.specials is Specials.NAN_FOR_MINUS_ZERO:
            return self._sign_bit if magnitude > self.largest else magnitude and sign | magnitude
        if magnitude <= self.largest or self.specials is Specials.NONE:
            return sign | min(magnitude, self.largest)
        return sign | self.largest + 1 | self._quiet_bit * (value != value)

    def _round(self, magnitude: Real) -> int:
        numerator, denominator = magnitude.as_integer_ratio()
        if not numerator:
            return 0
        exponent = numerator.bit_length() - denominator.bit_length()
        exponent -= numerator << max(-exponent, 0) < denominator << max(exponent, 0)  # now floor(log2(magnitude))
        exponent = max(exponent, 1 - self.bias)
        shift = self.fraction_bits - exponent
        divisor = denominator << max(-shift, 0)
        significand, rest = divmod(numerator << max(shift, 0), divisor)
        significand += (2 * rest, significand % 2) > (divisor, 0)
        return (exponent + self.bias - 1 << self.fraction_bits) + significand  # the leading 1 carries into the exponent

    def compute(self, operation: Callable[..., Any], *operands: int) -> int:
        """IEEE arithmetic on bit patterns: the first NaN operand wins, otherwise the exact result is rounded once."""
        values = [self.decode(bits) for bits in operands]
        for bits, value in zip(operands, values, strict=True):
            if value != value:
                return self.quieted(bits)
        if all(map(is_finite, values)) and (exact := operation(*(Fraction(value) for value in values))):
            return self.encode(exact)
        # Zeros and infinities: only the signs matter, and Python's floats know those rules.
        special = operation(*(value if isinstance(value, float) else (-1.0, 1.0)[value > 0] for value in values))
        return self.encode(special if special == special else math.nan)

    def quieted(self, nan: int) -> int:
        return nan | self._quiet_bit

    def convert(self, bits: int, source: "FloatFormat") -> int:
        """The nearest value to `bits` of another format. A NaN keeps the top of its payload."""
        value = source.decode(bits)
        if value == value or not (source._quiet_bit and self._quiet_bit):
            return self.encode(value)
        payload = bits % (1 << source.fraction_bits) << self.fraction_bits >> source.fraction_bits
        return self.encode(value) | payload


class X87Format(FloatFormat):
    """f80, which stores its leading 1."""

    width = 80

    def decode(self, bits: int) -> Real:
        return super().decode(bits >> 64 << 63 | bits % 2**63)

    def encode(self, value: Real) -> int:
        top, fraction = divmod(super().encode(value), 2**63)
        return top << 64 | bool(top % 2**15) << 63 | fraction


class ScaleFormat(FloatFormat):
    """f8E8M0FNU: a bare power of two, with no sign and no zero."""

    width = 8

    def decode(self, bits: int) -> Real:
        return math.nan if bits == 255 else math.ldexp(1, bits - self.bias)

    def encode(self, value: Real) -> int:
        if not -(2**128) < value < 2**128:
            return 255
        significand, exponent = math.frexp(math.fabs(value))
        return max(0, exponent - (significand < 0.75) + self.bias) if value else 0


FORMATS = {
    "f16": FloatFormat(5, 10, 15),
    "bf16": FloatFormat(8, 7, 127),
    "tf32": FloatFormat(8, 10, 127),
    "f32": FloatFormat(8, 23, 127),
    "f64": FloatFormat(11, 52, 1023),
    "f80": X87Format(15, 63, 16383),
    "f128": FloatFormat(15, 112, 16383),
    "f8E5M2": FloatFormat(5, 2, 15),
    "f8E4M3": FloatFormat(4, 3, 7),
    "f8E3M4": FloatFormat(3, 4, 3),
    "f8E4M3FN": FloatFormat(4, 3, 7, Specials.NAN_AT_TOP),
    "f8E5M2FNUZ": FloatFormat(5, 2, 16, Specials.NAN_FOR_MINUS_ZERO),
    "f8E4M3FNUZ": FloatFormat(4, 3, 8, Specials.NAN_FOR_MINUS_ZERO),
    "f8E4M3B11FNUZ": FloatFormat(4, 3, 11, Specials.NAN_FOR_MINUS_ZERO),
    "f8E8M0FNU": ScaleFormat(8, 0, 127, Specials.NAN_AT_TOP),
    "f6E2M3FN": FloatFormat(2, 3, 1, Specials.NONE),
    "f6E3M2FN": FloatFormat(3, 2, 3, Specials.NONE),
    "f4E2M1FN": FloatFormat(2, 1, 1, Specials.NONE),
}


def is_finite(value: Real) -> bool:
    return not isinstance(value, float) or math.isfinite(value)


def spell_float(bits: int, form: FloatFormat) -> str:
    """As MLIR prints it: six decimals if they read back exactly, else enough digits, else the bits in hex."""
    value = form.decode(bits)
    if isinstance(value, float) and math.isfinite(value):
        digits = 2 + (form.fraction_bits + 1) * 59 // 196  # 59 / 196 is a little under log10(2)
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        mantissa = mantissa.rstrip("0") + "0" * mantissa.rstrip("0").endswith(".")
        plain = f"{value:.{digits}g}" if -4 < int(exponent) < digits else f"{mantissa}E{int(exponent):+}"
        for text in f"{value:.5e}".replace("e", "0e"), plain:
            if "." in text and form.encode(float(text)) == bits:
                return text
    return f"0x{bits:0{(form.width + 3) // 4}X}"
