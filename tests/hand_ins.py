"""Notebooks as students hand them in, and the folders and zips that they arrive in."""

import csv
import io
import json
import zipfile

from irlab.course.lessons import SOLUTION, find_lessons, notebook_bytes

(BANKS,) = find_lessons(chosen=["07"])
(SHAPES,) = find_lessons(chosen=["01"])
IDS = [task.exercise.id for task in BANKS.tasks]


def solved(change=lambda notebook, at: None, lesson=BANKS):
    """A student's own copy, with every answer right. `change` may spoil it."""
    copy = lesson.solved_copy()
    for cell in copy.cells:
        cell.source = SOLUTION.sub(lambda found: found[2].rstrip("\n"), cell.source)
    notebook = json.loads(notebook_bytes(copy))
    positions = {cell["id"]: position for position, cell in enumerate(notebook["cells"])}
    change(notebook, positions)
    return json.dumps(notebook, indent=1).encode()


def with_cells(then=lambda notebook, at: None, **sources):
    def change(notebook, at):
        for id, source in sources.items():
            position = at[id.replace("_", "-")]
            notebook["cells"][position]["source"] = source
        then(notebook, at)

    return solved(change)


def code(source, count=None):
    return {"cell_type": "code", "source": source, "execution_count": count}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return data.getvalue()


def write_tree(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)
    return folder


def under(folder, files):
    return {f"{folder}/{name}": contents for name, contents in files.items()}


def contents(folder):
    """The bytes of each file under a folder, and False for each folder."""
    return {path: path.read_bytes() if path.is_file() else False for path in folder.rglob("*")}


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def rows_of(out):
    names, *rows = table(out / "grades.csv")
    return {row[0]: dict(zip(names, row, strict=True)) for row in rows}
