"""What Canvas, Moodle and GitHub Classroom deliver, and what lies around a notebook."""

import errno
import json
import os
import random
import re
import shutil
import zipfile

import pytest
from course.classes import (
    BLANK,
    CLASSES,
    CLONE,
    FIVE,
    FOUR,
    FROM_A_MAC,
    HELPER,
    IRLABS,
    LESSONS,
    NAME,
    RELEASED,
    RELEASED_BANKS,
    VENV,
    as_released,
    student_with,
)
from hand_ins import (
    BANKS,
    SHAPES,
    contents,
    rows_of,
    table,
    under,
    with_cells,
    write_tree,
    zipped,
)
from nbformat import v4

from irlab.course.grading import contents as limits
from irlab.course.grading import folders, grader, store
from irlab.course.grading.handouts import page
from irlab.course.lessons import notebook_bytes


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    """Shared by the tests, so that each different notebook is run only once."""
    return tmp_path_factory.mktemp("marks")


@pytest.fixture
def grade(irlab_cli, tmp_path, marks):
    out = tmp_path / "out"
    shutil.copytree(marks, out / "marks")

    def run(files, *flags, as_zip=False):
        shutil.rmtree(tmp_path / "in", ignore_errors=True)
        folder = write_tree(tmp_path / "in", {"all.zip": zipped(files)} if as_zip else files)
        before = contents(folder)
        done = irlab_cli("grade", folder / "all.zip" if as_zip else folder, "--out", out, *flags)
        assert contents(folder) == before
        done.out = out
        if done.returncode == 0:
            done.scores = {name: float(row["score"]) for name, row in rows_of(out).items()}
            (done.most,) = {float(row["max_score"]) for row in rows_of(out).values()}
            done.pages = {
                path.stem: path.read_text(encoding="utf-8") for path in out.glob("feedback/*.html")
            }
            if (
                not any(marks.iterdir())
                or (marks / "seed.txt").read_bytes() == (out / "marks/seed.txt").read_bytes()
            ):
                shutil.copytree(out / "marks", marks, dirs_exist_ok=True)
        return done

    return run


@pytest.mark.parametrize("as_zip", [False, True], ids=["folder", "zip"])
@pytest.mark.parametrize("wrapper", [".", "Week 7"])
@pytest.mark.parametrize("layout", CLASSES)
def test_each_system_gives_the_scores_that_were_earned(grade, layout, wrapper, as_zip):
    files, scores = CLASSES[layout]
    done = grade(under(wrapper, files) | FROM_A_MAC, as_zip=as_zip)
    assert (done.returncode, done.scores, done.most) == (0, scores, 5), done.stderr
    assert set(done.pages) == {name.lstrip("'") for name in scores}
    assert "helpers" not in done.stderr and "no student's folder" not in done.stderr


def test_canvas_gets_its_columns_and_its_points_possible(grade):
    done = grade(CLASSES["canvas"][0])
    header, points, *rows = table(done.out / "canvas-import.csv")
    assert header == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "irlab 07_banks"]
    assert points == ["Points Possible", "", "", "", "", "5"]
    assert {row[1]: row[5] for row in rows} == {
        "101": "5",
        "102": "4",
        "103": "5",
        "104": "4",
        "105": "0",
        "": "5",
    }
    assert "Late, which costs no points here: doejane (102), van_dykbo." in done.stdout
    assert (
        "renamed" not in done.pages["doejane (101)"]
        and "text.html is not a notebook" in done.pages["roecy"]
    )


def test_moodle_gets_a_grading_worksheet(grade):
    assert table(grade(CLASSES["moodle"][0]).out / "moodle-import.csv") == [
        ["Identifier", "Full name", "Grade", "Maximum Grade", "Last modified (grade)"],
        ["Participant 14", "'=Cy Roe", "0", "5", ""],
        ["Participant 11", "Jane Doe", "5", "5", ""],
        ["Participant 12", "Jane Doe", "4", "5", ""],
        ["Participant 13", "Zoë O'Brien, Jr.", "5", "5", ""],
    ]


@pytest.mark.parametrize(
    ("files", "scores"),
    [
        ({f"al/week 7/{NAME}": FIVE, "al/data/a.csv": b""}, {"al": 5}),
        ({f"al/work/{NAME}": BLANK} | under("al/tools", CLONE) | under("al/env", VENV), {"al": 0}),
        ({f"al/{NAME}": FOUR, f"al/old/{NAME}": BLANK, f"al/older/{NAME}": BLANK}, {"al": 4}),
        ({f"hw-submissions/hw-al/{NAME}": FIVE}, {"hw-al": 5}),
        ({"al.zip": zipped({NAME: FIVE}), "bo.zip": zipped({NAME: FOUR})}, {"al": 5, "bo": 4}),
        (
            {"hw/al.zip": zipped({NAME: FIVE}), "hw/bo.zip": zipped({NAME: FOUR})},
            {"al": 5, "bo": 4},
        ),
        ({"hw.zip": zipped({f"hw/al/{NAME}": FIVE})}, {"al": 5}),
        (
            {
                f"hw/{name}/{each}": FIVE
                for name in "ab"
                for each in ("pyproject.toml", f"notebooks/{NAME}")
            },
            {"a": 5, "b": 5},
        ),
        ({"al.zip": zipped({f"work/{NAME}": FIVE})}, {"al": 5}),
        ({"download.zip": zipped({f"al_1_2_{NAME}": FIVE})}, {"al": 5}),
        ({f"al/{NAME}": FIVE, "notes_2026_10_01.txt": b""}, {"al": 5}),
        ({f"al_1_2_{NAME}": FIVE, f"late bo/{NAME}": FOUR}, {"al": 5, "late bo": 4}),
    ],
)
def test_a_class_is_told_from_one_students_folders(grade, files, scores):
    assert grade(files).scores == scores


def test_a_zips_names_are_read_as_macos_and_windows_write_them(irlab_cli, tmp_path):
    data = zipped({f"Zo12\\{NAME}": BLANK, f"Ren3/{NAME}": BLANK, f"{'x' * 300}/{NAME}": BLANK})
    data = data.replace(b"Zo12\\", "Zoë\\".encode()).replace(b"Ren3/", "René/".encode("cp437"))
    (tmp_path / "in.zip").write_bytes(data)
    irlab_cli("grade", tmp_path / "in.zip", "--out", tmp_path / "out")
    assert set(rows_of(tmp_path / "out")) == {"Zoë", "René", "x" * 200}


def test_a_students_own_copy_counts_and_never_irlabs(grade):
    done = grade(
        {
            **under("clone", {NAME: BLANK} | under("anything", CLONE)),
            **under("venv", {NAME: FOUR} | under("whatever", VENV)),
            **under("in a venv", {NAME: FOUR} | VENV),
            **under("answers", {NAME: BLANK} | under("more", IRLABS)),
            **under("copy", {NAME: BLANK, "07 (1).ipynb": IRLABS[NAME]}),
            **under(
                "checkpoint",
                {NAME: FOUR, "07_banks-checkpoint.ipynb": FIVE, f".ipynb_checkpoints/{NAME}": FIVE},
            ),
            **under("other lesson", {SHAPES.path.name: notebook_bytes(SHAPES.blank)} | CLONE),
            **under("only solved", {NAME: IRLABS[NAME]}),
            **under("only a clone", CLONE),
            **under("only a venv", under("env", VENV)),
        }
    )
    only = {"only solved": 5, "only a clone": 5, "only a venv": 5}
    own = {
        "clone": 0,
        "venv": 4,
        "in a venv": 4,
        "answers": 0,
        "copy": 0,
        "checkpoint": 4,
        "other lesson": 0,
    }
    assert (done.scores, done.most) == (only | own, 5)
    assert set(
        re.findall("warning: (.*): A solved copy from irlab was graded", done.stderr)
    ) == set(only)
    assert "do not count, in anything/notebooks/" in done.pages["clone"]
    assert "warning: copy: A solved copy does not count" in done.stderr
    assert not re.search(
        "warning: (clone|venv|in a venv): .*(solved|not a notebook|Not read)", done.stderr
    )


def test_untouched_copies_of_other_lessons_change_nothing(grade):
    files = {f"al/{NAME}": FIVE, f"bo/{NAME}": FOUR}
    before = contents(grade(files).out)
    untouched = {lesson.path.name: notebook_bytes(lesson.blank) for lesson in LESSONS}
    assert contents(grade(under("bo", untouched) | files).out) == before
    assert grade(under("bo", untouched) | {f"al/{NAME}": BLANK}).most == 5


def test_playing_with_a_lessons_own_cells_is_no_attempt():
    notebook = BANKS.student_copy()
    notebook.cells[1].source += "\nprint('the cost of a bank')"
    assert student_with({NAME: notebook_bytes(notebook)}).attempts[0].is_untouched


def test_an_answer_that_the_lesson_gives_further_down_earns_nothing(grade, tmp_path):
    lesson = BANKS.solved_copy()
    lesson.cells[BANKS.tasks[0].check_at + 1] = v4.new_code_cell(HELPER.decode())
    write_tree(tmp_path, {f"mine/{NAME}": notebook_bytes(lesson)})
    assert grade({f"al/{NAME}": FOUR}, "--source", tmp_path / "mine").scores == {"al": 4}


def test_an_earlier_releases_copy_is_graded_where_the_lesson_has_since_changed(grade, tmp_path):
    """The answer uses `gcd`, which only the earlier lesson imports."""
    lesson = BANKS.solved_copy()
    for cell in lesson.cells:
        cell.source = cell.source.replace("from math import gcd", "import math").replace(
            "= gcd", "= math.gcd"
        )
    write_tree(tmp_path, {f"mine/{NAME}": notebook_bytes(lesson)})
    blank = as_released(RELEASED_BANKS, "blank").decode()
    answered = blank.replace(
        'costs 1.\\"\\"\\"\\n    ...', 'costs 1.\\"\\"\\"\\n    return int(gcd(columns, 32) > 1)'
    )
    done = grade({f"al/{NAME}": answered.encode()}, "--source", tmp_path / "mine")
    assert done.scores == {"al": 1} and "<li>" not in done.pages["al"]


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parents[1].name}/{path.stem}")
def test_an_earlier_releases_copies_are_known_as_untouched_or_solved(path):
    name = f"{path.stem}.ipynb"
    for cells_added in 0, 2:
        (blank,) = student_with({name: as_released(path, "blank", cells_added)}).attempts
        assert (blank.lesson.name, blank.is_untouched, blank.notes) == (path.stem, True, [])
    (copy,) = student_with({name: as_released(path, "source")}).attempts
    assert copy.is_solved_copy and not copy.notes


def test_what_is_not_opened_is_named_to_both(grade):
    names = "a.rar", "a.7z", "a.tar.gz", "a.docx", "a.pdf", "a.png", "a.zip", "answers.txt"
    done = grade(
        {f"{name} student/{name}": b"Rar!" for name in names}
        | {"al/a.json": FIVE, "bo/a.txt": FOUR}
    )
    assert done.scores == {f"{name} student": 0 for name in names} | {"al": 5, "bo": 4}
    for name in names:
        assert re.search(f"warning: {name} student: .*{name}", done.stderr)
        assert re.search(f"<li>[^<]*{name}", done.pages[f"{name} student"])


def with_a_password(data):
    at = data.index(b"PK\x01\x02") + 8
    return data[:at] + b"\x01" + data[at + 1 :]


def nested(depth):
    return {"a.zip": zipped(nested(depth - 1))} if depth else {NAME: FIVE}


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: {f"../../{NAME}": FIVE}, "leads out of the zip"),
        (lambda: {f"..\\{NAME}": FIVE}, "leads out of the zip"),
        (lambda: {"a/" * 2000 + NAME: FIVE}, "over 32 folders deep"),
        (lambda: nested(3), "only 3 deep"),
        (lambda: {NAME: bytes(65 * 2**20)}, "over the limit of 64 MiB"),
        (lambda: {f"{number}.ipynb": b"{}" for number in range(300)}, "limit of 200 notebooks"),
        (lambda: zipped({NAME: FIVE})[:-30], "cut off"),
        (lambda: with_a_password(zipped({NAME: FIVE})), "password"),
        (lambda: zipped({NAME: FIVE}, zipfile.ZIP_BZIP2), "another method"),
    ],
)
def test_a_students_zip_is_read_within_limits(make, words):
    student = student_with(make())
    assert all(attempt.is_untouched for attempt in student.attempts)
    assert words in str([student.notes, *(attempt.damage for attempt in student.attempts)])


def test_the_limits_on_a_zips_files_and_bytes(monkeypatch):
    assert student_with(nested(2)).attempts
    monkeypatch.setattr(folders, "MOST_ZIP_ENTRIES", 10)
    assert "limit of 10 files" in student_with({str(number): b"" for number in range(11)}).notes[0]
    monkeypatch.setattr(limits, "MOST_BYTES", 2 * 2**20)
    assert (
        "limit of 2 MiB"
        in student_with({f"{number}.zip": zipped({}) for number in range(3)}).notes[0]
    )


def test_no_damage_to_a_zip_or_a_notebook_stops_the_reading():
    chance = random.Random(0)
    small = as_released(RELEASED_BANKS, "source")
    for _ in range(300):
        data = bytearray(zipped({f"é/{NAME}": small, "a.txt": b"a"}))
        for _ in range(3):
            data[-chance.randrange(1, 220)] = chance.randrange(256)
        student = student_with(bytes(data))
        assert student.name == "a" and len(student.attempts) <= 1
    odd = None, 1, "\ud800", [], [None, "a"], {}, {"id": []}
    for key in "source", "id", "metadata", "outputs", "execution_count", "cell_type":
        for value in odd:
            notebook = json.loads(small)
            notebook["cells"][0][key] = value
            notebook["cells"].append(value)
            assert not student_with({NAME: json.dumps(notebook).encode()}).attempts[0].is_untouched


def test_a_link_in_a_students_folder_is_not_followed(irlab_cli, tmp_path):
    write_tree(
        tmp_path, {f"elsewhere/{NAME}": FIVE, f"in/bo/{NAME}": BLANK, "in/al/README.md": b""}
    )
    (tmp_path / "in/al/all").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/al" / NAME).symlink_to(tmp_path / "elsewhere" / NAME)
    done = irlab_cli("grade", tmp_path / "in", "--out", tmp_path / "out")
    assert (
        rows_of(tmp_path / "out")["al"]["score"] == "0"
        and f"a link, and not the file itself: {NAME}, all." in done.stderr
    )


def test_a_renamed_student_has_one_page_and_the_teachers_files_stay(grade):
    done = grade({f"al/{NAME}": FIVE, f"bo/{NAME}": FOUR})
    unsealed = page(
        "cy", "<h1>cy: 0 of 5</h1>\n\n<h2>07_banks: 0 of 5</h2>\n<p>This lesson is missing: no.</p>"
    )
    teachers = {
        "index.html": b"<h1>Mine</h1>",
        "al, first try.html": (done.out / "feedback/al.html").read_bytes(),
        "bo.html": done.pages["bo"].replace("</h1>", "</h1><p>See me.</p>").encode(),
        "di.html": unsealed.replace("cy", "di").replace("</h1>", "</h1><p>See me.</p>").encode(),
    }
    write_tree(done.out / "feedback", teachers | {"cy.html": unsealed.encode()})
    done = grade({f"Alice/{NAME}": FIVE, f"Bob/{NAME}": FOUR})
    assert set(done.pages) == {"Alice", "Bob", "index", "al, first try", "bo", "di"}
    assert all(
        (done.out / "feedback" / name).read_bytes() == data for name, data in teachers.items()
    )


@pytest.mark.parametrize("left", ["", "0123abc", "\0" * 32])
def test_a_cut_seed_is_drawn_again(tmp_path, left):
    write_tree(tmp_path, {"marks/seed.txt": left.encode()})
    seed = store.seed_of(tmp_path)
    assert re.fullmatch("[0-9a-f]{32}", seed) and store.seed_of(tmp_path) == seed


def test_cut_marks_are_not_used(grade):
    files = {f"al/{NAME}": FOUR, f"bo/{NAME}": BLANK}
    for number, path in enumerate(grade(files).out.glob("marks/*.json")):
        path.write_bytes(path.read_bytes()[: 60 * (number % 2)])
    done = grade(files)
    assert done.scores == {"al": 4, "bo": 0}


@pytest.mark.parametrize("files_that_fit", range(7))
def test_a_full_disk_leaves_whole_files_and_a_second_run_is_right(
    irlab_cli, tmp_path, monkeypatch, files_that_fit
):
    command = (
        "grade",
        write_tree(tmp_path / "in", {f"al/{NAME}": BLANK, f"bo/{NAME}": BLANK}),
        "--out",
    )
    room = iter(range(files_that_fit))

    def fsync(descriptor):
        if next(room, None) is None:
            os.ftruncate(descriptor, 5)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as full:
        full.setattr(os, "fsync", fsync)
        done = irlab_cli(*command, tmp_path / "out")
    assert done.returncode == 1 and "No space left" in done.stderr
    left = {path: data for path, data in contents(tmp_path / "out").items() if data is not False}
    assert irlab_cli(*command, tmp_path / "out").returncode == 0
    assert len(left) == files_that_fit and left.items() <= contents(tmp_path / "out").items()
    assert set(rows_of(tmp_path / "out")) == {"al", "bo"}


def test_a_failure_of_the_grader_is_not_stored_or_imported_as_a_zero(grade, monkeypatch):
    files = {
        f"al_1_2_{NAME}": with_cells(answer_bank_of=HELPER.decode() + "# mine"),
        f"bo_3_4_{NAME}": BLANK,
    }
    with monkeypatch.context() as broken:
        broken.setattr(grader._Run, "preprocess", lambda *_: 1 / 0)
        done = grade(files)
    assert done.returncode == 1 and "al: The grader failed" in done.stderr
    assert [row[-1] for row in table(done.out / "canvas-import.csv")[2:]] == ["", "0"]
    assert grade(files).scores == {"al": 5, "bo": 0}
