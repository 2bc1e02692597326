"""Exercises that check themselves.

The modules here are what a learner calls. `exercises` defines each lesson's exercises, `judges`
tries answers, `drawings` draws them, and `grading` is the teacher's side.
"""

from irlab.course import exercises
from irlab.course.checking import NotSolved, check, hint, progress, score, solution
from irlab.course.exercise import EXERCISES, Exercise, Mistake, define
from irlab.course.judges import agrees_with, predicts
from irlab.course.verdicts import Verdict

__all__ = [
    "EXERCISES",
    "Exercise",
    "Mistake",
    "NotSolved",
    "Verdict",
    "agrees_with",
    "check",
    "define",
    "exercises",
    "hint",
    "predicts",
    "progress",
    "score",
    "solution",
]
