"""How far a learner has come in each lesson."""

from irlab.course.exercise import EXERCISES, Exercise

SOLVED, WRONG, UNANSWERED, UNDEFINED = "solved", "wrong", "unanswered", "undefined"

STATES: dict[str, str] = {}  # of the exercises checked in this kernel


def exercises_of(lesson: str) -> list[Exercise]:
    return [exercise for exercise in EXERCISES.values() if exercise.lesson == lesson]


def tally(lesson: str) -> tuple[int, int]:
    """How many of a lesson's exercises are solved, and how many it has."""
    exercises = exercises_of(lesson)
    return sum(STATES.get(each.id) == SOLVED for each in exercises), len(exercises)
