"""The quick tier and the parallel run, which the conftest.py at the top sets up."""

import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import needs
import pytest

conftest = SimpleNamespace(**runpy.run_path(str(needs.ROOT / "conftest.py")))
GIGABYTE = 2**30


def run_pytest(*arguments):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *arguments]
    environment = os.environ | {"PYTEST_ADDOPTS": ""}
    done = subprocess.run(command, cwd=needs.ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def collected(*arguments):
    lines = run_pytest("--collect-only", "--quiet", *arguments).splitlines()
    return lines[: lines.index("")]


@pytest.fixture(scope="module")
def all_tests():
    return collected()


def test_the_slow_list_names_nothing_that_is_gone(all_tests):
    for entry in conftest.SLOW:
        assert any(conftest.covers(entry, test) for test in all_tests), entry


def test_the_quick_tier_is_all_but_the_slow_list_and_reaches_every_package(all_tests):
    quick = collected("--quick")
    assert quick == [test for test in all_tests if not conftest.is_slow(test)]

    def folders_of(tests):
        return {Path(conftest.file_of(test)).parent.as_posix() for test in tests}

    assert folders_of(all_tests) - folders_of(quick) == {"tests/browser", "notebooks"}


def test_workers_start_with_the_longest_file_and_keep_each_file_in_order(all_tests):
    ordered = sorted(all_tests, key=conftest.starting_rank)
    assert conftest.covers(conftest.file_of(conftest.SLOW[0]), ordered[0])
    by_file = sorted(ordered, key=conftest.file_of)
    assert by_file == sorted(all_tests, key=conftest.file_of)


@pytest.mark.parametrize(
    ("entry", "is_covered"),
    [
        ("tests/ir", True),
        ("tests/ir/test_a.py", True),
        ("tests/ir/test_a.py::test_one", True),
        ("tests/ir/test_a.py::test_one[case]", True),
        ("tests/i", False),
        ("tests/ir/test_a.py::test_on", False),
        ("tests/ir/test_a.py::test_one[other]", False),
    ],
)
def test_an_entry_covers_only_whole_names(entry, is_covered):
    assert conftest.covers(entry, "tests/ir/test_a.py::test_one[case]") == is_covered


@pytest.mark.parametrize(
    ("paths", "cores", "gigabytes", "workers"),
    [
        (["tests"], 2, 16, 2),
        (["tests"], 128, 512, 8),
        (["tests"], 128, 7, 3),
        (["tests"], 128, 1, 0),
        (["tests"], 1, 16, 0),
        (["tests/test_files.py", "tests/test_files.py"], 8, 64, 0),
        (["tests/test_files.py", "notebooks/00_tour.ipynb"], 8, 64, 2),
    ],
)
def test_cores_memory_and_files_each_limit_the_workers(paths, cores, gigabytes, workers):
    paths = [needs.ROOT / path for path in paths]
    assert conftest.worker_count(paths, cores, gigabytes * GIGABYTE) == workers
