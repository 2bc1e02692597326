"""Store what a release gave its users, for tests/released/ to hold later versions against.

    mkdir /tmp/tree && git archive COMMIT | tar -x -C /tmp/tree
    uv run python tools/pin_release.py /tmp/tree tests/released/COMMIT

All that is stored comes from the tree's own irlab, which is run in other processes.
"""

import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat

from irlab.files import write_whole

SURFACE = Path(__file__).parents[1] / "tests/released/surface.py"

# The score of this exercise gives the secret seed away, so a test can tell which seed was used.
SEED_EXERCISE = """from random import Random

from irlab.course import Mistake, define


def judge(answer, random):
    share = random.random()
    if share == Random("lucky 0").random():
        return None
    return Mistake("", "luck", "none", credit=share)


define("lucky", "luck", "guess", judge, hints=["Guess."], explanation="It is chance.", points=100)
"""
SEED_LESSON = [
    "import lucky\nfrom irlab.course import check",
    "# BEGIN SOLUTION\nguess = 1\n# END SOLUTION",
    'check("lucky")',
]


def run_python(tree: Path, *arguments: object, cwd: Path | None = None) -> str:
    environment = os.environ | {"PYTHONPATH": str(tree / "src"), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, env=environment, cwd=cwd, text=True)


def write_rows(path: Path, document: dict | list) -> None:
    """JSON with one entry on each line."""
    if isinstance(document, dict):
        opening, closing = "{}"
        rows = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in document.items()]
    else:
        opening, closing = "[]"
        rows = [json.dumps(item) for item in document]
    body = ",\n".join(rows)
    write_whole(path, f"{opening}\n{body}\n{closing}\n".encode())


def code_cells(solved: Path, blank: Path) -> list[dict[str, str]]:
    cells = []
    solved_cells = nbformat.read(solved, 4).cells
    blank_cells = nbformat.read(blank, 4).cells
    for cell, blank_cell in zip(solved_cells, blank_cells, strict=True):
        if cell.cell_type != "code":
            continue
        stored = {"id": cell.id, "source": cell.source}
        if blank_cell.source != cell.source:
            stored["blank"] = blank_cell.source
        if checked := re.match(r'check\("([\w-]+)"', cell.source):
            stored["checks"] = checked[1]
        cells.append(stored)
    return cells


def pin_lessons(tree: Path, out: Path) -> list[str]:
    """Stores the lessons' code, and returns the text of every cell."""
    texts = []
    with tempfile.TemporaryDirectory() as blanks:
        run_python(tree, "-m", "irlab", "release", blanks)
        for path in sorted(tree.glob("notebooks/*.ipynb")):
            write_rows(out / f"lessons/{path.stem}.json", code_cells(path, Path(blanks, path.name)))
            texts += [cell.source for cell in nbformat.read(path, 4).cells]
    return texts


def pin_docs(tree: Path, out: Path) -> list[str]:
    """Stores the manual's examples, and returns the text of every page."""
    pages = [tree / "README.md", *sorted(tree.glob("docs/*.md"))]
    texts = {page.name: page.read_text(encoding="utf-8") for page in pages}
    examples = {}
    for name, text in texts.items():
        blocks = re.findall(r"(?s)```python\n(.*?)```", text)
        if blocks:
            examples[name] = "\n".join(blocks)
    write_rows(out / "examples.json", examples)
    return list(texts.values())


def paths_in(text: str) -> set[str]:
    """What the text imports from irlab, or names in full."""
    paths = set(re.findall(r"\birlab(?:\.\w+)+", text))
    for module, names in re.findall(r"from (irlab[\w.]*) import (\([^)]*\)|[\w, ]+)", text):
        for clause in re.findall(r"\w[\w ]*", names):
            name = clause.split()[0]  # without its "as"
            paths.add(f"{module}.{name}")
    return paths


def pin_marks(tree: Path, out: Path) -> None:
    """Has the release grade a class of one, and stores the files as one, out of ruff's reach."""
    cells = [nbformat.v4.new_code_cell(source) for source in SEED_LESSON]
    lesson = nbformat.v4.new_notebook(cells=cells)
    files = {"source/lucky.py": SEED_EXERCISE, "source/luck.ipynb": nbformat.writes(lesson)}
    lesson.cells[1].source = "guess = 7"
    files["submissions/ada/luck.ipynb"] = nbformat.writes(lesson)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path, text in files.items():
            write_whole(folder / path, text.encode())
        arguments = "grade", "submissions", "--source=source", "--out=results"
        run_python(tree, "-m", "irlab", *arguments, cwd=folder)
        for result in [folder / "results/grades.csv", *sorted(folder.glob("results/marks/*"))]:
            files[result.relative_to(folder).as_posix()] = result.read_bytes().decode()
    write_rows(out / "graded.json", files)


def pin(tree: Path, out: Path) -> None:
    out.mkdir()  # a release is pinned once, and never again
    paths = paths_in("\n".join(pin_lessons(tree, out) + pin_docs(tree, out)))
    surface = json.loads(run_python(tree, SURFACE, *sorted(paths)))
    write_rows(out / "surface.json", surface)
    write_rows(out / "paths.json", sorted(paths & surface.keys()))
    for recording in tree.glob("src/irlab/gpu/recordings/*.json"):
        packed = gzip.compress(recording.read_bytes(), mtime=0)
        write_whole(out / f"recordings/{recording.name}.gz", packed)
    pin_marks(tree, out)


if __name__ == "__main__":
    pin(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
