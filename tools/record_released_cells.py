"""Record the cells that each release handed out, so that grading can tell them from a student's.

Run it after tools/pin_release.py:

    uv run python tools/record_released_cells.py
"""

import json
from pathlib import Path

from irlab.course.grading.origins import RELEASED_CELLS, fingerprint
from irlab.files import write_whole

RELEASES = Path(__file__).parents[1] / "tests/released"

lines = set()
for lesson in RELEASES.glob("*/lessons/*.json"):
    for cell in json.loads(lesson.read_bytes()):
        lines.add(fingerprint(lesson.stem, cell.get("blank", cell["source"])))
write_whole(RELEASED_CELLS, "".join(f"{line}\n" for line in sorted(lines)).encode())
