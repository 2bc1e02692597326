"""Record the README's animation in real JupyterLab: `uv run python tools/record_animation.py`."""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from lab import running_lab  # noqa: E402

frames, milliseconds = [], []
with running_lab(Path(tempfile.mkdtemp()), shutil.which("chromium")) as lab:
    page = lab.open_cells("banks.ipynb", "from irlab.views import BankExplorer\nBankExplorer(compare=None)")
    page.emulate_media(reduced_motion="reduce")
    explorer = page.locator(".irlab-explorer")

    def shoot(duration):
        page.wait_for_timeout(250)
        frames.append(Image.open(io.BytesIO(explorer.screenshot())).convert("RGB"))
        milliseconds.append(duration)

    for swizzle, steps in ("none", 33), ("XOR", 2):
        explorer.get_by_label("swizzle").select_option(label=swizzle)
        shoot(1800)
        for step in reversed(range(steps)):
            explorer.get_by_role("button", name="Step").click()
            shoot(130 if step > 1 else 1200)

size = max(frame.width for frame in frames), max(frame.height for frame in frames)
pages = [Image.new("RGB", size, "white") for _ in frames]
for blank, frame in zip(pages, frames, strict=True):
    blank.paste(frame)
pages[0].save(ROOT / "docs/bank_explorer.gif", save_all=True, append_images=pages[1:], duration=milliseconds, loop=0)
