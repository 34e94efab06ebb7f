"""Join a table to a study's rows: which of its rows are new, get a label, or are corrected."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mol_core.deciding.checking.new_rows import LEAST_EMPTY, RARELY
from mol_core.errors import InputError, Option, caution, listed
from mol_core.measures.groups import group_columns
from mol_core.problem.preparing.matching import fingerprints
from mol_core.problem.preparing.second_tables import check_classes
from mol_core.problem.problem import Problem
from mol_core.problem.recipe import NONE
from mol_core.study.loop.recognizing import by_cells, by_key, telling_columns
from mol_core.study.loop.sheets import row_column, row_names
from mol_core.tables import Source, Table, open_like
from mol_core.tables.cells.conversion import check_spellings
from mol_core.tables.cells.placeholders import as_categories, declared_missing
from mol_core.tables.columns import Column, ReadOptions, Target
from mol_core.tables.names import resolve
from mol_core.tables.reading.sources import as_source


@dataclass(frozen=True, eq=False)
class Merged:
    """A clean frame of the study's rows, and below them the new ones. The counts are `Update`'s."""

    frame: pd.DataFrame
    new: int = 0
    labeled: int = 0
    corrected: int = 0
    known: int = 0
    notes: list[str] = field(default_factory=list)


def merged(problem: Problem, source: Source, key: Sequence[str], options: ReadOptions) -> Merged:
    source, mark = as_source(source), Column(row_column(problem), "text")
    targets = [problem.columns[name] for name in problem.targets]
    # A sheet's other cells are not read, so a spreadsheet may do to them what it likes.
    table = _open(problem, source, options, [mark, *targets])
    rows = table.frame(problem.table) if mark.name in _found(table) else None
    at = None if rows is None else pd.Index(row_names(problem)).get_indexer(rows[mark.name])
    notes = list(table.notices)
    if rows is None or at is None or (at < 0).any():
        asked = problem.asked
        dates, encoding = (getattr(options, k) or asked.get(k) for k in ("dates", "encoding"))
        options = replace(options, dates=dates, encoding=encoding)
        table = _open(problem, source, options, list(problem.columns.values()))
        notes = [*table.notices, *_on_other_columns(table, mark.name)]
        rows = table.frame(problem.table) if _found(table) else pd.DataFrame()
    if rows.empty:
        raise InputError(
            f"The new table has no row with any of the study's columns, {listed(problem.columns)}; "
            "check the file."
        )
    if problem.classes:
        check_classes("the new table", rows, problem.table, targets)
    given = [name for name in _found(table) if name != mark.name]
    for name in {*group_columns(problem)} & {*given} - {*problem.asked.get("text", ())}:
        if problem.columns[name].categorical:
            check_spellings(
                name, pd.concat([problem.table[name], rows[name]]).dropna().unique().tolist()
            )
    at = by_sheet = np.full(len(rows), -1) if at is None else at
    keyed = bool(key) and (key[0].lower() != NONE or key[0] in problem.columns)
    if keyed and (at < 0).any():
        key = [resolve(name, list(problem.columns)) for name in key]
        if lacking := [name for name in key if name not in given]:
            raise InputError(f"The new table has no {listed(lacking)}; name a key that both have.")
        at = np.where(at < 0, by_key(problem, rows, key), at)
    elif not key and (at < 0).any() and {*telling_columns(problem)} <= {*given}:
        at, alike = by_cells(problem, rows, given, at)
        notes += alike
    _check_new(problem, rows[at < 0], given)
    return replace(_joined(problem, rows[given], at, keyed & (by_sheet < 0)), notes=notes)


def _open(problem: Problem, source: Source, options: ReadOptions, columns: list[Column]) -> Table:
    asked = problem.asked
    return open_like(
        source,
        columns,
        replace(options, text=(*asked.get("text", ()), *options.text)),
        optional=[column.name for column in columns],
        targets=dict.fromkeys(problem.targets, Target(tuple(asked.get("missing_target", ())))),
        learned=as_categories(declared_missing(asked)),
    )


def _found(table: Table) -> dict[str, str]:
    """The study's name of each column that the table has, to the table's."""
    return {each.column.name: each.name for each in table.partitions[0].readings if each.name}


def _on_other_columns(table: Table, mark: str) -> list[str]:
    others = [name for name in table.raw_names if name not in (*_found(table).values(), mark)]
    return [caution(f"The study has no column {listed(others)}, so that was left out.")] * bool(
        others
    )


def _check_new(problem: Problem, rows: pd.DataFrame, given: list[str]) -> None:
    """Without its unit, a label could not be held out with its kin."""
    unit = problem.keep_together if rows[problem.targets].notna().any(axis=None) else None
    needed = [*telling_columns(problem), *filter(None, [unit])]
    # Chance does not empty a whole column that the study has mostly filled.
    chance = problem.table[list(dict.fromkeys(needed))].isna().mean().clip(LEAST_EMPTY) ** len(rows)
    lost = [
        name for name in chance.index[chance < RARELY] if name in given and rows[name].isna().all()
    ]
    if len(rows) and (lacking := [name for name in needed if name not in given or name in lost]):
        raise InputError(
            f"The study knows {len(rows):,} of the table's rows neither by {row_column(problem)!r} "
            f"nor by a {Option('key')}, and as new rows they lack {listed(lacking)}. Give a sheet "
            "of this study, name a key that both have, or add those columns."
        )


def _joined(problem: Problem, rows: pd.DataFrame, at: np.ndarray, keyed: np.ndarray) -> Merged:
    """Labels are taken, and empty cells are filled in. Only `keyed` rows change other cells."""
    old, frame = problem.table, problem.table.copy()
    filled, changed = np.zeros((2, len(old)), dtype=bool)
    for name, cells in rows.items():
        column, empty = [problem.columns[name]], old[name].isna().to_numpy()
        taken = (
            (at >= 0) & cells.notna().to_numpy() & (name in problem.targets or keyed | empty[at])
        )
        now, places = fingerprints(rows[taken], column), at[taken]
        if pd.Series(now).groupby(places).nunique().max() > 1:
            raise InputError(f"The new table has a row twice, with different {name!r}; keep one.")
        differs = now != fingerprints(old.iloc[places], column)
        filled[places[empty[places]]] |= name in problem.targets
        changed[places[differs & (keyed[taken] | ~empty[places])]] = True
        frame.loc[frame.index[places[differs]], name] = cells[taken][differs].to_numpy()
    new = rows[at < 0].reindex(columns=old.columns).astype(old.dtypes)
    counts = len(new), int(filled.sum()), int((changed & ~filled).sum())
    return Merged(pd.concat([frame, new], ignore_index=True), *counts, len(rows) - sum(counts))
