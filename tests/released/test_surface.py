"""The comparison with a release finds each kind of break, and lets additions through."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from released.surface import losses, parameters_of


def described(function):
    return {"f": {"parameters": parameters_of(function)}}


RELEASED = described(lambda a, b=1, *, c=2: None)


@pytest.mark.parametrize(
    ("today", "loss"),
    [
        (lambda a, b=1: None, "c is gone"),
        (lambda a, new=0, b=1, *, c=2: None, "b moved"),
        (lambda a, *, b=1, c=2: None, "b became KEYWORD_ONLY"),
        (lambda a, /, b=1, *, c=2: None, "a became POSITIONAL_ONLY"),
        (lambda a, b=5, *, c=2: None, "the default of b was 1"),
        (lambda a, b, *, c=2: None, "the default of b was 1"),
        (lambda a, b=1, *, c=2, new: None, "new is required"),
    ],
)
def test_a_changed_parameter_is_a_loss(today, loss):
    (found,) = losses(RELEASED, described(today))
    assert loss in found


@pytest.mark.parametrize(
    "today", [lambda a=0, b=1, c=2: None, lambda a, b=1, new=3, *more, d=4, c=2: None]
)
def test_a_wider_signature_is_no_loss(today):
    assert not losses(RELEASED, described(today) | {"g": {}})


@pytest.mark.parametrize(
    ("released", "today"),
    [
        ({"keys": ["a", "b"]}, {"keys": ["a", "c"]}),
        ({"answer": "cost"}, {"answer": "costs"}),
        ({"required": []}, {"required": ["--out"]}),
        ({"parameters": []}, {}),
    ],
)
def test_a_changed_fact_is_a_loss(released, today):
    assert losses({"it": released}, {"it": today})
    assert losses({"it": released}, {}) == ["it is gone"]


def test_a_lesson_that_raises_or_is_judged_otherwise_is_reported(tmp_path):
    cells = [
        {"id": "gone", "source": "from irlab.banks import no_such_name"},
        {
            "id": "answer",
            "source": "from irlab.course import check\nbank_of = min",
            "blank": "1 / 0",
        },
        {"id": "check", "source": 'check("bank-of")', "checks": "bank-of"},
    ]
    (tmp_path / "lesson.json").write_text(json.dumps(cells))
    command = [sys.executable, Path(__file__).with_name("run_lesson.py"), tmp_path / "lesson.json"]
    faults = subprocess.check_output(command, text=True)
    assert "cell gone of the blank copy raised ImportError" in faults
    assert "cell check of the solved copy gave" in faults
    assert "cell answer" not in faults
