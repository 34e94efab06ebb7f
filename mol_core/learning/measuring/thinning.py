"""Where a fold learns the same from a sample of the pool as from all of it.

A lone teacher that saw the model's own columns knows no more than its labels told it, and many rows
for each label pass that on. Between several teachers, the pool also shows whose rows lie where, and
among classes it sharpens the tests of rules. So those folds keep all of it.
"""

from dataclasses import replace

import numpy as np

from mol_core.problem.holding_out.splits import Split
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import Recipe

# A sample has so many rows for each label and each encoded column, and at least so many in all.
ROWS_FOR_EACH = 15
FEWEST_ROWS = 1500


def thinned(problem: Problem, recipe: Recipe, width: int, split: Split) -> Problem:
    """With all labeled rows in its pool, and perhaps only a sample of the others."""
    task, *others = problem.tasks
    built_in = task.teacher is None and isinstance(recipe.model, str)
    if others or problem.classes or problem.informed or not built_in:
        return problem
    if problem.time or problem.tested:
        return problem
    labeled, weight = problem.any_label, problem.rows.sample_weight
    size = max(ROWS_FOR_EACH * (labeled.sum() + width), FEWEST_ROWS)
    mass = weight * problem.task_weights[:, 0] * (split.training & ~labeled)
    if np.count_nonzero(mass) < 2 * size:
        return problem
    chance = np.where(mass > 0, np.minimum(size * mass / mass.sum(), 1), 1)
    # Each fold draws its own, so that their errors average out.
    drawn = np.random.default_rng([recipe.seed, int(split.name)]).random(len(mass)) < chance
    return replace(problem, rows=replace(problem.rows, sample_weight=weight * drawn / chance))
