"""--verify-diagnostics: comparing errors with a file's `// expected-error @+1 {{text}}` lines."""

import re
from dataclasses import dataclass

from irlab.ir import Diagnostic
from irlab.ir.source import Location, Source

_EXPECTATION = re.compile(
    r"expected-(?P<severity>\w+)(?P<regex>-re)? *"
    r"(?:@(?P<where>[+-][0-9]{1,9}|above|below|unknown))? *"
    r"\{\{(?P<text>.*)\}\}"
)


@dataclass(frozen=True)
class _Expectation:
    """An error that a comment announces."""

    location: Location  # of the comment
    line: int | None  # of the error, or None for any line
    text: str
    is_regex: bool

    def is_met_by(self, error: Diagnostic) -> bool:
        if self.line not in (None, error.location.line):
            return False
        if not self.is_regex:
            return self.text in error.message
        try:
            return bool(re.search(_as_regex(self.text), error.message))
        except re.error:
            return False


def _as_regex(text: str) -> str:
    """In the text of an `expected-error-re`, only what stands in inner {{ }} is a pattern."""
    regex = ""
    pieces = re.split(r"\{\{(.*?)\}\}", text)  # plain text and patterns alternate
    for number, piece in enumerate(pieces):
        is_pattern = number % 2 == 1
        regex += f"(?:{piece})" if is_pattern else re.escape(piece)
    return regex


def _line_meant(line: int, where: str | None, comment_lines: set[int]) -> int | None:
    """The line that a comment on `line` points to with `@where`, or None for any line."""
    if where is None:
        return line
    if where == "unknown":
        return None
    if where not in ("above", "below"):
        return line + int(where)
    direction = 1 if where == "below" else -1
    while line in comment_lines:
        line += direction
    return line


def _expected_errors(source: Source, start: int, end: int) -> list[_Expectation]:
    comments = list(_EXPECTATION.finditer(source.text, start, end))
    locations = [Location(source, comment.start()) for comment in comments]
    comment_lines = {location.line for location in locations}
    expected = []
    for comment, location in zip(comments, locations, strict=True):
        if comment["severity"] == "error":
            line = _line_meant(location.line, comment["where"], comment_lines)
            expected.append(_Expectation(location, line, comment["text"], bool(comment["regex"])))
    return expected


def unmet_expectations(
    source: Source, start: int, end: int, diagnostics: list[Diagnostic]
) -> list[Diagnostic]:
    """A complaint for each error that came unannounced, and each announced one that did not come.

    Remarks and notes are ignored.
    """
    expected = _expected_errors(source, start, end)
    errors = [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]
    complaints = []
    for error in errors:
        if not any(expectation.is_met_by(error) for expectation in expected):
            message = f"unexpected error: {error.message}"
            complaints.append(Diagnostic("error", error.location, message))
    for expectation in expected:
        if not any(expectation.is_met_by(error) for error in errors):
            message = f'expected error "{expectation.text}" was not produced'
            complaints.append(Diagnostic("error", expectation.location, message))
    return complaints
