"""Writing the small TOSA programs that the exercises try rules on."""


def constant(name: str, value: object, type: str) -> str:
    """A `tosa.const`. A value that is text is the whole attribute, such as `dense_resource<w>`."""
    attribute = value if isinstance(value, str) else f"dense<{value}>"
    return f'%{name} = "tosa.const"() <{{values = {attribute} : {type}}}> : () -> {type}'


def function(parameters: str, result: str, *lines: str) -> str:
    """A `func.func` that has these lines, and then returns %y."""
    header = f"func.func @f({parameters}) -> {result} {{"
    body = [f"  {line}" for line in lines]
    return "\n".join([header, *body, f"  return %y : {result}", "}"])


def on_splats(op: str, a: object, b: object, type: str, result: str, type_of_b: str = "") -> str:
    """A function with one op on two constants. An operand that is None is an argument instead."""
    if not type_of_b:
        type_of_b = type
    parameters = []
    lines = []
    for name, value, its_type in [("a", a, type), ("b", b, type_of_b)]:
        if value is None:
            parameters.append(f"%{name}: {its_type}")
        else:
            lines.append(constant(name, value, its_type))
    lines.append(f"%y = {op} %a, %b : ({type}, {type_of_b}) -> {result}")
    return function(", ".join(parameters), result, *lines)
