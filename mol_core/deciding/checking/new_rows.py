"""Read a new table as a study read its own, and say which cells its models do not know."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd
from scipy import special

from mol_core.measures.groups import spelled
from mol_core.problem.problem import Problem
from mol_core.record import layout
from mol_core.record.record import Record
from mol_core.tables import Source, Table, open_like
from mol_core.tables.cells.arrow_types import shortened
from mol_core.tables.cells.placeholders import as_categories, declared_missing
from mol_core.tables.columns import Column, ReadOptions, Target

# Some new cells always set a record. They are worth a word if one lies this share of the range
# beyond it, or if chance would give so many only this rarely.
FAR = 0.25
RARELY = 1e-3


def open_for(
    record: Record, source: Source, options: ReadOptions | None = None, optional: Sequence[str] = ()
) -> Table:
    """Read the features, and those `optional` columns of the study that the table has.

    Placeholders and text columns are the study's, plus any given.
    """
    given, recipe = options or ReadOptions(), record.summary.recipe
    columns = {part.column.name: part.column for part in record.encoder.parts}
    optional = [name for name in optional if name not in columns]
    columns |= {name: layout.get_columns(record.summary)[name] for name in optional}
    text = (*(name for name in recipe.get("text", ()) if name in columns), *given.text)
    dates, encoding = (getattr(given, key) or recipe.get(key) for key in ("dates", "encoding"))
    merged = replace(given, dates=dates, text=text, encoding=encoding)
    known = record.encoder.categories
    learned = [cell for cell in as_categories(declared_missing(recipe)) if cell not in known]
    unlabeled = Target(tuple(recipe.get("missing_target", ())))
    targets = {entry["target"]: unlabeled for entry in record.summary.objectives}
    return open_like(
        source, [*columns.values()], merged, optional=optional, targets=targets, learned=learned
    )


def doubts(record: Record, frame: pd.DataFrame) -> Iterator[str]:
    """The rows of a clean frame that get a prediction without the model knowing their cells."""
    for part in record.encoder.parts:
        cells = frame[part.column.name].dropna()
        if len(new := part.unknown(cells)):
            yield (
                f"The model {part.ignorance} the {part.column.name!r} of {len(new):,} of "
                f"{len(frame):,} rows, such as {shortened(new.iloc[0])!r}."
            )
        if part.extrapolates:
            yield from _out_of_range(record.problem, part.column, cells, len(frame))
    if empty := int(frame[record.encoder.names].isna().all(axis=1).sum()):
        yield f"Every feature is missing in {empty:,} of {len(frame):,} rows."


def _out_of_range(problem: Problem, column: Column, cells: pd.Series, rows: int) -> Iterator[str]:
    known = problem.table[column.name][problem.full.training].dropna()
    # That later rows have later times is what the study measured.
    if known.empty or column.name == problem.time:
        return
    low, high = known.min(), known.max()
    outside, margin = cells[(cells < low) | (cells > high)], FAR * (high - low)
    if outside.empty:
        return
    beyond = (outside - outside.clip(low, high)).abs()
    # Both samples are chance: each record is a new row's with the new rows' share of all.
    chance = special.nbdtrc(len(outside) - 1, 2, len(known) / (len(known) + len(cells)))
    if beyond.max() > margin or chance < RARELY:
        yield (
            f"In {len(outside):,} of {rows:,} rows, {column.name!r} lies outside the training "
            f"range of {spelled(low, column)} to {spelled(high, column)}, as far as "
            f"{spelled(outside[beyond.idxmax()], column)}. Predictions there are extrapolated"
            + ("." if column.kind == "date" else "; check its unit.")
        )
