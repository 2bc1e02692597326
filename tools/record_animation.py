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

frames = []
milliseconds = []
with running_lab(Path(tempfile.mkdtemp()), shutil.which("chromium")) as lab:
    code = "from irlab.views import BankExplorer\nBankExplorer(compare=None)"
    page = lab.open_cells("banks.ipynb", code)
    page.emulate_media(reduced_motion="reduce")
    explorer = page.locator(".irlab-explorer")

    def shoot(duration):
        page.wait_for_timeout(250)
        frames.append(Image.open(io.BytesIO(explorer.screenshot())).convert("RGB"))
        milliseconds.append(duration)

    for swizzle, steps in ("none", 33), ("XOR", 2):
        explorer.get_by_label("swizzle").select_option(label=swizzle)
        shoot(1800)
        for steps_left in reversed(range(steps)):
            explorer.get_by_role("button", name="Step").click()
            shoot(130 if steps_left > 1 else 1200)

width = max(frame.width for frame in frames)
height = max(frame.height for frame in frames)
pages = [Image.new("RGB", (width, height), "white") for _ in frames]
for blank, frame in zip(pages, frames, strict=True):
    blank.paste(frame)
animation = ROOT / "docs/bank_explorer.gif"
pages[0].save(animation, save_all=True, append_images=pages[1:], duration=milliseconds, loop=0)
