"""A diagnostic, as an explorer shows it."""

from typing import TypedDict

from irlab.ir import Diagnostic
from irlab.ir.source import MESSAGE_WIDTH, shorten


class Message(TypedDict):
    severity: str
    text: str
    excerpt: str  # an error's source line, with a caret underneath


def message_of(diagnostic: Diagnostic) -> Message:
    location = diagnostic.location
    has_excerpt = diagnostic.severity == "error" and bool(location.source.text)
    return Message(
        severity=diagnostic.severity,
        text=f"line {location.line}: {shorten(diagnostic.message, MESSAGE_WIDTH)}",
        excerpt=location.excerpt() if has_excerpt else "",
    )
