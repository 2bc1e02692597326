"""Running one thread block of a kernel, all its lanes at once, to see which shared addresses each access asks for."""

from irlab.simulator.mlir import accesses, arithmetic, control, threads, vectors, views
from irlab.simulator.mlir.kernels import Run, run_kernels
from irlab.simulator.mlir.settings import Settings, SettingsError
from irlab.simulator.mlir.trace import Trace

# Importing the first six gives their ops a meaning.
__all__ = ["accesses", "arithmetic", "control", "threads", "vectors", "views"]
__all__ += ["Run", "Settings", "SettingsError", "Trace", "run_kernels"]
