"""Finding the GPU, and saying in one sentence what to do when there is none to use."""

import importlib
import importlib.util
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

OLDEST_ARCH = 75
LAB_WITH_CUPY = "uv run --extra cuda13 irlab lab"


class GpuUnavailable(RuntimeError):
    """This machine cannot run the kernel. The message is one sentence, with the remedy."""


class WrongResult(RuntimeError):
    """A kernel's output differs from the reference, so its time means nothing."""


@dataclass(frozen=True)
class Device:
    name: str
    arch: int  # compute capability times ten: 90 is sm_90
    multiprocessors: int
    memory_bytes: int
    shared_bytes_per_block: int
    driver_cuda: str
    nvrtc: str
    cupy: str

    def __str__(self) -> str:
        return f"{self.name} (sm_{self.arch})"

    def require(self, arch: int, what: str) -> None:
        if self.arch < arch:
            raise GpuUnavailable(f"The {self} is too old for {what}: use a GPU of sm_{arch} or newer.")


def has_nvidia_driver() -> bool:
    return shutil.which("nvidia-smi") is not None


def has_cupy() -> bool:
    return importlib.util.find_spec("cupy") is not None


def import_cupy() -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it warns of a missing toolkit; our own sentence follows if that matters
            return importlib.import_module("cupy")
    except ImportError as error:
        state = "is not installed" if error.name == "cupy" else "is installed but does not load"
        raise GpuUnavailable(
            f"CuPy {state}: on a machine with an NVIDIA GPU, add irlab's cuda13 extra "
            f"(cuda12 for drivers before 580), as in `{LAB_WITH_CUPY}`."
        ) from error


@contextmanager
def plain_errors() -> Iterator[Any]:
    """Gives CuPy, and turns what CUDA may throw into a sentence."""
    cupy = import_cupy()
    try:
        yield cupy
    except (GpuUnavailable, WrongResult):
        raise
    except (MemoryError, RuntimeError, ImportError, OSError) as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        if isinstance(error, MemoryError) or "out of memory" in cause:
            raise GpuUnavailable(
                "There is too little free memory: close other GPU programs or use a smaller size."
            ) from error
        raise GpuUnavailable(
            f"CUDA failed ({cause}): check that irlab's cuda12 or cuda13 extra is installed and matches `nvidia-smi`."
        ) from error


def find_device() -> Device:
    """The GPU that kernels will run on. Raises GpuUnavailable if there is none."""
    with plain_errors() as cupy:
        runtime = cupy.cuda.runtime
        driver = runtime.driverGetVersion()
        if driver and driver // 1000 < runtime.runtimeGetVersion() // 1000:
            raise GpuUnavailable(
                f"The NVIDIA driver only supports CUDA {driver // 1000}, which is older than this CuPy: "
                "update the driver, or install irlab's cuda12 extra instead."
            )
        if not driver or not cupy.cuda.is_available():
            raise GpuUnavailable("No NVIDIA GPU was found: to run kernels, use a machine that has one and its driver.")
        properties = runtime.getDeviceProperties(runtime.getDevice())
        device = Device(
            name=properties["name"].decode(),
            arch=properties["major"] * 10 + properties["minor"],
            multiprocessors=properties["multiProcessorCount"],
            memory_bytes=properties["totalGlobalMem"],
            shared_bytes_per_block=properties["sharedMemPerBlockOptin"],
            driver_cuda=f"{driver // 1000}.{driver % 1000 // 10}",
            nvrtc=".".join(map(str, cupy.cuda.nvrtc.getVersion())),
            cupy=cupy.__version__,
        )
    device.require(OLDEST_ARCH, "irlab's kernels")
    return device


def why_unavailable() -> str | None:
    """None if kernels can run here; otherwise the reason and its remedy."""
    try:
        find_device()
    except GpuUnavailable as reason:
        return str(reason)
    return None
