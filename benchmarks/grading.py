"""Seconds for each hand-in of one lesson, in a class of 20 and of 200."""

import os
import sys
import tempfile
from pathlib import Path

from timing import process

from irlab.course.lessons import SOLUTION, find_lessons, notebook_bytes
from irlab.files import write_new

(lesson,) = find_lessons(chosen=["07"])


def hand_in(student):
    """A solved notebook. No two are alike, so each is really run."""
    notebook = lesson.solved_copy()
    for cell in notebook.cells:
        cell.source = SOLUTION.sub(r"\2", cell.source)  # a student's copy has no marks around it
    notebook.cells[lesson.tasks[0].answer_at].source += f"\n# by student {student}"
    return notebook_bytes(notebook)


costs = []
for students in 20, 200:
    with tempfile.TemporaryDirectory() as folder:
        for student in range(students):
            write_new(Path(folder, "in", str(student), lesson.path.name), hand_in(student))
        command = [sys.executable, "-m", "irlab", "grade", f"{folder}/in", f"--out={folder}/out"]
        time, _ = process(*command)
        assert Path(folder, "out/grades.csv").read_text().count(",5,5,") == students
    costs.append(time / students)
    print(f"{students} hand-ins on {os.cpu_count()} cores: {time:.0f} s, {costs[-1]:.2f} s each")
print(f"In the larger class a hand-in costs {costs[1] / costs[0]:.2f}x as much.")
