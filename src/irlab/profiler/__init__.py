"""What a kernel costs: listeners to the simulator's events, and their report."""

from irlab.profiler.report import AccessCost, Profile, profile

__all__ = ["AccessCost", "Profile", "profile"]
