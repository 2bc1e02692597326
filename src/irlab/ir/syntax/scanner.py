"""Reading MLIR text piece by piece.

There is no list of tokens. The parser asks for what it expects, so `0x4xf32` can be a shape.
"""

import re
from collections.abc import Callable, Sequence
from typing import NoReturn, TypeVar

import irlab.ir.limits as limits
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
    """A position in a text. It always stands at the start of a token, or at the end."""

    def __init__(self, source: Source, start: int = 0, end: int | None = None) -> None:
        self.source = source
        self.text = source.text
        self.end = len(self.text) if end is None else end
        self.depth = 0
        self.move_to(start)

    def move_to(self, position: int) -> None:
        """Go to `position`, and on past spaces and comments."""
        self.last_end = position  # where the last token ended
        gap = _GAP.match(self.text, position, self.end)
        self.position = gap.end() if gap else position

    @property
    def at_end(self) -> bool:
        return self.position >= self.end

    def location(self, position: int) -> Location:
        return Location(self.source, position)

    def fail(self, message: str, position: int | None = None) -> NoReturn:
        """Raise an IRError at `position`, which by default is the next token's."""
        if position is None:
            position = self.position
            if self.at_end:
                position = self.last_end
                message += ", but the text ends here: was it cut off?"
        raise IRError(self.location(position), message + self._likely_cause(position))

    def _likely_cause(self, position: int) -> str:
        """A hint at what may have come along when the text was copied; or nothing."""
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
        """Does this text come next? The position stays."""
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

    def accept_any(self, tokens: Sequence[str]) -> str | None:
        """Pass over the first of these tokens that comes next, and return it."""
        for token in tokens:
            if self.accept(token):
                return token
        return None

    def expect(self, token: str) -> None:
        if not self.accept(token):
            self.fail(f"expected '{token}'")

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Pass over the text that matches `pattern`, if it comes next."""
        found = pattern.match(self.text, self.position, self.end)
        if found:
            self.move_to(found.end())
        return found

    def require(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        found = self.match(pattern)
        if not found:
            self.fail(f"expected {what}")
        return found

    def word(self, what: str = "a keyword") -> str:
        return self.require(BARE_NAME, what)[0]

    def one_of(self, words: Sequence[str]) -> str:
        start = self.position
        word = self.name()
        if word not in words:
            self.fail(f"expected one of {', '.join(words)}", start)
        return word

    def integer(self) -> int:
        found = self.require(_INTEGER, "integer value")
        return self.to_integer(found[0], found.start())

    def int64(self) -> int:
        start = self.position
        value = self.integer()
        if abs(value) >= 2**63:
            self.fail("integer value too large", start)
        return value

    def to_integer(self, literal: str, position: int) -> int:
        if len(literal) > limits.NUMBER_DIGITS:
            limit = f"{limits.NUMBER_DIGITS} digits"
            self.fail(f"this number is over irlab's limit of {limit}", position)
        return int(literal, 16 if "x" in literal else 10)

    def string(self) -> str:
        """A string literal's value."""
        start = self.position
        found = self.match(_STRING)
        if not found:
            if self.at('"'):
                self.fail("expected '\"' in string literal: it does not end on this line")
            self.fail("expected a string")
        is_too_long = found.end() - start > limits.STRING_CHARACTERS
        if is_too_long and not _HEX.fullmatch(self.text, *found.span(1)):
            limit = f"{limits.STRING_CHARACTERS:,} characters"
            self.fail(f"this string is over irlab's limit of {limit}", start)
        written = found[1]
        return self._unescaped(written, start) if "\\" in written else written

    def _unescaped(self, written: str, start: int) -> str:
        def unescape(escape: re.Match[bytes]) -> bytes:
            code = escape[1]
            if len(code) == 2:
                return bytes([int(code, 16)])
            if code not in _ESCAPES:
                self.fail("unknown escape in string literal", start)
            return _ESCAPES[code]

        # An escape stands for a byte, and several of those may make one character.
        encoded = written.encode("utf-8", "surrogateescape")
        return _ESCAPE.sub(unescape, encoded).decode("utf-8", "surrogateescape")

    def name(self, what: str = "a name") -> str:
        """A word, or any text in quotes."""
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
        """Any number of items in brackets, with commas between."""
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
        closers: list[str] = []  # of the brackets that are open, the innermost last
        for found in _BRACKET.finditer(self.text, start, self.end):
            token = found[0]
            if token in _CLOSER:
                is_comparison = len(closers) > 1 and self.text.startswith("<=", found.start())
                if not is_comparison:
                    closers.append(_CLOSER[token])
                if len(closers) > limits.BRACKETS:
                    limit = f"{limits.BRACKETS:,} brackets"
                    self.fail(f"this is nested deeper than irlab's limit of {limit}", found.start())
            elif token[0] == closers[-1]:  # the `>` of a `>=` may close a bracket too
                closers.pop()
                if not closers:
                    self.move_to(found.start() + 1)
                    return self.text[start + 1 : found.start()]
            elif len(token) == 1:
                self.fail(f"unbalanced '{token}': expected '{closers[-1]}'", found.start())
        self.fail(f"this '{opener}' is never closed: was the text cut off?", start)

    def nested(self, parse: Callable[[], T]) -> T:
        """Call `parse` one level deeper, so that no input can overflow Python's stack."""
        self.depth += 1
        if self.depth > limits.NESTING:
            self.fail(f"this is nested deeper than irlab's limit of {limits.NESTING} levels")
        parsed = parse()
        self.depth -= 1
        return parsed
