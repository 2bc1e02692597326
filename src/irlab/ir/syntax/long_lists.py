"""Reading a list of thousands of numbers in one go, with numpy. Element by element, a large constant takes minutes."""

import re

from irlab.ir import limits
from irlab.ir.shaped import ShapedType
from irlab.ir.types import FloatType, IntegerType

SHORTEST = 20_000  # characters; below that, importing numpy would take longer than the reading

_INTEGER = r"(?:-[1-9]|[0-9])[0-9]{0,17}"
_FLOAT = r"-?[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?"
_NUMBERS_AND_SPACES = str.maketrans("", "", "0123456789.eE+- \t\n")
_BRACKETS = str.maketrans("", "", "[]")


def read_long_list(text: str, type: ShapedType) -> bytes | None:
    """The elements' bytes. None for anything unusual or wrong, which the ordinary reader then takes or explains."""
    element = type.element_type
    is_float = isinstance(element, FloatType) and element.width in (8, 16, 32, 64)
    is_integer = isinstance(element, IntegerType) and element.width in (8, 16, 32, 64)
    if not (is_float or is_integer) or not SHORTEST <= len(text) >= type.num_elements > 0:
        return None
    assert isinstance(element, FloatType | IntegerType)
    item, skeleton = rf"[\[ \t\n]*+{_FLOAT if is_float else _INTEGER}[\] \t\n]*+", ""
    for size in reversed(type.shape):
        skeleton = f"[{','.join([skeleton] * size)}]"
    if text.translate(_NUMBERS_AND_SPACES) != skeleton or not re.fullmatch(f"{item}(?:,{item})*+", text):
        return None

    import numpy as np

    numbers = np.fromstring(text.translate(_BRACKETS), np.float64 if is_float else np.int64, sep=",")
    if isinstance(element, IntegerType):
        lowest, highest = element.bounds[0], 2**element.width - 1 if element.is_signless else element.bounds[1]
        if not lowest <= int(numbers.min()) <= int(numbers.max()) <= highest:
            return None
    elif element.name not in ("f16", "f32", "f64"):  # numpy lacks it, but a narrow type has few different values
        values, which = np.unique(numbers.view(np.int64), return_inverse=True)  # as bits, so that -0.0 stays apart
        if len(values) > limits.LIST_ITEMS:
            return None
        return np.array([*map(element.encode, values.view(np.float64).tolist())], f"<u{element.width // 8}")[
            which
        ].tobytes()
    with np.errstate(over="ignore"):  # too large a float becomes infinite, as in MLIR
        return numbers.astype(f"<{'f' if is_float else 'i'}{element.width // 8}").tobytes()
