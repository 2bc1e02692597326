"""Progress lasts from one kernel to the next, beside the learner's notebooks."""

import contextlib
import errno
import json
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import needs
import pytest
from jupyter_client.manager import start_new_kernel

from irlab.assets import LESSONS
from irlab.course import check, checking, hint, progress, saved_progress, solution, tally
from irlab.course.lessons import find_lessons

RELEASED_LESSON = json.loads(
    (needs.ROOT / "tests/released/42ab818/lessons/07_banks.json").read_bytes()
)
VERSION_1 = b'{"format": "irlab-progress", "version": 1, "state": "solved"}\n'


def right(address):
    return address // 4 % 32


def wrong(address):
    return 0


def check_own(**names):
    """As a cell would, in a notebook that has these names."""
    return eval('check("bank-of")', {"check": check, **names})


def mark():
    return re.search(r"(\w[\w ]*?) +bank-of", progress(7).text)[1]


def restart():
    tally.STATES.clear()


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """Stands in for a kernel in an empty folder. The last tests start real ones."""
    shell = SimpleNamespace(
        starting_dir=tmp_path, user_ns={}, file=tmp_path / ".irlab/progress/bank-of.json"
    )
    for module in saved_progress, checking:
        monkeypatch.setattr(module, "notebook_shell", lambda: shell)
    monkeypatch.setattr(saved_progress, "_warned_of", set())
    monkeypatch.setattr(tally, "STATES", {})
    return shell


def store(notebook, contents):
    notebook.file.parent.mkdir(parents=True)
    notebook.file.write_bytes(contents)


def test_version_1_is_written_and_read(notebook):
    check_own(bank=right)
    assert notebook.file.read_bytes() == VERSION_1
    notebook.file.with_name("smallest-padding.json").write_bytes(VERSION_1)
    assert "2 of 5 solved" in progress().text


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (lambda: check_own(), "solved"),
        (lambda: check_own(bank=...), "solved"),
        (lambda: check("bank-of", wrong), "solved"),
        (lambda: check_own(bank=wrong), "not yet"),
        (lambda: eval('check("bank-of", bank)', {"check": check, "bank": wrong}), "not yet"),
    ],
    ids=["undefined", "blank", "another answer", "own answer", "own answer by name"],
)
def test_only_a_mistake_in_the_own_answer_undoes_a_solved_exercise(notebook, later, expected):
    check_own(bank=right)
    restart()
    assert not later()
    assert mark() == expected
    restart()
    assert mark() == expected


def test_a_lesson_that_was_only_begun_is_listed_after_a_restart_too(notebook):
    check_own(bank=...)
    check("which-are-static", 5)
    before = progress().text
    restart()
    assert progress().text == before
    assert re.findall(r"Lesson (\d+)", before) == ["01", "07"]


def test_a_blank_does_not_replace_what_another_kernel_saved_a_moment_ago(notebook, monkeypatch):
    store(notebook, VERSION_1)
    monkeypatch.setattr(saved_progress, "load", lambda id: None)  # what this kernel saw just before
    check_own(bank=...)
    assert notebook.file.read_bytes() == VERSION_1


@pytest.mark.parametrize(
    "damage",
    [b"", VERSION_1[:30], b"\xff\x00\x00", b"[]", b"null", VERSION_1.replace(b'"solved"', b"[]")],
)
def test_a_damaged_file_is_named_once_and_mended_by_the_next_check(notebook, damage, capsys):
    store(notebook, damage)
    assert mark() == "to do"
    check_own(bank=right)
    assert notebook.file.read_bytes() == VERSION_1
    assert capsys.readouterr().err.count("bank-of.json is damaged") == 1


def test_a_file_of_a_later_version_is_left_alone(notebook, capsys):
    later = b'{"format": "irlab-progress", "version": 2, "tries": []}'
    store(notebook, later)
    for answer, expected in (..., "to do"), (wrong, "not yet"), (right, "solved"):
        check_own(bank=answer)
        assert mark() == expected
    assert notebook.file.read_bytes() == later
    assert capsys.readouterr().err.count("A newer irlab") == 1


def test_a_read_only_folder_is_said_once_and_what_it_has_still_counts(
    notebook, monkeypatch, capsys
):
    def refuse(*_):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    store(notebook, VERSION_1)
    monkeypatch.setattr(os, "fsync", refuse)  # no mode would stop root
    assert check("smallest-padding", lambda columns: 1 - columns % 2)
    assert "2 of 5 solved" in progress().text
    check_own(bank=wrong)
    assert mark() == "not yet"
    assert capsys.readouterr().err.count("cannot be saved") == 1
    assert list(notebook.file.parent.iterdir()) == [notebook.file]


def test_a_folder_that_was_moved_is_not_made_again(notebook, tmp_path):
    notebook.starting_dir = tmp_path / "gone"
    assert check_own(bank=right) and mark() == "solved"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "value"), [("IRLAB_PROGRESS", "off"), ("NBGRADER_EXECUTION", "autograde")]
)
def test_nothing_is_read_or_saved_when_it_is_turned_off(notebook, monkeypatch, name, value):
    store(notebook, VERSION_1)
    monkeypatch.setenv(name, value)
    assert mark() == "to do"
    check_own(bank=wrong)
    assert notebook.file.read_bytes() == VERSION_1


def test_nothing_is_saved_beside_the_solved_lessons(notebook):
    notebook.starting_dir = LESSONS.resolve()
    assert check_own(bank=right) and not (LESSONS / ".irlab").exists()


def test_nothing_is_saved_by_a_script(tmp_path):
    script = "import IPython; IPython.InteractiveShell.instance(); "
    script += "import irlab; irlab.course.check('bank-of', abs)"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("spelling", [1, "1", "01", "01_shaped_types", "01_shaped_types.ipynb"])
def test_a_lesson_is_found_however_it_is_spelled_and_keeps_its_order(spelling):
    (lesson,) = find_lessons(chosen=["01"])
    heading, *rows = progress(spelling).text.splitlines()
    assert heading.startswith("Lesson 01")
    assert [row.split()[-1] for row in rows] == [task.exercise.id for task in lesson.tasks]


def test_lesson_0_is_the_tour_and_an_unknown_lesson_is_an_error():
    assert re.findall(r"Lesson (\d+)", progress(0).text) == ["00"]
    for unknown in 99, "banks", "_", -1, 1.5:
        with pytest.raises(ValueError, match=r"there is no lesson .*: choose from 00, 01"):
            progress(unknown)


def test_the_last_hint_works_as_typed_and_the_learners_own_name_is_kept(notebook):
    last = [hint("bank-of") for _ in range(3)][-1].text.splitlines()[-1]
    importing, calling = re.search("`(.*)`", last)[1].split("; ")
    names = {}
    exec(importing, names)
    assert eval(calling, names) == solution("bank-of")

    assert notebook.user_ns == {"solution": solution}
    notebook.user_ns["solution"] = "mine"
    check_own()
    assert notebook.user_ns == {"solution": "mine"}


@contextlib.contextmanager
def kernel_in(folder):
    """Gives a function that runs a cell and returns what it printed."""
    manager, client = start_new_kernel(kernel_name="python3", cwd=folder)

    def run(source):
        messages = []
        reply = client.execute_interactive(
            source + "\npass", output_hook=messages.append, timeout=120
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        return "".join(message["content"].get("text", "") for message in messages)

    try:
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_released_copy_in_two_kernels_and_then_a_third(tmp_path):
    def run_lesson(run, solving=None):
        for cell in RELEASED_LESSON:
            is_solved = cell["id"] == f"answer-{solving}"
            run(cell["source"] if is_solved else cell.get("blank", cell["source"]))

    (tmp_path / "elsewhere").mkdir()
    with kernel_in(tmp_path) as first, kernel_in(tmp_path) as second:
        first("import os; os.chdir('elsewhere')")
        run_lesson(first, solving="bank-of")
        run_lesson(second, solving="smallest-padding")
        before = first("print(progress())")
        assert "07: 2 of 5 solved" in before and second("print(progress())") == before
    assert not list((tmp_path / "elsewhere").iterdir())

    with kernel_in(tmp_path) as third:
        third(RELEASED_LESSON[0]["source"])
        assert third("print(progress())") == before
        assert "def bank(" in third('print(solution("bank-of"))')
        verdict = third('print(check("bank-of", lambda address: address // 4 % 32)._repr_html_())')
        assert "2 of 5 in this lesson" in verdict
