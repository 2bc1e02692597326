"""Tools that some tests need. Without one they skip, except under .ci/run, where they fail."""

import importlib.util
import os
import shutil
import subprocess
from pathlib import Path

import pytest

DATA = Path(__file__).with_name("data")
ROOT = Path(__file__).parents[1]


def missing(what):
    if os.environ.get("IRLAB_REQUIRE_TOOLS"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")


def program(name, package):
    path = shutil.which(name)
    if path is None:
        missing(f"{name} (Debian's {package})")
    return path


def nvrtc():
    if not (importlib.util.find_spec("cupy") and importlib.util.find_spec("nvidia")):
        missing("CuPy and NVRTC (uv run --group nvrtc pytest)")


def mlir_opt(text, *flags, version=22):
    executable = program(f"mlir-opt-{version}", f"mlir-{version}-tools")
    command = [executable, "--mlir-disable-threading", *flags]
    environment = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    return subprocess.run(
        command, input=text, capture_output=True, text=True, errors="replace", env=environment
    )


def as_mlir_reads_it(text, *flags):
    """One spelling for each program, so that two texts can be compared."""
    done = mlir_opt(text, "--mlir-print-op-generic", "--mlir-print-local-scope", *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout
