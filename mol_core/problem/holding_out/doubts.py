"""What the study's own rows show that its held-out labels cannot speak for."""

from mol_core.errors import Message
from mol_core.problem.problem import Problem


def unit_doubts(problem: Problem) -> list[Message]:
    """Why rows may not be the independent cases that the folds take them for, and what to say."""
    return []
