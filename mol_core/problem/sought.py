"""The class that is sought: the one that a recall, a selection rate or a cost is about.

It is the first of these that there is, and never a matter of the alphabet alone:

1. the class that a measure names, or else its decision;
2. the study's `positive`;
3. of a conventional pair, the positive one;
4. the second of two classes, if it is the rare one.
"""

from typing import Any

import numpy as np

from mol_core.errors import InputError, Option, listed
from mol_core.problem.problem import Problem

#: Each pair's positive class, and then its negative one.
CONVENTIONAL = (
    *(("yes", "no"), ("y", "n"), ("true", "false"), ("t", "f")),
    *(("1", "0"), ("1", "-1"), ("positive", "negative"), ("pos", "neg")),
)
# People seek the rare class. From this share of the rows on, either may be meant.
RARE = 0.4


def sought_class(problem: Problem, named: Any = None) -> int | None:
    """Its index, or None if the user has to say. `named` is a measure's or a decision's."""
    named = problem.asked.get("positive") if named is None else named
    if named is not None and not problem.classes:
        raise InputError(
            f"This study predicts a number, so it has no class {named!r} to seek; drop "
            f"{Option('positive')}."
        )
    if named is not None:
        return problem.class_index(named)
    if len(problem.classes) != 2:
        return None
    pair = tuple(
        str(name).casefold().removeprefix("+").removesuffix(".0") for name in problem.classes
    )
    if pair in CONVENTIONAL:
        return 0
    return 1 if pair[::-1] in CONVENTIONAL or _second_share(problem) < RARE else None


def _second_share(problem: Problem) -> float:
    """Of the pool, as far as the labels and any true shares tell."""
    if not len(problem.table):
        # Where its rows settled a class, a problem without them is told which.
        return RARE
    by_target: dict[str, np.ndarray] = {}
    for k, objective in enumerate(problem.objectives):
        own = problem.label_weights(k, problem.full.training, by_class=False)
        by_target[objective.target] = np.maximum(own, by_target.get(objective.target, 0))
    labels = np.nan_to_num([problem.labels[target][:, 0] for target in by_target])
    # Rounded, so that a share that was given as 0.4 is not a hair under it.
    return round(float(np.average(labels, weights=list(by_target.values()))), 9)


def classes_shown(problem: Problem, named: Any = None) -> list[int]:
    """For what lists measures unasked: the class that is sought, or else each."""
    sought = sought_class(problem, named)
    return list(range(len(problem.classes))) if sought is None else [sought]


def which_class(problem: Problem, measure: str | None) -> InputError:
    """The question for a measure or else for costs, with the likeliest answer as its example."""
    rare_first = len(problem.classes) == 2 and _second_share(problem) >= 0.5
    example = str(problem.classes[0 if rare_first else -1])
    about = f"{measure} is" if measure else "the costs are"
    ways = f"{Option('positive', example)}" + (f" or 'of {example}'" if measure else "")
    return InputError(
        f"Say which class {about} about, as in {ways}; the classes are {listed(problem.classes)}."
    )
