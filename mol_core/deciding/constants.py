"""Most rules can be kept by giving every row one answer. A pick has to do better than that."""

from collections.abc import Sequence

import numpy as np

from mol_core.deciding.rules import OneSided
from mol_core.deciding.slack import room_of
from mol_core.measures.definitions import REVIEW_RATE, RISK
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.groups import objective_column
from mol_core.measures.measure_table import MeasureTable
from mol_core.measures.policies import Candidates
from mol_core.measures.quantity import Quantity

# A model that gives nearly all rows one class has a balanced accuracy below this times chance.
NEAR_CHANCE = 1.15
# Of so many candidates, one gains less than this share on a constant by a lucky row or two.
LEAST_GAIN = 0.02


def beats_constants(
    evaluator: Evaluator,
    candidates: Candidates,
    tests: Sequence[tuple[MeasureTable, OneSided, float | None]],
    best: Quantity | None,
) -> np.ndarray:
    """(N,) as measured, against each constant that passes the `tests` at their levels.

    Without `best`, it is enough to be better in one respect.
    """
    problem, keeps = evaluator.problem, np.array(True)
    # No constant reviews a case, so none could be beaten at that.
    best = None if best and best.key == REVIEW_RATE.key else best
    for table, rule, level in tests:
        # What one class for all does to a rule is known without labels.
        level = None if problem.classes else level
        keeps = keeps & (room_of(rule, table.measure, table.constants, level) >= 0)
    if not keeps.any():
        return np.ones(len(candidates), dtype=bool)
    if best is None and not problem.classes:
        risks = evaluator.table(Quantity(RISK.key, by=objective_column(problem)), candidates)
        own, rivals = risks.measured.value[..., None], risks.constants.value[:, None, keeps]
        return np.asarray(~np.any(np.all(own >= rivals, axis=0), axis=-1))
    table = evaluator.table(best or Quantity("accuracy"), candidates)
    rival = table.badness_of(table.constants)[keeps].min()
    if np.isinf(rival):
        return np.ones(len(candidates), dtype=bool)
    # What the constant lacks of a perfect score.
    lack = 1 + rival if table.higher else rival
    better = table.badness(estimated=False) < rival - LEAST_GAIN * lack
    if best is None:
        balanced = evaluator.table(Quantity("balanced_accuracy"), candidates).values()
        better |= balanced >= NEAR_CHANCE / len(problem.classes)
    return np.asarray(better)
