"""Where the lessons and the widgets' JavaScript are: in a wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_BUNDLED = _PACKAGE / "bundled"
_CHECKOUT = _PACKAGE.parent.parent
_ROOT = _BUNDLED if _BUNDLED.is_dir() else _CHECKOUT

LESSONS = _ROOT / "notebooks"
WIDGETS = _ROOT / "widgets"
