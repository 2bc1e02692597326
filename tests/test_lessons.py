"""What nbval, which runs the lessons, does not check."""

import re

import nbformat
import pytest

from irlab.assets import LESSONS


@pytest.mark.parametrize("path", sorted(LESSONS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_lesson_is_stored_executed_with_pictures_and_working_links(path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    kinds = {kind for cell in code for output in cell.outputs for kind in output.get("data", {})}
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert kinds == {"image/png", "text/plain"} and "widgets" not in notebook.metadata
    assert path.stat().st_size < 1_000_000
    for link in re.findall(r"\]\((\w+\.ipynb)\)", "".join(cell.source for cell in notebook.cells)):
        assert (LESSONS / link).exists()
