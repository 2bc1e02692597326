"""Exercises that check themselves, and what a teacher needs to hand them out and grade them."""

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
