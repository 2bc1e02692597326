"""What a class hands in, as each system delivers it and as each release handed it out."""

import io
import json
import re
from pathlib import Path

from hand_ins import (
    BANKS,
    solved,
    under,
    with_cells,
    zipped,
)

from irlab.course.grading import folders
from irlab.course.grading.classroom import read_student
from irlab.course.grading.inbox import Submission
from irlab.course.lessons import find_lessons, notebook_bytes

LESSONS = find_lessons()
NAME = BANKS.path.name
RELEASED = sorted(Path(__file__).parents[1].glob("released/*/lessons/*.json"))
RELEASED_BANKS = Path(__file__).parents[1] / "released/42ab818/lessons/07_banks.json"

FIVE = solved()
FOUR = with_cells(answer_bank_of="def bank(address):\n    return 0")
BLANK = notebook_bytes(BANKS.blank)
NEEDS_HELPER = with_cells(answer_bank_of="from helpers import bank")
HELPER = b"def bank(address):\n    return address // 4 % 32\n"

IRLABS = {lesson.path.name: lesson.path.read_bytes() for lesson in LESSONS}
CLONE = under("notebooks", IRLABS) | {"src/irlab/__init__.py": b"", "tests/data/a.ipynb": FIVE}
VENV = under(
    "lib/python3.11/site-packages", {"six.py": b"", **under("irlab/bundled/notebooks", IRLABS)}
)
VENV |= {"pyvenv.cfg": b"", "bin/activate_this.py": b""}
FROM_A_MAC = {".DS_Store": b"\0", f"__MACOSX/a_1_2_x/._{NAME}": b"\0"}

# Each layout's files, and the scores that were earned.
CLASSES = {
    "folders": (
        {f"Zoë 李/week 7/{NAME}": FIVE, "bo/work.zip": zipped({NAME: FOUR}), f"=cy/{NAME}": BLANK},
        {"Zoë 李": 5, "bo": 4, "'=cy": 0},
    ),
    "canvas": (
        {
            "doejane_101_9001_07_banks-1.ipynb": FIVE,
            "doejane_LATE_102_9002_07_banks.ipynb": FOUR,
            "müllerzoë_103_9003_07_banks-2.ipynb": NEEDS_HELPER,
            "müllerzoë_103_9004_helpers-2.py": HELPER,
            "van_dykbo_LATE_104_9005_hw_1_2_final.zip": zipped({f"hw/{NAME}": FOUR}),
            "roecy_105_text.html": b"<p>Sorry</p>",
            "anon_Ab3xZ_9006_07_banks.ipynb.json": FIVE,
        },
        {
            "doejane (101)": 5,
            "doejane (102)": 4,
            "müllerzoë": 5,
            "van_dykbo": 4,
            "roecy": 0,
            "anon_Ab3xZ": 5,
        },
    ),
    "moodle": (
        {
            f"Jane Doe_11_assignsubmission_file/{NAME}": FIVE,
            "Jane Doe_11_assignsubmission_onlinetext/onlinetext.html": b"<p>Here it is</p>",
            f"Jane Doe_12_assignsubmission_file_/{NAME}": FOUR,
            "Zoë O'Brien, Jr._13_assignsubmission_file/work.zip": zipped(
                {NAME: NEEDS_HELPER, "helpers.py": HELPER}
            ),
            "=Cy Roe_14_assignsubmission_onlinetext_/onlinetext.html": b"<p>Sorry</p>",
        },
        {"Jane Doe (11)": 5, "Jane Doe (12)": 4, "Zoë O'Brien, Jr.": 5, "'=Cy Roe": 0},
    ),
    "flat moodle": (
        {
            f"Jane Doe_11_assignsubmission_file_{NAME}": NEEDS_HELPER,
            "Jane Doe_11_assignsubmission_file_helpers.py": HELPER,
            "Participant_12_assignsubmission_file_banks.txt": FOUR,
        },
        {"Jane Doe": 5, "Participant": 4},
    ),
    "classroom": (
        {
            **under(
                "hw-7-octo-cat",
                {NAME: FOUR, f"template/{NAME}": BLANK, ".git/HEAD": b"", "README.md": b""},
            ),
            **under("hw-7-bo", CLONE | {f"irlab-lessons/{NAME}": FIVE}),
            **under("hw-7-cy", CLONE | {f"irlab-lessons/{NAME}": BLANK}),
        },
        {"hw-7-octo-cat": 4, "hw-7-bo": 5, "hw-7-cy": 0},
    ),
}


def student_with(files):
    """As read from a zip, without running anything."""
    data = zipped(files) if isinstance(files, dict) else files
    file = folders.File("work.zip", len(data), lambda: io.BytesIO(data))
    return read_student(Submission("a", entries=[file], label="a"), LESSONS)


def as_released(path, side, cells_added=0):
    """With other ids where a later release would have added cells."""
    cells = json.loads(path.read_bytes())
    for cell in cells:
        cell["id"] = re.sub(r"\d+$", lambda found: f"{int(found[0]) + cells_added:02}", cell["id"])
        cell.update(cell_type="code", source=cell.get(side, cell["source"]))
    return json.dumps({"cells": cells}).encode()
