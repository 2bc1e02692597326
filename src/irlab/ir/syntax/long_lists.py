"""Reading a list of thousands of numbers in one go, with numpy.

Element by element, a large constant takes minutes. numpy is imported only when such a list comes.
"""

import re

import irlab.ir.limits as limits
from irlab.ir.shaped import ShapedType
from irlab.ir.types import FloatType, IntegerType

SHORTEST = 20_000  # characters; below that, importing numpy would take longer than the reading

_INTEGER = r"(?:-[1-9]|[0-9])[0-9]{0,17}"
_FLOAT = r"-?[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?"
_DROP_NUMBERS_AND_SPACES = str.maketrans("", "", "0123456789.eE+- \t\n")
_DROP_BRACKETS = str.maketrans("", "", "[]")


def read_long_list(text: str, type: ShapedType) -> bytes | None:
    """The bytes of the elements in `text`.

    The result is None for anything short, unusual or wrong. The ordinary reader then takes the
    list, or explains its fault.
    """
    if len(text) < SHORTEST or not 0 < type.num_elements <= len(text):
        return None
    element = type.element_type
    if not isinstance(element, FloatType | IntegerType) or element.width not in (8, 16, 32, 64):
        return None
    number = _FLOAT if isinstance(element, FloatType) else _INTEGER
    if not _has_shape(text, type.shape) or not _has_only(number, text):
        return None
    flat_list = text.translate(_DROP_BRACKETS)
    if isinstance(element, FloatType):
        return _read_floats(flat_list, element)
    return _read_integers(flat_list, element)


def _has_shape(text: str, shape: list[int]) -> bool:
    """Are the brackets and commas those of this shape? For 2x3 they are `[[,,],[,,]]`."""
    skeleton = ""
    for size in reversed(shape):
        skeleton = "[" + ",".join([skeleton] * size) + "]"
    return text.translate(_DROP_NUMBERS_AND_SPACES) == skeleton


def _has_only(number_pattern: str, text: str) -> bool:
    """Is there exactly one such number between each comma and the next?"""
    item = rf"[\[ \t\n]*+{number_pattern}[\] \t\n]*+"
    return re.fullmatch(f"{item}(?:,{item})*+", text) is not None


def _read_integers(flat_list: str, element: IntegerType) -> bytes | None:
    import numpy as np

    numbers = np.fromstring(flat_list, np.int64, sep=",")
    lowest, highest = element.bounds
    if element.is_signless:  # it takes the unsigned reading of its bits too
        highest = 2**element.width - 1
    if int(numbers.min()) < lowest or int(numbers.max()) > highest:
        return None
    return numbers.astype(f"<i{element.width // 8}").tobytes()


def _read_floats(flat_list: str, element: FloatType) -> bytes | None:
    import numpy as np

    numbers = np.fromstring(flat_list, np.float64, sep=",")
    size = element.width // 8
    if element.name in ("f16", "f32", "f64"):
        with np.errstate(over="ignore"):  # too large a float becomes infinite, as in MLIR
            return numbers.astype(f"<f{size}").tobytes()

    # numpy lacks the other types, but they are narrow and have few values: encode each one once.
    # They are compared as bits, so that -0.0 stays apart from 0.0.
    distinct, positions = np.unique(numbers.view(np.int64), return_inverse=True)
    if len(distinct) > limits.LIST_ITEMS:
        return None
    encoded = [element.encode(value) for value in distinct.view(np.float64).tolist()]
    return np.array(encoded, f"<u{size}")[positions].tobytes()
