"""Whether test rows that equal a training row are copies of it, or other cases that look alike."""

import numpy as np
import pandas as pd

from mol_core.problem.holding_out.cases import row_hashes
from mol_core.problem.problem import Problem

# Features are coarse if rows that are put together at random meet a training row this often,
CHANCE = 0.01
# or if this share of the rows with equal features differ in their labels.
DISAGREEING = 0.1
# Standard errors by which coarse rows must repeat more often than among the training rows.
CLEAR = 4.0


def copied_test_rows(problem: Problem) -> int:
    """About how many test rows are labeled training rows over again."""
    names = [column.name for column in problem.features]
    table = problem.table[[*names, *problem.targets]]
    training, test = table[problem.full.training & problem.any_label], table[problem.rows.test]
    if not (twins := int(row_hashes(test[names]).isin(row_hashes(training[names])).sum())):
        return 0
    if not _are_coarse(training, names):
        return twins
    known = row_hashes(training)
    found, usual = row_hashes(test).isin(known).mean(), known.duplicated(keep=False).mean()
    error = np.sqrt(max(usual * (1 - usual), 1 / len(known)) * (1 / len(test) + 2 / len(known)))
    return round(len(test) * (found - usual) / (1 - usual)) if found > usual + CLEAR * error else 0


def _are_coarse(training: pd.DataFrame, names: list[str]) -> bool:
    features, rng = training[names], np.random.default_rng(0)
    rows = row_hashes(features)
    shuffled = pd.DataFrame(
        {name: features[name].array[rng.permutation(len(rows))] for name in names}
    )
    if row_hashes(shuffled).isin(rows).mean() >= CHANCE:
        return True
    # Repeated measurements disagree too, but then some column nearly names the case.
    fine = features.nunique().max() * 2 > rows.nunique()
    labels = row_hashes(training).groupby(rows.to_numpy()).transform("nunique")
    return not fine and bool((labels[rows.duplicated(keep=False)] > 1).mean() >= DISAGREEING)
