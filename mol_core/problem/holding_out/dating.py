"""Which column dates the rows, where the user has named none, and whether their order matters."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from mol_core.errors import Message, Option, grave
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import word_for_none
from mol_core.tables.cells.dates import is_date
from mol_core.tables.cells.periods import is_evident, period_formats
from mol_core.tables.usability import IGNORED

# Such a date describes a person. So does one that spans a lifetime, in no order that matters.
BIRTH = re.compile(r"birth|born|(?<![a-z])dob(?![a-z])|geburt|naiss|nacim|nasc", re.IGNORECASE)
LIFETIME = pd.Timedelta(days=30 * 365)
# A column dates the rows if so many of the labels have it, at a time for each period and more.
DATED = 0.8
FEWEST_TIMES = 10
FEWEST_PAIRS = 20
# Labels depend on their neighbors in time from this correlation on, at so many standard errors.
DEPENDENT = 0.1
CLEAR = 3.5


def dating_columns(problem: Problem) -> list[str]:
    """The likeliest first. An ignored column is text, and dates the rows all the same."""
    ranks, labeled = {}, problem.any_label & ~problem.rows.test
    for name, column in problem.columns.items():
        if name in problem.targets or BIRTH.search(name):
            continue
        if column.kind != "date" and (column.kind, column.unusable) != ("text", IGNORED):
            continue
        cells = problem.table[name][labeled].dropna()
        if len(cells) < DATED * labeled.sum() or cells.nunique() < FEWEST_TIMES:
            continue
        if column.kind == "date":
            matters = _correlation(problem, name) > 0, cells.is_monotonic_increasing
            if any(matters) or cells.max() - cells.min() < LIFETIME:
                ranks[name] = (*matters, True)
        elif cells.head(FEWEST_PAIRS).str.strip().map(_is_dated).mean() >= DATED:
            ranks[name] = (False, False, False)
    return sorted(ranks, key=ranks.__getitem__, reverse=True)


def _is_dated(cell: str) -> bool:
    return is_date(cell) or any(is_evident(own) or "%b" in own for own in period_formats(cell))


def _dates(problem: Problem, name: str) -> pd.Series:
    """Text is read leniently, since only its rough order counts."""
    cells = problem.table[name]
    if problem.columns[name].kind == "date":
        return cells
    return pd.to_datetime(cells, errors="coerce", format="mixed", utc=True)


def tested_later(problem: Problem, name: str) -> bool:
    """Whether all test rows come after the labels that are learned from."""
    cells, test = _dates(problem, name), problem.rows.test
    return bool((cells[test] >= cells[~test & problem.any_label].max()).all())


def time_doubts(problem: Problem) -> Iterator[Message]:
    """Order matters, and yet the rows are not measured forward."""
    if problem.time or problem.asked.get("time"):
        return
    dates = (name for name, column in problem.columns.items() if column.kind == "date")
    for name in dict.fromkeys([*dating_columns(problem), *dates]):
        if problem.tested and tested_later(problem, name):
            return
        if correlation := _correlation(problem, name):
            rows = "the test rows are not later" if problem.tested else "the folds shuffle them"
            none = Option("time", word_for_none(problem.columns))
            yield grave(
                f"Rows that are neighbors in {name!r} have similar labels (a correlation of "
                f"{correlation:.2f}), and {rows}. No rule is vouched for until you say which rows "
                f"will come: learn with {Option('time', name)} for later rows, or with {none} for "
                "rows of the same times."
            )
            return


def _correlation(problem: Problem, name: str) -> float:
    """Of the labels of neighbors in this column, if it is clear; and else 0."""
    time, rng = _dates(problem, name).rank(pct=True).to_numpy(), np.random.default_rng(0)
    pairs = np.hstack([_neighbors(problem, t, time, rng) for t in range(len(problem.tasks))])
    if pairs.shape[1] < FEWEST_PAIRS or not pairs.any(axis=1).all():
        return 0.0
    correlation = float(pairs[0] @ pairs[1] / np.prod(np.linalg.norm(pairs, axis=1)))
    return correlation if correlation > max(DEPENDENT, CLEAR / np.sqrt(pairs.shape[1])) else 0.0


def _neighbors(problem: Problem, t: int, time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(2, pairs) the ranks of the labels of task t's rows that follow each other across units."""
    target = problem.tasks[t].target
    own = problem.labeled(target) & (problem.task_weights[:, t] > 0) & ~np.isnan(time)
    rows = rng.permutation(np.flatnonzero(own))
    if len(rows) < FEWEST_PAIRS:
        return np.empty((2, 0))
    rows = rows[np.argsort(time[rows], kind="stable")]
    # A smooth dependence, as on a date of birth, is one that any model carries forward.
    curve = np.vander(time[rows], 4)
    ranks = pd.DataFrame(problem.labels[target][rows]).rank(pct=True).to_numpy()
    left = (ranks - curve @ np.linalg.lstsq(curve, ranks)[0]).round(9)
    apart = np.diff(problem.rows.unit[rows]) != 0
    return np.array([left[:-1][apart].ravel(), left[1:][apart].ravel()])
