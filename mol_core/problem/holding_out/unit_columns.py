"""Telling a column of units, such as patients, from a category or a measurement.

A unit's rows are alike in their labels, beyond what the features explain, and in other columns.
So are the rows of one hour of the day, but then the next hour's are alike too.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from scipy import sparse
from scipy.special import entr

from mol_core.problem.holding_out.splits import FOLDS
from mol_core.problem.holding_out.units import rank_points
from mol_core.problem.problem import Problem
from mol_core.tables.usability import names_a_unit

# Values are counted as the exponential of their entropy, so that a rare one counts for little.
# Units are more than the months, and many are more than the hours. Fewer need every sign.
FEWEST_VALUES, ENOUGH_VALUES, MANY_VALUES = 5, 15, 25
# With a smaller share of the labeled rows repeating a value, folds lose nothing by parting them.
REPEATED = 0.05
# The correlation within a value from which labels agree, and from which a column describes it.
# Numbers are measurements more often than not, so their labels must agree twice as much.
AGREEING, DESCRIBING = 0.05, 0.5
# Standard errors for either, since many columns are tried; and where all else says "unit".
CLEAR, PLAUSIBLE = 3.5, 2.0
# A category helps to explain the labels through each value that has this share of the rows.
COMMON = 0.05
# The share of the labeled rows whose unit a wider one may cut through, as by a typing error.
PARTED = 0.02
# The search draws so many labeled rows and as many others. For one column it uses fewer.
DRAWN, USED = 10_000, 2_000
# It tries so many columns, and holds each against so many.
TRIED, OTHERS = 100, 50
# An ignored column is text, whatever it holds.
DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}\b")
CLOCK = re.compile(r"^(\d\d?)(?::(\d\d).*|\.(\d\d)\.00)$")


@dataclass(frozen=True, eq=False)
class UnitColumn:
    """It has `count` values, and they may be `few`.

    clear: labels agree within a value, so that folds which part its rows flatter.
    whole: it cuts through hardly any of the units that there are already.
    """

    name: str
    count: int
    seen: bool
    clear: bool
    few: bool
    whole: bool

    @property
    def widens(self) -> bool:
        """Whether it should replace those units, as hospitals do their patients."""
        return self.clear and self.whole and not self.few


def unit_columns(problem: Problem, unit: np.ndarray) -> list[UnitColumn]:
    """Those that tie together more than `unit` (n,) does: the clear first, and then the finest."""
    search = _Search(problem, unit)
    found = filter(None, (search.judged(*each) for each in islice(search.candidates(), TRIED)))
    return sorted(found, key=lambda column: (not column.clear, -column.count))


class _Search:
    def __init__(self, problem: Problem, unit: np.ndarray) -> None:
        rng, labeled = np.random.default_rng(0), problem.any_label
        sides = (rng.permutation(np.flatnonzero(side))[:DRAWN] for side in (labeled, ~labeled))
        self.problem, self.rows = problem, np.concatenate(list(sides))
        self.unit, self.labeled = unit[self.rows], labeled[self.rows]
        self.seen = [column.name for column in problem.features if not column.free_text]
        self.groups = [name for task in problem.tasks for name in task.rows or ()]

    def candidates(self) -> Iterator[tuple[str, np.ndarray, float, bool]]:
        """A name, codes from 0 or -1, the effective count of values, and whether order counts."""
        problem, weights = self.problem, (task.row_weights for task in self.problem.tasks)
        taken = {*problem.targets, *self.groups, *weights, problem.time, problem.keep_together}
        for name in sorted(problem.columns, key=lambda name: not names_a_unit(name)):
            column = problem.columns[name]
            if name in taken or column.free_text or column.kind not in ("text", "number"):
                continue
            cells = problem.table[name].array.take(self.rows)
            # Most measurements show decimals at once, and need not be counted.
            decimals = column.kind == "number" and (np.asarray(cells[:OTHERS]) % 1 > 0).any()
            if decimals and not names_a_unit(name):
                continue
            codes, values = cells.factorize()
            effective = float(np.exp(entr(np.bincount(codes + 1) / len(codes)).sum()))
            if effective < FEWEST_VALUES or len(values) > (1 - REPEATED / 2) * (codes >= 0).sum():
                continue
            first = _numbers(values[:OTHERS])
            ordered = np.isfinite(first).mean() > 0.5 and not names_a_unit(name)
            if ordered and (first % 1 > 0).any():
                continue
            if ordered:
                codes = np.append(np.argsort(np.argsort(_numbers(values))), -1)[codes]
            yield name, codes, effective, ordered

    def judged(
        self, name: str, codes: np.ndarray, effective: float, ordered: bool
    ) -> UnitColumn | None:
        seen, named, many = name in self.seen, names_a_unit(name), effective >= MANY_VALUES
        few = effective < ENOUGH_VALUES
        if few and not names_a_unit(name, any_id=False):
            return None
        # Rows that are one unit already prove nothing, so one of them speaks for all.
        first = ~pd.Series(self.unit * (len(codes) + 1) + codes).duplicated().to_numpy()
        rows = np.flatnonzero(first & (codes >= 0))
        labeled = rows[self.labeled[rows]]
        own = _repeating(codes, labeled)
        if len(own) < min(max(REPEATED * len(labeled), 1), USED / 2):
            return None
        left = self._unexplained(name, codes, own)
        agreeing = _alike(codes[own], left, AGREEING * (1 + ordered), ordered)
        if seen and agreeing < (PLAUSIBLE if named else CLEAR):
            return None
        rows, (owners, points) = _repeating(codes, rows), self._points
        others = points[rows][:, owners != name]
        # Its weekday and its weather describe any day, so for days only the labels count.
        dated = DATE.match(str(self.problem.table[name].iloc[self.rows[rows[0]]]))
        described = not dated and _alike(codes[rows], others, DESCRIBING, ordered) >= CLEAR
        agree = agreeing >= (PLAUSIBLE if named and described else CLEAR)
        signs = sum([agree, described, named, many])
        # A question costs the user more than keeping rows together does.
        enough = signs == 3 if few else agree and signs > 1 if seen else agree or signs > 1
        if not enough:
            return None
        # An empty cell ties its row to no other.
        cells = pd.Series(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[self.labeled]
        whole = (cells.groupby(self.unit[self.labeled]).transform("nunique") > 1).mean() <= PARTED
        return UnitColumn(name, self.problem.table[name].nunique(), seen, agree, few, bool(whole))

    @cached_property
    def _others(self) -> pd.DataFrame:
        names = list(dict.fromkeys([*self.groups, *self.seen]))[:OTHERS]
        frame = self.problem.table[names].iloc[self.rows]
        return frame.loc[:, frame.nunique(dropna=False) > 1]

    @cached_property
    def _points(self) -> tuple[np.ndarray, np.ndarray]:
        """(d,) names and (rows, d) ranks."""
        frame = self._others
        return frame.columns.to_numpy(), rank_points(frame).reshape(frame.shape)

    @cached_property
    def _design(self) -> tuple[np.ndarray, np.ndarray]:
        """As `_points`, of the labeled rows, with indicators for a category and an intercept."""
        (names, points), count = self._points, int(self.labeled.sum())
        owners, columns = [""], [np.ones(count)]
        for name, ranks in zip(names, points[:count].T, strict=True):
            own = [ranks]
            if self.problem.columns[name].kind == "text":
                values, sizes = np.unique(ranks, return_counts=True)
                own = [ranks == value for value in values[sizes >= COMMON * count]]
            owners, columns = owners + [name] * len(own), columns + own
        return np.array(owners), np.column_stack(columns)

    @cached_property
    def _labels(self) -> np.ndarray:
        """(labeled rows, outputs) centered ranks, which no long tail distorts; 0 if unlabeled."""
        rows = self.rows[self.labeled]
        labels = np.hstack([labels[rows] for labels in self.problem.labels.values()])
        ranks = pd.DataFrame(labels).rank(pct=True)
        return np.asarray((ranks - ranks.mean()).fillna(0))

    def _unexplained(self, name: str, codes: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The `own` rows' residuals from a ridge fit to the rows of other values."""
        owners, design = self._design
        rows = np.concatenate([own, np.delete(np.arange(len(design)), own)])[:USED]
        x, left, fold = design[rows][:, owners != name], self._labels[rows], codes[rows] % FOLDS
        parts = [(x[fold == at], left[fold == at]) for at in range(FOLDS)]
        grams, sums = [x.T @ x for x, _ in parts], [x.T @ y for x, y in parts]
        gram, total = sum(grams) + np.eye(x.shape[1]) * np.sqrt(x.shape[1]), sum(sums)
        for at, (x, y) in enumerate(parts):
            left[fold == at] = y - x @ np.linalg.solve(gram - grams[at], total - sums[at])
        return np.asarray(left[: len(own)])


def _numbers(values: ExtensionArray) -> np.ndarray:
    """NaN for what is no finite number. A time such as 9:30 or 9.30.00 is 930."""
    cells = np.asarray(values)
    if cells.dtype.kind != "f":
        cells = pd.to_numeric([CLOCK.sub(r"\1\2\3", cell) for cell in cells], errors="coerce")
    return np.where(np.isfinite(cells), cells, np.nan)


def _repeating(codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Some of the rows whose value another has too: pairs first, and then third rows and so on."""
    own = codes[rows]
    order = np.argsort(own, kind="stable")
    place = np.empty(len(own), dtype=int)
    place[order] = np.arange(len(own)) - np.searchsorted(own[order], own[order])
    kept = np.bincount(own)[own] > 1
    return np.asarray(rows[kept][np.lexsort((own[kept], np.maximum(place[kept], 1)))[:USED]])


def _alike(codes: np.ndarray, points: np.ndarray, least: float, ordered: bool) -> float:
    """By how many standard errors rows of one value correlate, in the best of (n, d) `points`.

    A column counts from the `least` correlation on. If the values are `ordered`, only what exceeds
    the correlation between neighboring values counts, and that has to be most of it.
    """
    codes = np.unique(codes, return_inverse=True)[1]
    member = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    points = (points - points.mean(axis=0)) / np.maximum(points.std(axis=0), 1e-6)
    sizes, squared = np.bincount(codes)[:, None], points**2
    sums, squares, fourths = member @ points, member @ squared, member @ squared**2
    # Each row counts once, with the mean of its products with the other rows of its value.
    weight = 1 / (np.maximum(sizes - 1, 1) * len(codes))
    same = (weight * (sums**2 - squares)).sum(axis=0)
    variance = 2 * (weight**2 * (squares**2 - fourths)).sum(axis=0)
    beside = np.zeros_like(same)
    if ordered and len(sizes) > 1:
        shares = np.minimum(sizes[1:], sizes[:-1])
        weight = shares / shares.sum() / (sizes[1:] * sizes[:-1])
        beside = np.maximum((weight * sums[1:] * sums[:-1]).sum(axis=0), 0)
        variance += (weight**2 * squares[1:] * squares[:-1]).sum(axis=0)
    errors = (same - beside) / np.sqrt(np.maximum(variance, 1e-12))
    return float(errors[(same >= least) & (same >= 2 * beside)].max(initial=0))
