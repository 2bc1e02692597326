"""Judges: each tries a learner's answer, and returns None or the Mistake that it found.

`values` judges plain functions and predictions. `compiler`, `rules`, `layouts` and `kernels`
judge IR, folds and verifiers, swizzles, and GPU kernels.
"""

from irlab.course.judges.values import agrees_with, predicts

__all__ = ["agrees_with", "predicts"]
