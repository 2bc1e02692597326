"""A lesson in the forms that a teacher hands out: a page that opens offline, and a source for nbgrader."""

import html
import re
import secrets

import nbformat
from nbconvert import HTMLExporter

from irlab.course.lessons import MAY_FAIL, SOLUTION, Lesson, Notebook, blank_of

STYLE = """
body { font: 16px/1.55 sans-serif; margin: 2em auto; max-width: 58em; padding: 0 1em; }
img { max-width: 100%; }
pre { font-size: 13px; margin: 0; white-space: pre-wrap; }
table { border-collapse: collapse; }
td, th { border-bottom: 1px solid #ddd; padding: 2px 12px 2px 0; text-align: left; }
.input_area, .text_cell pre { background: #f6f8fa; margin: 8px 0; padding: 8px; }
.prompt, .anchor-link { display: none; }
"""


def page(title: str, body: str) -> str:
    head = (
        f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{html.escape(title)}</title>'
    )
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}<style>{STYLE}</style></head><body>\n{body}\n</body></html>\n'


def handout(lesson: Lesson, notebook: Notebook) -> str:
    """nbconvert's `basic` template loads no script from the web. A picture's words become its alt text."""
    body, resources = HTMLExporter(template_name="basic", embed_images=True).from_notebook_node(  # type: ignore[no-untyped-call]
        notebook, {"metadata": {"path": str(lesson.path.parent)}}
    )
    outputs = (output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", []))
    words = (html.escape(data.get("text/plain", "")) for data in outputs if "image/png" in data)
    body = re.sub('alt="No description has been provided for this image"', lambda _: f'alt="{next(words, "")}"', body)
    body = re.sub(r'href="([\w-]+)\.ipynb"', r'href="\1.html"', body)
    return page(lesson.name, f"<style>{''.join(resources['inlining']['css'])}</style>{body}")


def nbgrader_source(lesson: Lesson) -> Notebook:
    """Each exercise gets a visible test for Validate, and a hidden one that carries its points and a new seed."""

    def marked(cell: Notebook, grade_id: str, points: float | None = None) -> Notebook:
        is_test = points is not None
        kinds = {"grade": is_test, "locked": is_test, "solution": not is_test, "task": False}
        cell.metadata.nbgrader = {
            "schema_version": 3,
            "grade_id": grade_id,
            **kinds,
            **({"points": points} if is_test else {}),
        }
        cell.metadata.tags = [*cell.metadata.get("tags", []), MAY_FAIL]
        return cell

    def with_blank(solution: re.Match[str]) -> str:
        """nbgrader's own stub would not say what to assign to."""
        blank = blank_of(solution[2])
        return (
            solution[0] if blank.startswith("...") else f"{blank}\n# Fill that in, and delete the rest.\n{solution[0]}"
        )

    notebook, checks, cells = lesson.solved_copy(), {task.check_at: task.exercise for task in lesson.tasks}, []
    for position, cell in enumerate(notebook.cells):
        cells.append(cell)
        if cell.cell_type != "code":
            continue
        cell.outputs, cell.execution_count = [], None
        if SOLUTION.search(cell.source):
            cell.source = SOLUTION.sub(with_blank, cell.source)
            owner = next((task.exercise.id for task in lesson.tasks if task.answer_at == position), position)
            marked(cell, f"answer-{owner}")
        elif exercise := checks.get(position):
            cell.source = f'check("{exercise.id}", strict=True)'
            marked(cell, f"check-{exercise.id}", points=0)
            hidden = (
                "# When this is graded, it is also tried on other inputs.\n### BEGIN HIDDEN TESTS\n"
                "from irlab.course import score\n\n"
                f'score("{exercise.id}", seed={secrets.randbits(48)})\n### END HIDDEN TESTS'
            )
            cells.append(marked(nbformat.v4.new_code_cell(hidden), exercise.id, exercise.points))  # type: ignore[no-untyped-call]
    notebook.cells = cells
    return notebook
