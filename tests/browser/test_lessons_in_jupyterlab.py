"""Every student copy, top to bottom, in a window of 1024 pixels, with each control moved from the keyboard."""

import pytest
from lab import KERNEL, close, in_kernel, run_all
from playwright.sync_api import expect

from irlab.course.lessons import find_lessons

CELLS = "jupyterapp.shell.currentWidget.model.toJSON().cells.filter((cell) => cell.cell_type === 'code')"
# A callback's error has no cell to show in, so the kernel's own messages are watched.
WATCH = f"""window.kernelErrors = [];
{KERNEL}.iopubMessage.connect((_, {{header, content}}) => {{
  if (content.text?.startsWith("No such comm")) return; // JupyterLab asking a new kernel for widgets of an old one
  if (header.msg_type === "error" || content.name === "stderr") kernelErrors.push(content.evalue ?? content.text);
}}) && null"""
UNNAMED = """[...document.querySelectorAll(".irlab-explorer :is(input, select, textarea, button, [role=slider])")]
  .filter((each) => each.checkVisibility())
  .filter((each) => !(each.ariaLabel || each.labels?.[0]?.textContent || each.matches("button")))
  .map((each) => each.outerHTML)"""
TOO_WIDE = "[...document.querySelectorAll('.irlab')].filter((each) => each.scrollWidth > each.clientWidth + 2).length"
MOVES = {
    "[role=slider]": "ArrowRight",
    "select": "ArrowDown",
    "input[type=checkbox]": "Space",
    "textarea": "x",
    "input[type=number]": "ArrowUp",
    "input[type=text]": "1",
}


@pytest.mark.parametrize("lesson", find_lessons(), ids=lambda lesson: lesson.name)
def test_a_lesson_runs_and_each_widget_moves(lab, lesson):
    page = lab.open(lesson.path.name, width=1024)
    page.evaluate(WATCH)
    run_all(page)
    assert all(cell["execution_count"] for cell in page.evaluate(CELLS))
    expect(page.locator(".jp-OutputArea", has_text="Hint 1")).to_have_count(len(lesson.tasks))
    expect(page.locator(".jp-OutputArea", has_text=f"0 of {len(lesson.tasks)} solved")).to_have_count(1)

    explorers = page.locator(".irlab-explorer")
    expect(explorers).to_have_count(
        sum("Explorer(" in cell.source or "PassMap(" in cell.source for cell in lesson.notebook.cells)
    )
    page.wait_for_function(f"{UNNAMED}.length === 0")
    assert page.evaluate(TOO_WIDE) == 0
    for explorer in explorers.all():
        drawing, moved = explorer.locator(".irlab").first, 0
        painted = drawing.get_attribute("data-painted")
        for selector, key in MOVES.items():
            for control in explorer.locator(f"{selector}:not(.irlab *)").filter(visible=True).element_handles()[:2]:
                if control.is_visible() and control.is_enabled():
                    control.press(key)
                    moved += 1
        assert moved
        expect(drawing).not_to_have_attribute("data-painted", painted)
    assert in_kernel(page, "1 + 1") == "2"
    assert page.evaluate("kernelErrors") == [] and lab.problems == []
    close(page)
