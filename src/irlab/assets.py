"""Where the lessons and the widgets' JavaScript are: inside an installed wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]

LESSONS = _ROOT / "notebooks"
WIDGETS = _ROOT / "widgets"
