"""A lesson in the forms that a teacher hands out: a page that opens offline, and a source for nbgrader."""

import html
import re
import secrets
import zlib
from collections.abc import Collection, Mapping
from urllib.parse import quote, unquote

import nbformat
from nbconvert import HTMLExporter

from irlab.course.lessons import MAY_FAIL, SOLUTION, Lesson, Notebook, blank_of

INDEX = "index.html"
NEEDS_THE_LAB = (
    "On these pages the explorers are still pictures. Sliders and checks need the lab: "
    "run <code>irlab lab</code>, and open the lesson's notebook."
)
LESSON_LINK = re.compile(
    r'(?s)<a href="(?:\./)?(?P<lesson>[^":/]+)\.ipynb(?P<section>#[^"]*|)"[^>]*>(?P<words>.*?)</a>'
)

STYLE = """
body { font: 16px/1.55 sans-serif; margin: 2em auto; max-width: 58em; padding: 0 1em; }
img { max-width: 100%; }
pre { font-size: 13px; margin: 0; white-space: pre-wrap; }
table { border-collapse: collapse; }
td, th { border-bottom: 1px solid #ddd; padding: 2px 12px 2px 0; text-align: left; }
.input_area, .text_cell pre { background: #f6f8fa; margin: 8px 0; padding: 8px; }
.note { border-left: 4px solid #888; padding: 4px 10px; }
.prompt, .anchor-link { display: none; }
"""


def page(title: str, body: str) -> str:
    head = (
        f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{html.escape(title)}</title>'
    )
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}<style>{STYLE}</style></head><body>\n{body}\n</body></html>\n'


def _with_links_to_pages(body: str, pages: Collection[str]) -> str:
    """A link to a lesson leads to its page. If that is not handed out, only the link's words stay."""

    def relinked(link: re.Match[str]) -> str:
        if unquote(link["lesson"]) not in pages:
            return link["words"]
        return f'<a href="{link["lesson"]}.html{link["section"]}">{link["words"]}</a>'

    return LESSON_LINK.sub(relinked, body)


def handout(lesson: Lesson, notebook: Notebook, pages: Collection[str]) -> str:
    """`pages` names the lessons that have a page beside this one.

    nbconvert's `basic` template loads no script from the web. A picture's words become its alt text.
    """
    body, resources = HTMLExporter(template_name="basic", embed_images=True).from_notebook_node(  # type: ignore[no-untyped-call]
        notebook, {"metadata": {"path": str(lesson.path.parent)}}
    )
    outputs = (output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", []))
    words = (html.escape(data.get("text/plain", "")) for data in outputs if "image/png" in data)
    body = re.sub('alt="No description has been provided for this image"', lambda _: f'alt="{next(words, "")}"', body)
    style = "".join(resources["inlining"]["css"])
    note = f'<p class="note"><a href="{INDEX}">All lessons</a>. {NEEDS_THE_LAB}</p>'
    return page(lesson.name, f"<style>{style}</style>{note}{_with_links_to_pages(body, pages)}")


def _checksum_line(contents: bytes) -> bytes:
    return f"<!-- irlab keeps this page up to date until it is edited: {zlib.crc32(contents):08x} -->\n".encode()


def index_page(titles: Mapping[str, str]) -> bytes:
    """Lists the pages. `titles` has each one's lesson name and its heading."""
    rows = []
    for name, title in sorted(titles.items()):
        to_page = f'<a href="{quote(name)}.html">{html.escape(title)}</a>'
        to_notebook = f'<a href="{quote(name)}.ipynb" download>{html.escape(name)}.ipynb</a>'
        rows.append(f"<tr><td>{to_page}</td><td>{to_notebook}</td></tr>")
    table = "\n".join(["<table><tr><th>Page</th><th>Notebook</th></tr>", *rows, "</table>"])
    contents = page("Lessons", f'<h1>Lessons</h1>\n<p class="note">{NEEDS_THE_LAB}</p>\n{table}').encode()
    return contents + _checksum_line(contents)


def is_unedited_index(contents: bytes) -> bool:
    written, end, last_line = contents.rpartition(b"</html>\n")
    return last_line == _checksum_line(written + end)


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
