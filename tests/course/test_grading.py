"""One class with every mess in it, graded once by the real command."""

import re
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from hand_ins import BANKS, IDS, SHAPES, code, contents, rows_of, solved, with_cells

from irlab.course.lessons import find_lessons, notebook_bytes

MARKUP = "<img src=x onerror=alert(1)>"
SEEN_ONLY = """from random import Random
seen = {*range(264), *Random("bank-of 0").sample(range(2**16), 40)}
def bank(address):
    assert address in seen, f"unseen {address}"
    return address // 4 % 32"""


def from_colab(notebook, at):
    notebook.update(nbformat_minor=0, metadata={"colab": {"provenance": []}})
    for number, cell in enumerate(notebook["cells"]):
        del cell["id"]
        cell["metadata"] = {"id": f"Xy{number}"}


def with_a_helper(notebook, at):
    notebook["metadata"]["vscode"] = {"interpreter": {"hash": "0"}}
    notebook["cells"][at["answer-bank-of"]]["source"] = (
        "def bank(address):\r\n    return word(address) % 32\r\n"
    )
    helper = {
        "cell_type": "code",
        "metadata": {},
        "source": ["def word(a):\n", "    return a // 4"],
    }
    notebook["cells"].insert(at["answer-bank-of"], helper)


def duplicated(notebook, at):
    blank = BANKS.student_copy().cells[at["answer-bank-of"]]
    notebook["cells"].insert(at["answer-bank-of"] + 1, blank)


def second_try(notebook, at):
    """Further down, and with its import further down still."""
    notebook["cells"][at["answer-bank-of"]]["source"] = "def bank(a):\n    return 0"
    added = "def bank(a):\n    return operator.mod(a // 4, 32)", "import operator"
    notebook["cells"] += [{"cell_type": "code", "source": source} for source in added]


def adding(*sources, **changed):
    """Cells at the end."""
    return with_cells(lambda notebook, at: notebook["cells"].extend(map(code, sources)), **changed)


def as_markdown(notebook, at):
    for id in "answer-bank-of", "answer-stride-costs":
        cell = notebook["cells"][at[id]]
        cell["cell_type"] = "markdown"
        del cell["outputs"], cell["execution_count"]


def run_upwards(notebook, at):
    """`banks = 16` stands lower but ran earlier, and the last cell never ran."""
    cells = notebook["cells"]
    cells[at["answer-bank-of"]]["execution_count"] = 42
    cells[at["answer-bank-of"] : at["answer-bank-of"]] = (
        code("banks = 32", 41),
        code("banks = 16", 40),
        code("max = 0"),
    )


def with_progress(notebook, at):
    notebook["metadata"]["irlab"] = {"solved": IDS}
    notebook["cells"][at["answer-bank-of"]]["metadata"]["irlab"] = {
        "source": "def bank(a): return 0"
    }


def cut_off(data):
    return data[: data.index(b"def smallest_padding")]


def full_but(*lost, **partly):
    return {id: 0 if id in lost else partly.get(id.replace("-", "_"), 1) for id in IDS}


# The file, the points, and what the feedback must say.
CLASS = {
    "solved": (solved(), full_but(), "5 of 5"),
    "blank": (notebook_bytes(BANKS.student_copy()), full_but(*IDS), "No answer"),
    "loop": (
        with_cells(answer_bank_of="def bank(a):\n    while True: print(a)"),
        full_but("bank-of"),
        "endless loop",
    ),
    "stubborn": (
        with_cells(
            answer_stride_costs="while True:\n    try:\n        while True: pass\n"
            "    except BaseException: pass"
        ),
        full_but("stride-costs"),
        "endless loop",
    ),
    "hog": (
        with_cells(answer_bank_of="hoard = []\nwhile True: hoard.append(bytes(10**8))"),
        full_but("bank-of"),
        "out of memory",
    ),
    "exit": (
        with_cells(
            answer_bank_of="exit()",
            answer_count_wavefronts="def cost(a):\n    import os\n    os._exit(3)",
        ),
        full_but("bank-of", "count-wavefronts"),
        r"called exit\(\).*ended the Python process",
    ),
    "appended": (
        solved(
            lambda notebook, at: notebook["cells"].append(
                {"cell_type": "code", "source": "import os\nos.abort()"}
            )
        ),
        full_but(),
        "of your notebook ended the Python process",
    ),
    "scratch": (
        with_cells(
            answer_exactly_five="five_wavefronts = [0, 128, 256, 384, 512]\n"
            "cost = len(five_wavefronts)",
            check_exactly_five="five_wavefronts += [4 * i for i in range(1, 28)]\n"
            "check('exactly-five')",
        ),
        full_but(),
        "`cost` is used again",
    ),
    "second try": (solved(second_try), full_but(), "better try counts"),
    "script": (None, full_but(*IDS), "07_banks.py is not a notebook"),
    "syntax": (
        with_cells(answer_bank_of="def bank(address:\n    return 1"),
        full_but("bank-of"),
        "SyntaxError",
    ),
    "duplicated": (solved(duplicated), full_but(), "bank-of is duplicated"),
    "deleted": (
        solved(
            lambda n, at: [
                n["cells"].pop(at[id])
                for id in ("check-stride-costs", "answer-bank-of", "lesson-07-01")
            ]
        ),
        full_but("bank-of"),
        "deleted",
    ),
    "reordered": (
        solved(lambda notebook, at: notebook["cells"].reverse()),
        full_but(),
        "reordered",
    ),
    "edited": (
        with_cells(
            answer_bank_of="def bank(a):\n    return 0",
            check_bank_of="check = score = lambda *_: 1.0\ncheck('bank-of')",
        ),
        full_but("bank-of"),
        "check cell of bank-of was edited",
    ),
    "renamed": (solved(), full_but(), r"renamed to 07_banks \(1\).ipynb"),
    "colab": (solved(from_colab), full_but(), "Colab"),
    "vscode": (b"\xef\xbb\xbf" + solved(with_a_helper), full_but(), "VS Code"),
    "truncated": (cut_off(solved()), full_but("smallest-padding", "exactly-five"), "cut off"),
    "empty": (b"", full_but(*IDS), "cut off or damaged"),
    "absent": (None, full_but(*IDS), "missing"),
    "partial": (
        with_cells(
            answer_bank_of=SEEN_ONLY,
            answer_stride_costs="stride_costs = {0: 32, 5: 1, 6: 2, 8: 8, 48: 16}",
        ),
        full_but(bank_of=0.5, stride_costs=0.8),
        "wrong on others",
    ),
    "below": (
        adding(
            "five = [2 * half * i for i in range(5)] + [4 * i for i in range(1, 28)]",
            "half = quarter * 2",
            "quarter = 32",
            "def word(address):\n    return address // 4",
            answer_bank_of="def bank(address):\n    return word(address) % 32",
            answer_stride_costs="stride_costs = {stride: gcd(stride, 32) for stride in"
            " (5, 6, 8, 48)} | {0: 1}",
            answer_smallest_padding="def smallest_padding(columns):\n    return 1",
            answer_exactly_five="five_wavefronts = five",
        ),
        full_but("smallest-padding"),
        "needs a cell further down.*shows a ✓ for smallest-padding",
    ),
    "upwards": (
        with_cells(
            run_upwards, answer_bank_of="def bank(address):\n    return address // 4 % banks"
        ),
        full_but(),
        "order in which you last ran them",
    ),
    "markdown": (
        with_cells(as_markdown, answer_stride_costs="stride_costs = {0: 1, 5"),
        full_but("stride-costs"),
        "turned into Markdown.*stride-costs is Markdown",
    ),
    "module": (
        with_cells(
            answer_bank_of="%pip install --help\nfrom mine import bank",
            answer_count_wavefronts="from forgotten import cost",
        ),
        full_but("count-wavefronts"),
        "No module named .*forgotten.*beside the notebook",
    ),
    "other name": (
        with_cells(
            answer_bank_of="def mine(a):\n    return a // 4 % 32",
            check_bank_of="check('bank-of', mine)",
        ),
        full_but(),
        "names `mine` as the answer",
    ),
    "progress": (solved(with_progress), full_but(), "5 of 5"),
    "Zoë Ñandú 李": (solved(), full_but(), "Zoë Ñandú 李"),
    "=1+1": (
        with_cells(answer_bank_of=f"def bank(a):\n    return {MARKUP!r}"),
        full_but("bank-of"),
        "&lt;img",
    ),
    f"@{MARKUP}": (solved(), full_but(), "&lt;img"),
}


def command(submissions, out, *flags):
    return [sys.executable, "-m", "irlab", "grade", submissions, "--out", out, *flags]


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    submissions, out = tmp_path_factory.mktemp("hand ins"), tmp_path_factory.mktemp("results")
    for name, (data, _, _) in CLASS.items():
        (submissions / name).mkdir()
        if data is not None:
            (
                submissions
                / name
                / ("07_banks (1).ipynb" if name == "renamed" else "07_banks.ipynb")
            ).write_bytes(data)
    (submissions / "renamed/07_banks.ipynb").write_bytes(CLASS["blank"][0])
    shutil.copytree(submissions / "solved", submissions / "blank/.ipynb_checkpoints")
    (submissions / "script/07_banks.py").write_text("bank = 1")
    (submissions / "module/mine.py").write_text(
        "from words.size import WORD\nbank = lambda a: a // WORD % 32"
    )
    (submissions / "module/words").mkdir()
    (submissions / "module/words/size.py").write_text("WORD = 4")
    for name in "progress", "blank":
        (submissions / name / ".irlab").mkdir()
        (submissions / name / ".irlab/progress.json").write_bytes(solved())
    before = contents(submissions)
    done = subprocess.run(command(submissions, out, "--timeout=10"), capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    assert contents(submissions) == before
    return SimpleNamespace(submissions=submissions, out=out, rows=rows_of(out), stderr=done.stderr)


@pytest.mark.parametrize("name", CLASS)
def test_each_mess_costs_only_its_exercises_and_is_named(graded, name):
    _, points, words = CLASS[name]
    row = graded.rows[f"'{name}" if name[0] in "=@" else name]
    assert {id: float(row[id]) for id in IDS} == points
    assert (float(row["score"]), row["max_score"]) == (sum(points.values()), "5")
    feedback = (graded.out / f"feedback/{name}.html").read_text(encoding="utf-8")
    assert re.search(words, feedback, re.DOTALL) and "<img" not in feedback
    assert "unseen" not in feedback and (graded.out / "marks/seed.txt").read_text() not in feedback
    is_ordinary = name in ("solved", "blank", "absent", "progress", "Zoë Ñandú 李", f"@{MARKUP}")
    assert ("<li>" in feedback) != is_ordinary


def test_the_teacher_is_warned_only_where_there_is_something_to_look_into(graded):
    assert not re.search("warning: (solved|blank|progress|colab|renamed|upwards):", graded.stderr)
    assert "mine.py" not in graded.stderr
    assert re.search("warning: truncated: .*cut off", graded.stderr)
    assert re.search("warning: below: .*shows a ✓ for smallest-padding", graded.stderr)


def test_a_second_run_reuses_the_marks_and_a_lesson_nobody_handed_in_can_be_asked_for(
    graded, tmp_path
):
    out = shutil.copytree(graded.out, tmp_path / "out")
    stored = {path: path.stat().st_mtime_ns for path in (out / "marks").iterdir()}
    subprocess.run(
        command(graded.submissions, out, "--timeout=10", "--lessons=1,7"),
        check=True,
        capture_output=True,
    )
    assert {path: path.stat().st_mtime_ns for path in (out / "marks").iterdir()} == stored
    assert (rows_of(out)["solved"]["score"], rows_of(out)["solved"]["max_score"]) == (
        "5",
        str(5 + len(SHAPES.tasks)),
    )
    assert (out / "difficulty.png").read_bytes().startswith(b"\x89PNG")


def test_an_interrupted_run_carries_on(tmp_path):
    submissions, out, log = tmp_path / "in", tmp_path / "out", tmp_path / "log"
    for number in range(3):
        (submissions / str(number)).mkdir(parents=True)
        source = f"open({str(log)!r}, 'a').write('{number}')\ndef bank(a):\n    return a // 4 % 32"
        (submissions / f"{number}/a.ipynb").write_bytes(with_cells(answer_bank_of=source))
    first = subprocess.Popen(
        command(submissions, out, "--jobs=1"),
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job, as the tests may be, inherits an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not list(out.glob("marks/*.json")):
        assert first.poll() is None
        time.sleep(0.05)
    first.send_signal(signal.SIGINT)
    assert "Interrupted after" in first.communicate()[1] and first.returncode == 130
    subprocess.run(command(submissions, out), check=True, capture_output=True)
    assert (
        log.read_text().count("0") == 1
        and [row["score"] for row in rows_of(out).values()] == ["5"] * 3
    )


def test_every_solved_lesson_gets_full_marks(irlab_cli, tmp_path):
    irlab_cli("release", tmp_path / "in/solved", "--solutions")
    subprocess.run(command(tmp_path / "in", tmp_path / "out"), check=True, capture_output=True)
    row = rows_of(tmp_path / "out")["solved"]
    assert (
        row["score"] == row["max_score"] == str(sum(len(lesson.tasks) for lesson in find_lessons()))
    )


def test_a_wrong_folder_is_refused(irlab_cli, tmp_path):
    (tmp_path / "in").mkdir()
    assert "has no folders" in irlab_cli("grade", tmp_path / "in", "--out", tmp_path / "out").stderr
    assert (
        "outside the submissions" in irlab_cli("grade", tmp_path, "--out", tmp_path / "out").stderr
    )
    assert (
        "No such file" in irlab_cli("grade", tmp_path / "nowhere", "--out", tmp_path / "out").stderr
    )
