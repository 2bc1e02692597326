"""Floating-point formats, bit for bit. Exact fractions round, so nothing is rounded twice."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property

Real = float | Fraction  # a Fraction only where a Python float cannot hold the value


class Specials(Enum):
    """Which bit patterns of a format stand for infinity and NaN."""

    IEEE = auto()  # the top exponent holds infinity and NaN
    NAN_AT_TOP = auto()  # no infinity; all ones is NaN
    NAN_FOR_MINUS_ZERO = auto()  # no infinity and no -0
    NONE = auto()  # every pattern is a number


@dataclass(frozen=True)
class FloatFormat:
    """A sign bit, then an exponent, then a fraction. The last two are the magnitude."""

    exponent_bits: int
    fraction_bits: int
    bias: int
    specials: Specials = Specials.IEEE

    @cached_property
    def width(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @cached_property
    def _sign_bit(self) -> int:
        return 1 << (self.exponent_bits + self.fraction_bits)

    @cached_property
    def largest(self) -> int:
        """The bits of the largest finite value."""
        all_ones = self._sign_bit - 1
        if self.specials is Specials.IEEE:
            return all_ones - (1 << self.fraction_bits)
        if self.specials is Specials.NAN_AT_TOP:
            return all_ones - 1
        return all_ones

    @cached_property
    def _quiet_bit(self) -> int:
        """The top bit of the fraction, which marks a NaN as quiet. Only IEEE formats have it."""
        if self.specials is Specials.IEEE:
            return 1 << (self.fraction_bits - 1)
        return 0

    def decode(self, bits: int) -> Real:
        """The value that these bits stand for."""
        if self.specials is Specials.NAN_FOR_MINUS_ZERO and bits == self._sign_bit:
            return math.nan
        sign = -1 if bits & self._sign_bit else 1
        magnitude = bits & (self._sign_bit - 1)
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
        fits_a_float = abs(exact) < 2**1023 and float(exact) == exact
        return float(exact) if fits_a_float else exact

    def encode(self, value: Real) -> int:
        """The bits of the nearest value, ties to even."""
        is_negative = value < 0
        if isinstance(value, float):  # -0.0 and NaN have a sign too, which `<` does not see
            is_negative = math.copysign(1, value) < 0
        sign = self._sign_bit if is_negative else 0
        if is_finite(value):
            magnitude = self._round(-value if is_negative else value)
            if magnitude == 0 and self.specials is Specials.NAN_FOR_MINUS_ZERO:
                return 0
            if magnitude <= self.largest:
                return sign | magnitude

        # What is left is too large, infinite or NaN.
        if self.specials is Specials.NAN_FOR_MINUS_ZERO:
            return self._sign_bit
        if self.specials is Specials.NONE:
            return sign | self.largest
        beyond_largest = sign | (self.largest + 1)  # infinity, where the format has one
        return self.quieted(beyond_largest) if _is_nan(value) else beyond_largest

    def _round(self, magnitude: Real) -> int:
        """The exponent and fraction bits nearest to `magnitude`. They may lie beyond `largest`."""
        numerator, denominator = magnitude.as_integer_ratio()
        if not numerator:
            return 0

        # The exponent is floor(log2(magnitude)). The lengths give that, or one more.
        exponent = numerator.bit_length() - denominator.bit_length()
        if exponent >= 0:
            is_one_more = numerator < (denominator << exponent)
        else:
            is_one_more = (numerator << -exponent) < denominator
        if is_one_more:
            exponent -= 1
        exponent = max(exponent, 1 - self.bias)  # subnormal numbers share the lowest exponent

        # Scale the magnitude so that its whole part is the significand.
        shift = self.fraction_bits - exponent
        if shift >= 0:
            numerator <<= shift
        else:
            denominator <<= -shift
        significand, remainder = divmod(numerator, denominator)
        is_tie = 2 * remainder == denominator
        if 2 * remainder > denominator or (is_tie and significand % 2 == 1):
            significand += 1

        # One less than the stored exponent, since the significand's leading 1 carries into it.
        exponent_field = exponent + self.bias - 1
        return (exponent_field << self.fraction_bits) + significand

    def compute(self, operation: Callable[..., Real], *operands: int) -> int:
        """IEEE arithmetic on bit patterns.

        The first NaN operand is the result. Without one, the exact result is rounded once.
        """
        values = [self.decode(bits) for bits in operands]
        if all(map(is_finite, values)):
            exact = operation(*[Fraction(value) for value in values])
            if exact != 0:
                return self.encode(exact)
        for bits, value in zip(operands, values, strict=True):
            if _is_nan(value):
                return self.quieted(bits)
        # Zeros and infinities: only the signs matter, and Python's floats know those rules.
        special = operation(*map(_float_or_sign, values))
        return self.encode(math.nan if _is_nan(special) else special)  # math.nan is positive

    def quieted(self, nan: int) -> int:
        return nan | self._quiet_bit

    def convert(self, bits: int, source: "FloatFormat") -> int:
        """The nearest value to `bits` of another format. A NaN keeps the top of its payload."""
        value = source.decode(bits)
        converted = self.encode(value)
        if source._quiet_bit and self._quiet_bit and _is_nan(value):
            payload = bits % (1 << source.fraction_bits)
            converted |= (payload << self.fraction_bits) >> source.fraction_bits
        return converted


class X87Format(FloatFormat):
    """f80, which stores its leading 1, as bit 63."""

    width = 80

    def decode(self, bits: int) -> Real:
        sign_and_exponent = bits >> 64
        fraction = bits % 2**63
        return super().decode((sign_and_exponent << 63) | fraction)

    def encode(self, value: Real) -> int:
        sign_and_exponent, fraction = divmod(super().encode(value), 2**63)
        exponent = sign_and_exponent % 2**self.exponent_bits
        leading_bit = 1 if exponent else 0
        return (sign_and_exponent << 64) | (leading_bit << 63) | fraction


class ScaleFormat(FloatFormat):
    """f8E8M0FNU: a bare power of two, with no sign and no zero. All ones is NaN."""

    width = 8

    def decode(self, bits: int) -> Real:
        return math.nan if bits == 255 else math.ldexp(1, bits - self.bias)

    def encode(self, value: Real) -> int:
        if not -(2**128) < value < 2**128:
            return 255
        if value == 0:
            return 0
        significand, exponent = math.frexp(math.fabs(value))
        if significand < 0.75:  # it lies between 0.5 and 1, and is nearer to 0.5
            exponent -= 1
        return max(0, exponent + self.bias)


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


def _is_nan(value: Real) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _float_or_sign(value: Real) -> float:
    """A float as it is. A fraction, which no float can hold, as 1.0 or -1.0."""
    if isinstance(value, float):
        return value
    return 1.0 if value > 0 else -1.0


def spell_float(bits: int, form: FloatFormat) -> str:
    """A float as MLIR prints it.

    That is with six decimals if they read back exactly, else with enough digits, else in hex.
    """
    value = form.decode(bits)
    if isinstance(value, float) and math.isfinite(value):
        short = f"{value:.5e}".replace("e", "0e")  # the sixth decimal is always 0
        if form.encode(float(short)) == bits:
            return short
        full = _with_enough_digits(value, form)
        if "." in full and form.encode(float(full)) == bits:
            return full
    hex_digits = (form.width + 3) // 4
    return f"0x{bits:0{hex_digits}X}"


def _with_enough_digits(value: float, form: FloatFormat) -> str:
    """`value` in decimal, with the digits that tell it from its neighbours in the format."""
    precision = form.fraction_bits + 1
    digits = 2 + precision * 59 // 196  # 59 / 196 is a little under log10(2)
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if -4 < int(exponent) < digits:
        return f"{value:.{digits}g}"
    mantissa = mantissa.rstrip("0")
    if mantissa.endswith("."):
        mantissa += "0"
    return f"{mantissa}E{int(exponent):+}"
