"""MLIR's tokens, for colouring a code box. Pygments has no lexer of its own for MLIR."""

from typing import ClassVar

from pygments.lexer import RegexLexer
from pygments.token import Comment, Keyword, Name, Number, String, Text

LONGEST_COLOURED_LINE = 1000

# The class of each kind of token in widgets/code.css.
CSS_CLASSES = {
    Comment: "comment",
    String: "string",
    Name.Variable: "value",
    Name.Label: "symbol",
    Keyword: "op",
    Keyword.Type: "type",
    Number: "number",
}


class MlirLexer(RegexLexer):
    """No token of MLIR spans two lines, so each line can be coloured by itself."""

    tokens: ClassVar = {
        "root": [
            (r"//.*", Comment),
            (r'"\w+\.[\w.]+"(?=\()', Keyword),
            (r'"(\\.|[^"\\])*"?', String),
            (r"%[\w$.-]+", Name.Variable),
            (r"[@^#!][\w$.]+", Name.Label),
            (r"([a-z_]\w*\.[\w.]+|return|module)\b", Keyword),
            (r"(tensor|memref|vector|complex|index|[su]?i\d+|[bt]?f\d\w*)\b", Keyword.Type),
            (r"0x[0-9A-F]+\b|\d+(\.\d*)?([eE][-+]?\d+)?|\?", Number),
            (r"(?<=[\d?*\]])x", Text),  # between the sizes of a shape
            (r"\w+|\s+|.", Text),
        ]
    }


def tokens_of(line: str) -> list[tuple[str, str]]:
    """A line of MLIR in pieces, each with its CSS class."""
    if len(line) > LONGEST_COLOURED_LINE:
        return [("", line)]
    tokens = MlirLexer().get_tokens_unprocessed(line)
    return [(CSS_CLASSES.get(kind, ""), text) for _, kind, text in tokens]
