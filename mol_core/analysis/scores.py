"""One choice's numbers in everyday measures, as `scores` gives them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mol_core.deciding.assessment import Assessment
from mol_core.measures.groups import ALL, EMPTY
from mol_core.measures.quantity import Quantity
from mol_core.measures.reliability import confusion

TWO_CLASSES = ("true_negatives", "false_positives", "false_negatives", "true_positives")
NO_INTERVAL = np.nan, np.nan

#: measure, group, value, low, high, cases
Row = tuple[Any, ...]


def scores_table(chosen: Assessment, columns: list[str]) -> pd.DataFrame:
    """Overall and by the groups of these columns, then the counts, baselines and weights."""
    rows = [*_measures(chosen, None), *_counts(chosen, None)]
    for column in columns:
        # The same name can be a group of two columns.
        prefix = f"{column}=" if len(columns) > 1 else ""
        own = (*_measures(chosen, column), *_counts(chosen, column))
        rows += [(name, prefix + group, *numbers) for name, group, *numbers in own]
    rows += _baselines(chosen)
    weights = zip(chosen.record.names, chosen.slider_weights(), strict=True)
    rows += [("weight", name, weight, *NO_INTERVAL, None) for name, weight in weights]
    frame = pd.DataFrame(rows, columns=["measure", "group", "value", "low", "high", "cases"])
    return frame.astype({"cases": "Int64"})


def _measures(chosen: Assessment, by: str | None) -> Iterator[Row]:
    for quantity in chosen.quantities():
        table = chosen.table(replace(quantity, by=by))
        for at, name in enumerate(chosen.disclosure.names(table)):
            yield str(quantity), name, *table.ends.at(at, 0), table.cases[at, 0]
        if table.left_out:
            yield str(quantity), EMPTY, np.nan, *NO_INTERVAL, table.left_out
        for groups in (each for each in table.comparable if by and len(each) > 1):
            column, cases = f"{table.groups[groups[0]].prefix}{by}", table.cases[groups].sum()
            for between, interval in table.disparities(groups).items():
                if between == "gap" or not table.measure.signed:
                    yield str(replace(quantity, between=between)), column, *interval.at(0), cases


def _counts(chosen: Assessment, by: str | None) -> Iterator[Row]:
    if not (classes := chosen.record.summary.classes):
        return
    cells = [f"{truth} predicted as {guess}" for truth, guess in product(classes, repeat=2)]
    table = chosen.table(Quantity("accuracy", by=by))
    found = confusion(chosen.evaluator.held_out, table.groups, chosen.alone)
    for group, counts in zip(chosen.disclosure.names(table), found, strict=False):
        for name, count in zip(TWO_CLASSES if len(cells) == 4 else cells, counts.flat, strict=True):
            yield name, group, count, *NO_INTERVAL, counts.sum()


def _baselines(chosen: Assessment) -> Iterator[Row]:
    """A constant and a teacher for each objective's rows, and the user's columns."""
    summary = chosen.record.summary
    keys = ("accuracy", "balanced_accuracy") if summary.classes else ("rmse", "mae")
    for key, name in product(keys, summary.baselines):
        table = chosen.table(Quantity(key))
        ends = table.measure.ends(table.baseline(name))
        for at, group in enumerate(table.groups):
            rows = name if group.name == ALL else f"{name}/{group.name}"
            yield f"baseline_{key}", rows, *ends.at(at, 0), table.cases[at, 0]
