"""`irlab doctor`: what works on this machine, and how to get the rest."""

import argparse
import importlib.util
import platform
import shutil
from collections.abc import Iterator

import irlab
from irlab.assets import LESSONS
from irlab.cli import interrupts_held

NOTEBOOK_PACKAGES = ("jupyterlab", "ipywidgets", "anywidget", "matplotlib")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(options: argparse.Namespace) -> int:
    print(f"irlab {irlab.__version__} on Python {platform.python_version()}, {platform.system()}")
    for topic, works, text in [*_lessons(), *_grading(), *_gpu(), *_oracle()]:
        print(f"{'yes' if works else 'no':<5}{topic:<15}{text}")
    return 0


def _lessons() -> Iterator[tuple[str, bool, str]]:
    missing = [name for name in NOTEBOOK_PACKAGES if not importlib.util.find_spec(name)]
    if missing:
        yield "lessons", False, f"Missing {', '.join(missing)}: run `pip install .` in irlab's folder."
    else:
        yield "lessons", True, f"{len(list(LESSONS.glob('*.ipynb')))} lessons; open them with `irlab lab`."


def _grading() -> Iterator[tuple[str, bool, str]]:
    works = bool(importlib.util.find_spec("nbgrader"))
    advice = "`irlab grade` has nbgrader." if works else 'For teachers: `pip install ".[nbgrader]"` in irlab\'s folder.'
    yield "grading", works, advice


def _gpu() -> Iterator[tuple[str, bool, str]]:
    with interrupts_held():
        from irlab import gpu  # here, since it loads numpy

    try:
        device = gpu.find_device()
        gpu.probe([0] * 32, 4)
        yield "GPU kernels", True, f"They run on the {device}; measure it with `irlab gpu-check`."
        device.require(80, "the tensor-core matmul")
        yield "GPU matmul", True, "This GPU has cp.async and mma.sync."
    except (gpu.GpuUnavailable, gpu.WrongResult) as reason:
        yield "GPU", False, str(reason)


def _oracle() -> Iterator[tuple[str, bool, str]]:
    path = shutil.which("mlir-opt-22")
    yield (
        "mlir-opt-22",
        bool(path),
        path or "Optional, to compare irlab with the real thing: install Debian's mlir-22-tools.",
    )
