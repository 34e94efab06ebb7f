"""Refuse a problem that has too little to learn from or to measure on."""

import numpy as np

from mol_core.errors import InputError, Option
from mol_core.problem.limits import MIN_LABELS
from mol_core.problem.problem import Problem

# Squares of losses, which the bands need, must stay far from overflow.
LARGEST_LABEL = 1e30


def check_problem(problem: Problem, test_title: str) -> None:
    for t, task in enumerate(problem.tasks):
        weights = problem.task_weights[:, t]
        if not (weights >= 0).all():
            raise InputError(
                f"The row weights in {task.row_weights!r} have empty or negative cells; give every "
                "row, labeled or not, a weight of 0 or more."
            )
    for k in range(len(problem.objectives)):
        _check_counts(problem, k, test_title)
        if not problem.classes:
            _check_range(problem, k)


def _check_counts(problem: Problem, k: int, test_title: str) -> None:
    objective, rows = problem.objectives[k], problem.rows
    taught = problem.label_weights(k, ~rows.test, by_class=False) > 0
    count = len(np.unique(rows.unit[taught]))
    if not taught.any():
        raise InputError(
            f"{objective.name!r} has no labels in {objective.target!r}; label at least "
            f"{MIN_LABELS} of its rows, or leave those rows out."
        )
    in_one_fold = not problem.tested and len(np.unique(rows.fold[taught])) < 2
    if count < MIN_LABELS or in_one_fold:
        raise InputError(
            f"{objective.name!r} has too few labels to learn and measure: {count}, with duplicates "
            "and rows kept together counted once; label more of its rows, or merge it with another "
            "group."
        )
    labeled = problem.label_weights(k, ~rows.test) > 0
    if len(np.unique(rows.unit[labeled])) < 2:
        raise InputError(
            f"{objective.name!r} has {labeled.sum()} labeled rows of its class, too few to "
            "measure; label more, merge its group with another, or list the other objectives in a "
            "recipe."
        )
    if problem.tested and (problem.label_weights(k, rows.test) > 0).sum() < 2:
        raise InputError(
            f"{objective.name!r} has fewer than 2 labeled rows in {test_title}; add some, or "
            f"drop {Option('test')} to measure by cross-validation."
        )


def _check_range(problem: Problem, k: int) -> None:
    loss, target = problem.loss_of[k], problem.objectives[k].target
    labels = problem.labels[target][problem.label_weights(k, np.array(True)) > 0]
    lowest = labels.min()
    if np.abs(labels).max() > LARGEST_LABEL:
        raise InputError(
            f"{target!r} holds a label beyond {LARGEST_LABEL:g}; declare it with "
            f"{Option('missing')} if it is a placeholder, or use a larger unit."
        )
    if lowest < loss.lowest or (lowest == loss.lowest and not loss.accepts_lowest):
        bound = "at least" if loss.accepts_lowest else "above"
        instead = "poisson" if lowest == 0 else "square"
        raise InputError(
            f"The {loss.name} loss needs labels that are {bound} {loss.lowest:g}, but {target!r} "
            f"holds {lowest:g}; use {Option('loss', instead)}, or {Option('missing')} if that is a "
            "placeholder."
        )
    if labels.max() <= problem.link.low:
        raise InputError(
            f"Every label of {problem.objectives[k].name!r} is 0, which the {loss.name} loss can "
            f"only approach; use {Option('loss', 'square')}."
        )
