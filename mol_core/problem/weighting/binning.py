"""The columns by which labels may have been drawn, as small whole numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mol_core.problem.problem import Problem
from mol_core.tables.usability import IGNORED

# Bin 0 has the empty cells, and the rare categories.
BINS = 128
MOST_CATEGORIES = 40
# Free text counts by its length, and by whether it has each of its commonest words.
WORDS = 150
# A column that the model does not see is bookkeeping if it is filled less often than this among
# the labeled or the unlabeled rows, or if it tells this share of them apart, as a batch does.
NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class Binned:
    """`codes` is (d, m). A column of free text has several of the d `names`."""

    names: list[str]
    ordered: list[bool]
    codes: np.ndarray


def binned(problem: Problem, rows: np.ndarray, labeled: np.ndarray) -> Binned:
    """Of some (m,) `rows`, of which some are `labeled`."""
    seen = {column.name for column in problem.features}
    skipped = {*problem.targets, problem.time, problem.keep_together}
    names, ordered, codes = [], [], []
    for name, column in problem.columns.items():
        if name in skipped or (column.unusable not in (None, IGNORED) and name not in seen):
            continue
        cells = problem.table[name].iloc[rows]
        if column.unusable == IGNORED:
            # It was kept as text, whatever it holds.
            numbers = pd.to_numeric(cells, errors="coerce").astype(float)
            if numbers.count() >= NEARLY_ALL * cells.count():
                column, cells = replace(column, kind="number"), numbers
        if column.free_text:
            found = list(_of_free_text(cells))
        else:
            found = [_of_categories(cells) if column.kind == "text" else _of_numbers(cells)]
        if name in seen or not _is_bookkeeping(cells, found[0], labeled):
            names += [name] * len(found)
            ordered += [not column.categorical] * len(found)
            codes += found
    return Binned(names, ordered, np.array(codes, dtype=np.uint8).reshape(len(names), len(rows)))


def _of_numbers(cells: pd.Series) -> np.ndarray:
    values, empty = cells.to_numpy(), cells.isna().to_numpy()
    if not len(known := np.sort(values[~empty])):
        return np.zeros(len(values))
    edges = np.unique(known[len(known) * np.arange(BINS - 2) // (BINS - 2)])
    return np.where(empty, 0, np.searchsorted(edges, values, side="right"))


def _of_categories(cells: pd.Series) -> np.ndarray:
    return np.asarray(cells.value_counts().index[:MOST_CATEGORIES].get_indexer(cells) + 1)


def _of_free_text(cells: pd.Series) -> Iterator[np.ndarray]:
    yield _of_numbers(cells.str.len().astype(float))
    words = cells.reset_index(drop=True).str.lower().str.findall(r"\w+").explode().dropna()
    has = np.zeros((WORDS + 1, len(cells)), dtype=bool)
    common = words.value_counts().index[:WORDS]
    has[common.get_indexer(words), words.index] = True
    yield from has[: len(common)]


def _is_bookkeeping(cells: pd.Series, codes: np.ndarray, labeled: np.ndarray) -> bool:
    """Such as a row's number, its batch, or who labeled it. None is a trait of the case."""
    filled = cells.notna().to_numpy()
    if min(filled[labeled].mean(), filled[~labeled].mean()) < NEARLY_ALL:
        return True
    if cells.dtype.kind == "f" and cells.is_unique and (cells % 1 == 0).all():
        return True
    shares = [
        np.bincount(codes[side].astype(int), None, BINS) / side.sum()
        for side in (labeled, ~labeled)
    ]
    return bool(np.minimum(*shares).sum() < 1 - NEARLY_ALL)
