"""One choice's numbers in everyday measures, as `scores` gives them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mol_core.deciding.assessment import Assessment
from mol_core.measures.groups import ALL, EMPTY, by_of, class_cells, class_column
from mol_core.measures.quantity import By, Quantity
from mol_core.measures.reliability import confusion
from mol_core.problem.sought import sought_class

TWO_CLASSES = ("true_negatives", "false_positives", "false_negatives", "true_positives")
NO_INTERVAL = np.nan, np.nan

#: measure, group, value, low, high, cases, class
Row = tuple[Any, ...]


def scores_table(chosen: Assessment, columns: Sequence[By | str]) -> pd.DataFrame:
    return scores_frame(score_rows(chosen, columns))


def score_rows(chosen: Assessment, columns: Sequence[By | str]) -> list[Row]:
    """Overall and by the groups of these columns, then the counts, baselines and weights."""
    rows = [*_measures(chosen, None), *_counts(chosen, None)]
    splits = [by_of(chosen.record.problem, column) for column in columns]
    for by in splits:
        # The same name can be a group of two columns, or of one that is cut in two ways.
        twice = sum(other.column == by.column for other in splits) > 1
        prefix = f"{by.title if twice else by.column}=" if len(splits) > 1 else ""
        own = (*_measures(chosen, by), *_counts(chosen, by))
        rows += [(name, prefix + group, *numbers) for name, group, *numbers in own]
    rows += _baselines(chosen)
    weights = zip(chosen.record.names, chosen.slider_weights(), strict=True)
    return rows + [("weight", name, weight, *NO_INTERVAL, None, None) for name, weight in weights]


def scores_frame(rows: Sequence[Row]) -> pd.DataFrame:
    names = ["measure", "group", "value", "low", "high", "cases"]
    frame = pd.DataFrame([row[:-1] for row in rows], columns=names).astype({"cases": "Int64"})
    return frame.assign(**{"class": class_cells(row[-1] for row in rows)})


def _measures(chosen: Assessment, by: By | None) -> Iterator[Row]:
    problem = chosen.record.problem
    for quantity in chosen.quantities():
        table, (key, of_class) = chosen.table(quantity.grouped(by)), class_column(problem, quantity)
        for at, name in enumerate(chosen.disclosure.names(table)):
            yield key, name, *table.ends.at(at, 0), table.cases[at, 0], of_class
        if table.left_out:
            yield key, EMPTY, np.nan, *NO_INTERVAL, table.left_out, of_class
        for groups in (each for each in table.comparable if len(each) > 1) if by else ():
            column = table.groups[groups[0]].prefix + str(table.quantity.by)
            for between, interval in table.disparities(groups).items():
                if between == "gap" or not table.measure.signed:
                    name, _ = class_column(problem, replace(quantity, between=between))
                    yield name, column, *interval.at(0), table.cases[groups].sum(), of_class


def _counts(chosen: Assessment, by: By | None) -> Iterator[Row]:
    if not (classes := chosen.record.summary.classes):
        return
    cells = [f"{truth} predicted as {guess}" for truth, guess in product(classes, repeat=2)]
    sought, of_class = sought_class(chosen.record.problem, chosen.decision.positive), None
    if len(classes) == 2 and sought is not None:
        cells, of_class = list(TWO_CLASSES if sought else TWO_CLASSES[::-1]), classes[sought]
    if chosen.alone.reviews:
        for at, truth in enumerate(classes, 1):
            cells.insert(at * (len(classes) + 1) - 1, f"{truth} reviewed")
    table = chosen.table(Quantity("accuracy").grouped(by))
    found = confusion(chosen.evaluator.held_out, table.groups, chosen.alone)
    for group, counts in zip(chosen.disclosure.names(table), found, strict=False):
        for name, count in zip(cells, counts.flat, strict=True):
            yield name, group, count, *NO_INTERVAL, counts.sum(), of_class


def _baselines(chosen: Assessment) -> Iterator[Row]:
    """A constant and a teacher for each objective's rows, and the user's columns."""
    summary = chosen.record.summary
    keys = ("accuracy", "balanced_accuracy") if summary.classes else ("rmse", "mae")
    for key, name in product(keys, summary.baselines):
        table = chosen.table(Quantity(key))
        ends = table.measure.ends(table.baseline(name))
        for at, group in enumerate(table.groups):
            rows = name if group.name == ALL else f"{name}/{group.name}"
            yield f"baseline_{key}", rows, *ends.at(at, 0), table.cases[at, 0], None
