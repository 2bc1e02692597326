"""What users of a release wrote or stored keeps working.

Each folder here is a release, as tools/pin_release.py stored it. When a test fails, mend irlab
and leave the folder as it is.
"""

import csv
import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from released.surface import keys_in, losses

from irlab.files import write_whole
from irlab.gpu import Recording

HERE = Path(__file__).parent
RELEASES = sorted(path.parent for path in HERE.glob("*/surface.json"))
DERIVED_FROM_THE_MODEL = {"predicted_wavefronts"}


def each(name, pattern):
    paths = sorted(HERE.glob(pattern))
    assert paths
    return pytest.mark.parametrize(name, paths, ids=lambda path: str(path.relative_to(HERE)))


def read(path):
    return json.loads(path.read_bytes())


def run_python(*arguments, cwd):
    environment = os.environ | {"IPYTHONDIR": str(cwd / "ipython")}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@each("surface", "*/surface.json")
def test_no_name_parameter_flag_key_guard_or_exercise_is_lost(surface, tmp_path):
    today = run_python(HERE / "surface.py", *read(surface.with_name("paths.json")), cwd=tmp_path)
    lost = losses(read(surface), json.loads(today))
    assert not lost, "\n".join(lost)


@each("lesson", "*/lessons/*.json")
def test_a_released_lesson_runs_blank_and_passes_solved(lesson, tmp_path):
    assert any("checks" in cell for cell in read(lesson))
    faults = run_python(HERE / "run_lesson.py", lesson, cwd=tmp_path)
    assert not faults, faults


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=f"{release.name}/{page}")
        for release in RELEASES
        for page, code in read(release / "examples.json").items()
    ],
)
def test_a_released_page_of_examples_runs(code, tmp_path):
    (tmp_path / "examples.py").write_text(f"{code}\nprint('The end')", encoding="utf-8")
    assert run_python("examples.py", cwd=tmp_path).endswith("The end\n")


def assert_holds(today, stored):
    if isinstance(stored, dict):
        for key in stored.keys() - DERIVED_FROM_THE_MODEL - {"version"}:
            assert_holds(today[key], stored[key])
    elif isinstance(stored, list):
        for item_today, item in zip(today, stored, strict=True):
            assert_holds(item_today, item)
    else:
        assert today == stored


@each("packed", "*/recordings/*.json.gz")
def test_a_released_recording_opens_whole(packed, tmp_path):
    path = tmp_path / "recording.json"
    path.write_bytes(gzip.decompress(packed.read_bytes()))
    recording = Recording.load(path)
    assert recording.passed
    assert_holds(json.loads(recording.to_json()), read(path))


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))


@each("graded", "*/graded.json")
def test_grading_carries_on_from_released_marks(graded, tmp_path):
    """The exercise's score depends on the secret seed, which a late hand-in must meet too."""
    files = read(graded)
    (ada,) = rows_of(files.pop("results/grades.csv"))
    adas_notebook = files["submissions/ada/luck.ipynb"]
    files["submissions/bob/luck.ipynb"] = adas_notebook.replace("guess = 7", "guess = 8")
    for path, text in files.items():
        write_whole(tmp_path / path, text.encode())

    arguments = "grade", "submissions", "--source=source", "--out=results"
    run_python("-m", "irlab", *arguments, cwd=tmp_path)

    grades = rows_of((tmp_path / "results/grades.csv").read_text(encoding="utf-8-sig"))
    assert_holds(grades, [ada, ada | {"student": "bob"}])
    for path, text in files.items():
        assert (tmp_path / path).read_bytes() == text.encode()

    (old,) = (tmp_path / path for path in files if path.endswith(".json"))
    written = [read(path) for path in old.parent.glob("*.json") if path != old]
    assert any(set(keys_in(read(old))) <= set(keys_in(marks)) for marks in written)
