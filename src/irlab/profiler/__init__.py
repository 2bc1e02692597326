"""What a kernel costs. Each analysis is a listener to the simulator's events, in its own file."""

from irlab import dialects
from irlab.profiler.profiling import profile
from irlab.profiler.report import AccessCost, BranchCost, GlobalCost, Profile
from irlab.profiler.traces import Trace

# Callers may build ops by hand before they parse any.
dialects.load()

__all__ = ["AccessCost", "BranchCost", "GlobalCost", "Profile", "Trace", "profile"]
