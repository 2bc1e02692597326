"""Passes, and the functions that run them on a module or on text."""

from irlab.passes.pipeline import PASSES, PipelineError, parse, parse_pipeline, run
from irlab.passes.shortcuts import canonicalize, optimize_shared_memory, solve_shared_memory, verify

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
