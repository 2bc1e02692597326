"""A rule that is written wrongly is reported by its name and its author's own line."""

import json

import pytest

import irlab
from irlab.rules import Guard, fold, splat, verifier

PROGRAM = """
func.func @f(%x: tensor<2xi8>) -> tensor<2xi8> {
  %y = tosa.sub %x, %x : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return %y : tensor<2xi8>
}"""


def plain_number(op):
    yield Guard("same-operands", op.operands[0] is op.operands[1])
    if op.type.has_static_shape:
        return 0
    return None


def without_guards(op):
    if op.type.has_static_shape:
        return op.operands
    return None


def bare_condition(op):
    yield Guard("ranked", op.type.has_rank)
    yield op.type.has_static_shape


def swapped(op):
    yield Guard(op.type.has_rank, "ranked")


def fraction(op):
    return splat(op.type, 0.5)


def itself(op):
    return op.result


@pytest.mark.parametrize(
    ("kind", "function", "cause", "line"),
    [
        (fold, plain_number, "must return a constant", "return 0"),
        (fold, without_guards, "must return a constant", "return op.operands"),
        (
            fold,
            bare_condition,
            "must yield Guard(name, condition), not True",
            "yield op.type.has_static_shape",
        ),
        (verifier, bare_condition, "must yield Guard", "yield op.type.has_static_shape"),
        (fold, swapped, "whose name is True", 'yield Guard(op.type.has_rank, "ranked")'),
        (fold, fraction, "round it first", "return splat(op.type, 0.5)"),
        (fold, itself, "with itself", "return op.result"),
    ],
)
def test_the_wrong_kind_of_thing_raises_and_names_the_line(kind, function, cause, line):
    with pytest.raises(TypeError) as mistake:
        irlab.canonicalize(PROGRAM, rules=[kind("tosa.sub")(function)])
    message = str(mistake.value)
    assert message.startswith(f"the rule {function.__name__} is miswritten") and cause in message
    assert message.endswith(f"of test_mistakes.py, `{line}`)")


def test_an_exception_inside_a_library_is_blamed_on_the_line_that_called_it():
    @fold("tosa.sub")
    def careless(op):
        return json.loads("{")

    crash = irlab.canonicalize(PROGRAM, rules=[careless]).crash
    assert crash.rule == "careless" and "JSONDecodeError" in crash.effect
    assert "in careless on line" in crash.effect and '`return json.loads("{")`' in crash.effect
