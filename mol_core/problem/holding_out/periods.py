"""Measuring forward in time: the later labels in a few periods, each foretold from earlier rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mol_core.errors import InputError, Option, caution, grave
from mol_core.problem.holding_out.splits import FOLDS, LEAD
from mol_core.problem.limits import MIN_LABELS
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import word_for_none
from mol_core.problem.values import value_of
from mol_core.tables.columns import Column

# Neighbors in time are alike, so a unit is a stretch of time. The labels are cut into this many.
STRETCHES = 60


@dataclass(frozen=True)
class Period:
    """The `first` and `last` time of the labeled `rows` that one split measures."""

    first: str
    last: str
    rows: int
    earlier_labels: int


def check_time(column: Column, targets: tuple[str, ...]) -> None:
    if column.name in targets or column.kind not in ("date", "number"):
        raise InputError(
            f"{Option('time', column.name)} needs dates, or numbers that grow with time, and no "
            "target; name such a column, written as in 2024-03-31, 2024-03, 2024-Q1 or 2024-W13."
        )


def stretches(problem: Problem) -> np.ndarray:
    """(n,) units that are stretches of time, numbered in order from n on. Others keep theirs."""
    rows, time = problem.rows, problem.times
    timed, levels = ~np.isnan(time), np.linspace(0, 1, STRETCHES, endpoint=False)
    among = (problem.any_label & ~rows.test, ~rows.test, rows.test)
    times = (time[timed & own] for own in among)
    cuts = np.concatenate([np.quantile(own, levels, method="lower") for own in times if len(own)])
    return np.where(timed, len(time) + np.searchsorted(np.unique(cuts), time, "right"), rows.unit)


def in_time_order(problem: Problem) -> Problem:
    """With `stretches` as units, and a fold for each period."""
    rows, labeled = problem.rows, problem.any_label
    if np.isnan(problem.times[labeled & ~rows.test]).all():
        raise InputError(f"No labeled row has a {problem.time!r}; fill that column in.")
    unit = stretches(problem)
    timed = unit >= len(unit)
    if problem.tested:
        return replace(problem, rows=replace(rows, unit=unit))
    measured = np.sort(unit[labeled & (unit >= _first_unit(problem, unit, timed & labeled))])
    starts = np.unique(measured[len(measured) * np.arange(FOLDS) // FOLDS])
    fold = np.searchsorted(starts, unit, side="right") - 1
    return replace(problem, rows=replace(rows, unit=unit, fold=fold))


def _first_unit(problem: Problem, unit: np.ndarray, usable: np.ndarray) -> int:
    """As near the middle as leaves each objective labels to learn from and to measure on."""
    none = Option("time", word_for_none(problem.columns))
    own = [np.unique(unit[weights > 0]) for weights in problem.label_matrix(usable).T]
    for name, units in zip(problem.names, own, strict=True):
        if len(units) < MIN_LABELS + 2:
            raise InputError(
                f"{name!r} has labels at only {len(units)} points in {problem.time!r}, too few to "
                f"learn from the earlier and measure on the later; give {Option('time')} a finer "
                f"column, or use {none}."
            )
    earliest, latest = [units[MIN_LABELS] for units in own], [units[-2] for units in own]
    if max(earliest) > min(latest):
        late, early = problem.names[np.argmax(earliest)], problem.names[np.argmin(latest)]
        raise InputError(
            f"The labels of {early!r} end before those of {late!r} get going, so no period of "
            f"{problem.time!r} can measure both; label other rows, or use {none}."
        )
    middle = np.quantile(unit[usable], LEAD, method="higher")
    return int(np.clip(middle, max(earliest), min(latest)))


def on_times(problem: Problem) -> Iterator[str]:
    times, test = problem.times, problem.rows.test
    if not problem.tested and (count := int(np.isnan(times).sum())):
        yield caution(
            f"{count:,} rows have no {problem.time!r}. The shipped model learns from them, but the "
            "fits that are measured do not."
        )
    if count := int((times[test] < np.nanmax(times[~test & problem.any_label])).sum()):
        yield grave(
            f"{count:,} test rows are earlier in {problem.time!r} than the last labeled training "
            "row, so the measured risks are not those of a forecast. Test on later rows."
        )


def periods_of(problem: Problem) -> list[Period]:
    """One per split, and none without a time column."""
    if problem.time is None:
        return []
    column, labeled, periods = problem.columns[problem.time], problem.any_label, []
    for split in problem.splits:
        times = problem.table[problem.time][split.held_out & labeled].dropna()
        if len(times):
            first, last = (str(value_of(time, column)) for time in (times.min(), times.max()))
            periods.append(Period(first, last, len(times), int((split.training & labeled).sum())))
    return periods
