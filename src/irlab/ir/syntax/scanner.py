"""Reading MLIR text piece by piece. The parser asks for what it expects, so `0x4xf32` can be a shape."""

import re
from collections.abc import Callable, Sequence
from typing import NoReturn, TypeVar

from irlab.ir import limits
from irlab.ir.attributes import BARE_NAME
from irlab.ir.source import IRError, Location, Source

T = TypeVar("T")

# \s covers the non-breaking spaces of a web page; the others are its invisible ones.
_GAP = re.compile(r"(?:[\s\ufeff\u200b]+|//[^\n]*)*+")
_STRING = re.compile(r'"((?:[^"\\\n]++|\\.)*+)"')
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|.)")
_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_HEX = re.compile("0x[0-9a-fA-F]*+")
_INTEGER = re.compile(r"-?(?:0x[0-9a-fA-F]+|[0-9]+)")
_BRACKET = re.compile(rf"{_STRING.pattern}|->|>=|[<>()\[\]{{}}]")
_CLOSER = {"<": ">", "(": ")", "[": "]", "{": "}"}


class Scanner:
    def __init__(self, source: Source, start: int = 0, end: int | None = None) -> None:
        self.source = source
        self.text = source.text
        self.end = len(self.text) if end is None else end
        self.depth = 0
        self.move_to(start)

    def move_to(self, position: int) -> None:
        """Go there, and on past spaces and comments."""
        self.last_end = position
        self.position = _GAP.match(self.text, position, self.end).end()  # type: ignore[union-attr]

    @property
    def at_end(self) -> bool:
        return self.position >= self.end

    def location(self, position: int) -> Location:
        return Location(self.source, position)

    def fail(self, message: str, position: int | None = None) -> NoReturn:
        if position is None and self.at_end:
            position, message = self.last_end, f"{message}, but the text ends here: was it cut off?"
        position = self.position if position is None else position
        raise IRError(self.location(position), message + self._likely_cause(position))

    def _likely_cause(self, position: int) -> str:
        """What else came along when the text was copied."""
        line_start = self.text.rfind("\n", 0, position) + 1
        starts_line = not self.text[line_start:position].strip()
        if starts_line and self.text.startswith(("```", "~~~"), position):
            return "; this is a Markdown fence, which is not part of the IR: delete the line"
        if starts_line and self.text.startswith(("+", "-", "@@", "diff --git"), position):
            return "; this looks like a line of a diff: keep one side, without its + and - marks"
        if self.text.startswith(("“", "”"), position):
            return '; this is a curly quote: MLIR needs a straight one (")'
        if self.text.startswith(("...", "…"), position):
            return "; the dots stand for text that was left out"
        if "\x1b[" in self.text[line_start : position + 80]:
            return "; the line has a terminal's colour codes: write the file again without colour"
        if "\0" in self.text[position : position + 8]:
            return "; the text has NUL characters, as UTF-16 does: save it as UTF-8"
        return ""

    def at(self, prefix: str | tuple[str, ...]) -> bool:
        return self.text.startswith(prefix, self.position, self.end)

    def peek_word(self) -> str:
        word = BARE_NAME.match(self.text, self.position, self.end)
        return word[0] if word else ""

    def accept(self, token: str) -> bool:
        """Pass over this keyword or punctuation, if it comes next."""
        found = self.text.startswith(token, self.position, self.end)
        if found and token[0].isalpha():
            found = self.peek_word() == token
        if found:
            self.move_to(self.position + len(token))
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            self.fail(f"expected '{token}'")

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.position, self.end)
        if found:
            self.move_to(found.end())
        return found

    def require(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        return self.match(pattern) or self.fail(f"expected {what}")

    def word(self, what: str = "a keyword") -> str:
        return self.require(BARE_NAME, what)[0]

    def one_of(self, words: Sequence[str]) -> str:
        start, word = self.position, self.name()
        return word if word in words else self.fail(f"expected one of {', '.join(words)}", start)

    def integer(self) -> int:
        found = self.require(_INTEGER, "integer value")
        return self.to_integer(found[0], found.start())

    def int64(self) -> int:
        start, value = self.position, self.integer()
        return value if abs(value) < 2**63 else self.fail("integer value too large", start)

    def to_integer(self, literal: str, position: int) -> int:
        if len(literal) > limits.NUMBER_DIGITS:
            self.fail(f"this number is over irlab's limit of {limits.NUMBER_DIGITS} digits", position)
        return int(literal, 16 if "x" in literal else 10)

    def string(self) -> str:
        found = self.match(_STRING) or self.fail(
            "expected '\"' in string literal: it does not end on this line" if self.at('"') else "expected a string"
        )
        if found.end() - found.start() > limits.STRING_CHARACTERS and not _HEX.fullmatch(self.text, *found.span(1)):
            self.fail(f"this string is over irlab's limit of {limits.STRING_CHARACTERS:,} characters", found.start())
        if "\\" not in found[1]:
            return found[1]

        def unescape(escape: re.Match[bytes]) -> bytes:
            if len(escape[1]) == 2:
                return bytes([int(escape[1], 16)])
            return _ESCAPES.get(escape[1]) or self.fail("unknown escape in string literal", found.start())

        return _ESCAPE.sub(unescape, found[1].encode("utf-8", "surrogateescape")).decode("utf-8", "surrogateescape")

    def name(self, what: str = "a name") -> str:
        return self.string() if self.at('"') else self.word(what)

    def symbol(self) -> str:
        self.expect("@")
        return self.name("a symbol name")

    def separated(self, item: Callable[[], T]) -> list[T]:
        """One or more items with commas between."""
        items = [item()]
        while self.accept(","):
            items.append(item())
            if len(items) > limits.LIST_ITEMS:
                self.fail(f"this list is over irlab's limit of {limits.LIST_ITEMS:,} items")
        return items

    def listed(self, opener: str, item: Callable[[], T], closer: str) -> list[T]:
        self.expect(opener)
        items = [] if self.at(closer) else self.separated(item)
        if not self.accept(closer):
            self.fail(f"expected ',' or '{closer}'")
        return items

    def balanced(self, opener: str) -> str:
        """The text up to the matching bracket, unread."""
        start = self.position
        if not self.at(opener):
            self.fail(f"expected '{opener}'")
        waiting: list[str] = []
        for token in _BRACKET.finditer(self.text, start, self.end):
            if token[0] in _CLOSER:
                if not (token[0] == "<" and len(waiting) > 1 and self.text.startswith("<=", token.start())):
                    waiting.append(_CLOSER[token[0]])
                if len(waiting) > limits.BRACKETS:
                    self.fail(
                        f"this is nested deeper than irlab's limit of {limits.BRACKETS:,} brackets", token.start()
                    )
            elif token[0] == waiting[-1] or (token[0] == ">=" and waiting[-1] == ">"):
                waiting.pop()
                if not waiting:
                    self.move_to(token.start() + 1)
                    return self.text[start + 1 : token.start()]
            elif len(token[0]) == 1:
                self.fail(f"unbalanced '{token[0]}': expected '{waiting[-1]}'", token.start())
        self.fail(f"this '{opener}' is never closed: was the text cut off?", start)

    def nested(self, parse: Callable[[], T]) -> T:
        self.depth += 1
        if self.depth > limits.NESTING:
            self.fail(f"this is nested deeper than irlab's limit of {limits.NESTING} levels")
        parsed = parse()
        self.depth -= 1
        return parsed
