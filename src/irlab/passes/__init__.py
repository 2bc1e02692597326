"""Passes, and the functions that run them on a module or on text."""

from irlab import dialects
from irlab.passes.pipeline import PASSES, PipelineError, parse, parse_pipeline, run
from irlab.passes.shortcuts import canonicalize, optimize_shared_memory, solve_shared_memory, verify

# Callers may build ops by hand before they parse any.
dialects.load()

__all__ = [
    "PASSES",
    "PipelineError",
    "canonicalize",
    "optimize_shared_memory",
    "parse",
    "parse_pipeline",
    "run",
    "solve_shared_memory",
    "verify",
]
