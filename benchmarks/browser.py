"""In real JupyterLab: from a key to the paint, messages while playing, and what a minute of dragging leaves behind."""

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
    addEventListener("keydown", (event) => (start = event.timeStamp), { once: true, capture: true });
    const watcher = new MutationObserver(async (changes) => {
      const added = changes.flatMap((change) => [...change.addedNodes]);
      const image = added.map((node) => (node.matches?.("img") ? node : node.querySelector?.("img"))).find(Boolean);
      if (!image && !changes.some((change) => change.attributeName === "data-painted")) return;
      watcher.disconnect();
      await image?.decode();
      requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    });
    watcher.observe(area, { subtree: true, childList: true, attributes: true });
  });
}"""
LIVING = (
    "len(__import__('ipywidgets').widgets.widget._instances), len(__import__('matplotlib.pyplot').pyplot.get_fignums())"
)


def key_to_paint(page, area, slider, key):
    area.evaluate(STOPWATCH)
    slider.press(key)
    milliseconds = page.evaluate("lap")
    page.wait_for_timeout(150)
    return milliseconds


with running_lab(Path(tempfile.mkdtemp()), shutil.which("chromium")) as lab:
    page = lab.open_cells("timed.ipynb", THEIRS, OURS)
    theirs, ours = (page.locator(".jp-Cell-outputArea").nth(number) for number in range(2))
    sliders = {ours: ours.get_by_role("slider", name="columns"), theirs: theirs.get_by_role("slider")}
    laps = {
        area: [key_to_paint(page, area, slider, key) for key in ["ArrowLeft", "ArrowRight"] * 15]
        for area, slider in sliders.items()
    }
    mine, other = (statistics.median(laps[area][4:]) for area in (ours, theirs))
    print(f"key to paint at 64 x 64: {mine:.0f} ms; imshow under interact {other:.0f} ms; {other / mine:.1f}x")

    page.evaluate(f"window.messages = 0; {KERNEL}.anyMessage.connect(() => messages++) && null")
    ours.get_by_role("button", name="Play").click()
    ours.get_by_text("Done after").wait_for()
    print(f"kernel messages while 32 wavefronts play: {page.evaluate('messages')}")

    before = in_kernel(page, LIVING)
    drag(page, sliders[ours], seconds=60)
    start, columns = time.perf_counter(), round(float(sliders[ours].get_attribute("aria-valuenow")))
    ours.locator(".formula", has_text=f"row * {columns} +").wait_for()
    lag, after = time.perf_counter() - start, in_kernel(page, LIVING)
    print(f"a minute of dragging: caught up in {lag * 1e3:.0f} ms; (widgets, figures) {before} before, {after} after")
