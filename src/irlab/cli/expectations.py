"""--verify-diagnostics: holding the errors against a file's `// expected-error @+1 {{text}}` comments."""

import re
from dataclasses import dataclass

from irlab.ir import Diagnostic
from irlab.ir.source import Location, Source

_EXPECTATION = re.compile(r"expected-(\w+)(-re)? *(?:@([+-][0-9]{1,9}|above|below|unknown))? *\{\{(.*)\}\}")


@dataclass(frozen=True)
class _Expectation:
    location: Location
    line: int | None  # None: any
    text: str
    is_regex: bool

    def is_met_by(self, error: Diagnostic) -> bool:
        if self.line not in (None, error.location.line):
            return False
        if not self.is_regex:
            return self.text in error.message
        # Only what stands in inner {{ }} is a pattern.
        pieces = re.split(r"\{\{(.*?)\}\}", self.text)
        try:
            return bool(
                re.search("".join(f"(?:{p})" if i % 2 else re.escape(p) for i, p in enumerate(pieces)), error.message)
            )
        except re.error:
            return False


def unmet_expectations(source: Source, start: int, end: int, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """An error for each one that came unannounced, and each that did not come. Remarks and notes are ignored."""
    comments = [(Location(source, found.start()), found) for found in _EXPECTATION.finditer(source.text, start, end)]
    comment_lines = {location.line for location, _ in comments}

    def line_meant(line: int, where: str | None) -> int | None:
        if where not in ("above", "below"):
            return None if where == "unknown" else line + int(where or 0)
        while line in comment_lines:
            line += 1 if where == "below" else -1
        return line

    expected = [
        _Expectation(location, line_meant(location.line, found[3]), found[4], bool(found[2]))
        for location, found in comments
        if found[1] == "error"
    ]
    errors = [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]
    return [
        *(
            Diagnostic("error", e.location, f"unexpected error: {e.message}")
            for e in errors
            if not any(x.is_met_by(e) for x in expected)
        ),
        *(
            Diagnostic("error", x.location, f'expected error "{x.text}" was not produced')
            for x in expected
            if not any(map(x.is_met_by, errors))
        ),
    ]
