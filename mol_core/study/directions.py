"""What a study's directions cost, and which of them the labels speak against.

Each split learns once more from its own labeling, with no direction. Held-out labels then judge
that model, and for each column the part of its curve that runs the wrong way.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from mol_core.errors import Message, Option, caution
from mol_core.front.presets import BALANCED, POOLED, subject
from mol_core.learning.execution import Execution, Outcome
from mol_core.learning.features.blocks import knots_of
from mol_core.learning.features.monotone import contrasts_of
from mol_core.learning.measuring.held_out import Scored, refit_and_score
from mol_core.learning.models.joint import ParetoSet
from mol_core.learning.models.selection import BuiltInClass
from mol_core.measures.differences import against, risk_change
from mol_core.problem.directions import Direction, directions_in
from mol_core.problem.holding_out.splits import Split
from mol_core.problem.problem import Problem
from mol_core.problem.values import cells_of, numbers_of

# A curve is the mean over so many rows, at so many values.
ROWS, POINTS = 48, 24
# A smaller share of the risk is not worth a warning, however certain.
WORTH_IT = 0.001


def on_directions(execution: Execution, outcome: Outcome) -> Iterator[Message]:
    setup, held_out, cover = execution.setup, execution.held_out, outcome.front.cover
    problem, pooled = setup.problem, cover.presets[POOLED]
    weights = cover.solutions.weights[[cover.presets[BALANCED], pooled]]
    if not (directions := directions_in(problem.asked, problem.columns)):
        return
    labelings = {each.split: each.refit.labeling for each in outcome.splits}

    def freely(split: Split) -> ParetoSet:
        held = setup.of(split).scored(labeling := labelings[split]).joint_class
        assert isinstance(held, BuiltInClass)
        noisy = outcome.front.fit.teachers is None
        joint, solver = replace(held, monotone=None).fit(labeling, noisy=noisy)
        return ParetoSet(None, labeling, joint, solver.fit(weights))

    free = list(refit_and_score(held_out, held_out.splits, freely, execution.workers.map))
    unbound = held_out.joined(part for each in free for part in each.predictions)[..., 0]
    value, low, high = risk_change(held_out, weights[0], outcome.balanced_predictions, unbound)
    yield Message(
        f"What the directions cost: against learning without them, {subject(len(problem.names))}'s "
        f"measured risk is {against(value)} (95% interval: {against(low)} to {against(high)})."
    )
    # Where every row counts the same, the labels tell the most.
    each = (
        held_out.predict(s.split, s.refit.joint, s.refit.models[[pooled]]) for s in outcome.splits
    )
    raw = held_out.joined(chain.from_iterable(each))[..., 0]
    ats = [held_out.of(each.split) for each in free]
    for direction in directions:
        parts = (
            (at, _wrong_way(problem, direction, each, held_out.rows[at]))
            for at, each in zip(ats, free, strict=True)
        )
        change = risk_change(held_out, weights[1], raw + held_out.joined(parts), raw)
        if change.high < 0 and change.value < -WORTH_IT:
            yield caution(
                f"The labels contradict {Option(direction.key, direction.column)}: where it may go "
                f"the other way, the measured risk is {against(change.value)}. The direction holds "
                "all the same; drop it, unless it is required."
            )


def _wrong_way(
    problem: Problem, direction: Direction, free: Scored, rows: np.ndarray
) -> np.ndarray:
    """(n, C) how far a free model's curve is from the nearest one with that direction."""
    name, table, refit = direction.column, problem.table, free.refit
    if direction.order:
        grid, places = pd.Series(direction.order, dtype="str"), np.arange(len(direction.order))
        own = table[name].map(dict(zip(direction.order, places, strict=True))).to_numpy(float)
    else:
        own = numbers_of(table[name], problem.columns[name])
        places = knots_of(own[~np.isnan(own)], POINTS)
        grid = cells_of(places, problem.columns[name])
    some = np.random.default_rng(0).choice(refit.labeling.rows, ROWS)
    frame = table.iloc[np.tile(some, len(grid))].assign(**{name: grid.array.repeat(ROWS)})
    rising = contrasts_of(problem).mean(axis=0)
    curve = (refit.joint.predict(refit.models, frame)[..., 1] @ rising).reshape(-1, ROWS).mean(1)
    left = curve - isotonic_regression(curve, increasing=direction.sign > 0).x
    return np.outer(np.nan_to_num(np.interp(own[rows], places, left)), rising / (rising @ rising))
