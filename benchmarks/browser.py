"""In real JupyterLab: a key to its paint, messages while playing, and what dragging leaves."""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from lab import KERNEL, drag, in_kernel, running_lab

OURS = "from irlab.views import BankExplorer\nBankExplorer(64, 64)"
THEIRS = """import ipywidgets, matplotlib.pyplot as plt, numpy as np
@ipywidgets.interact(columns=(1, 128))
def show(columns=64):
    plt.imshow(np.arange(64 * columns).reshape(64, columns) % 32)
    plt.show()"""
# The paint is taken to be done in the first task after the frame that follows the change.
STOPWATCH = """(area) => {
  window.lap = new Promise((done) => {
    let start;
    const noteStart = (event) => { start = event.timeStamp; };
    addEventListener("keydown", noteStart, { once: true, capture: true });
    const imageIn = (node) => (node.matches?.("img") ? node : node.querySelector?.("img"));
    const watcher = new MutationObserver(async (changes) => {
      const added = changes.flatMap((change) => [...change.addedNodes]);
      const image = added.map(imageIn).find(Boolean);
      if (!image && !changes.some((change) => change.attributeName === "data-painted")) return;
      watcher.disconnect();
      await image?.decode();
      requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    });
    watcher.observe(area, { subtree: true, childList: true, attributes: true });
  });
}"""
COUNT_MESSAGES = f"""() => {{
  window.messages = 0;
  {KERNEL}.anyMessage.connect(() => messages++);
}}"""
WIDGETS_AND_FIGURES = "len(ipywidgets.widgets.widget._instances), len(plt.get_fignums())"


def key_to_paint(page, area, slider):
    """The median milliseconds over 26 keys, after 4 that warm up."""
    laps = []
    for key in ["ArrowLeft", "ArrowRight"] * 15:
        area.evaluate(STOPWATCH)
        slider.press(key)
        laps.append(page.evaluate("lap"))
        page.wait_for_timeout(150)
    return statistics.median(laps[4:])


with running_lab(Path(tempfile.mkdtemp()), shutil.which("chromium")) as lab:
    page = lab.open_cells("timed.ipynb", THEIRS, OURS)
    their_area = page.locator(".jp-Cell-outputArea").nth(0)
    our_area = page.locator(".jp-Cell-outputArea").nth(1)
    our_slider = our_area.get_by_role("slider", name="columns")
    ours = key_to_paint(page, our_area, our_slider)
    theirs = key_to_paint(page, their_area, their_area.get_by_role("slider"))
    comparison = f"imshow under interact {theirs:.0f} ms; {theirs / ours:.1f}x"
    print(f"key to paint at 64 x 64: {ours:.0f} ms; {comparison}")

    page.evaluate(COUNT_MESSAGES)
    our_area.get_by_role("button", name="Play").click()
    our_area.get_by_text("Done after").wait_for()
    print(f"kernel messages while 32 wavefronts play: {page.evaluate('messages')}")

    before = in_kernel(page, WIDGETS_AND_FIGURES)
    drag(page, our_slider, seconds=60)
    start = time.perf_counter()
    columns = round(float(our_slider.get_attribute("aria-valuenow")))
    our_area.locator(".formula", has_text=f"row * {columns} +").wait_for()
    lag = time.perf_counter() - start
    after = in_kernel(page, WIDGETS_AND_FIGURES)
    left_behind = f"(widgets, figures) {before} before, {after} after"
    print(f"a minute of dragging: caught up in {lag * 1e3:.0f} ms; {left_behind}")
