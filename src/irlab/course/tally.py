"""How far a learner has come in each lesson."""

from irlab.course import saved_progress
from irlab.course.exercise import EXERCISES, Exercise

SOLVED = "solved"
WRONG = "wrong"
UNANSWERED = "unanswered"  # the answer is still the blank
UNDEFINED = "undefined"  # a cell that the answer needs has not run

STATES: dict[str, str] = {}  # those that are not saved, and so last only as long as this process


def state_of(id: str) -> str | None:
    """An exercise's state, or None if it was never checked."""
    return STATES.get(id) or saved_progress.load(id)


def record(id: str, state: str, *, is_own_answer: bool) -> None:
    """Note the outcome of a check.

    Only a mistake in the notebook's own answer takes a solved exercise away. A blank or a missing
    name says nothing about the learner's work, which may be in a cell that has not run yet, or in
    another copy of the lesson.
    """
    known = state_of(id)
    is_new_mistake = state == WRONG and (is_own_answer or known != SOLVED)
    replaces = state == SOLVED or is_new_mistake
    if known and not replaces:
        return
    if saved_progress.save(id, state, replace=replaces):
        STATES.pop(id, None)
    else:
        STATES[id] = state


def exercises_of(lesson: str) -> list[Exercise]:
    return [exercise for exercise in EXERCISES.values() if exercise.lesson == lesson]


def tally(lesson: str) -> tuple[int, int]:
    """How many of a lesson's exercises are solved, and how many it has."""
    exercises = exercises_of(lesson)
    return sum(state_of(each.id) == SOLVED for each in exercises), len(exercises)
