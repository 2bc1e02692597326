"""The MLIR interpreter. It only computes, and sends events. `run_kernels` is the way in."""

from irlab.simulator.mlir.running import Run, run_kernels

__all__ = ["Run", "run_kernels"]
