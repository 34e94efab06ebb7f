"""Read a new table as a study read its own, and say which cells its models do not know."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from mol_core.errors import InputError, Message, Option, listed
from mol_core.measures.groups import spelled
from mol_core.problem.values import numbers_of
from mol_core.record import layout
from mol_core.record.outline import Extent, empty_cells
from mol_core.record.record import Record
from mol_core.tables import Source, Table, open_like
from mol_core.tables.cells.arrow_types import shortened
from mol_core.tables.cells.placeholders import as_categories, declared_missing
from mol_core.tables.columns import Column, ReadOptions, Target
from mol_core.tables.repeats import merged

# Some new cells always set a record. They are worth a word if one lies this share of the range
# beyond it, or if chance would give so many only this rarely.
FAR = 0.25
RARELY = 1e-3
# Even a column that was full may be empty in a few rows. At this share, it takes five to be rare.
LEAST_EMPTY = 0.25
# A model is used to doing without a column that was empty in this share of its rows.
MOSTLY = 0.5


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
    both = replace(given, dates=dates, text=text, encoding=encoding)
    known = record.encoder.categories
    learned = [cell for cell in as_categories(declared_missing(recipe)) if cell not in known]
    unlabeled = Target(tuple(recipe.get("missing_target", ())))
    targets = {entry["target"]: unlabeled for entry in record.summary.objectives}
    return open_like(
        source, [*columns.values()], both, optional=optional, targets=targets, learned=learned
    )


def read_rows(record: Record, table: Table) -> tuple[pd.DataFrame, list[Message]]:
    """All clean rows of a table from `open_for`, and what to know about predicting them.

    Refuses a table that has lost a feature.
    """
    spellings = record.outline.spellings
    frame = table.frame({name: pd.Series(own, dtype="str") for name, own in spellings.items()})
    return frame, merged((*table.notices, *_doubts(record, frame)), list(frame))


def _doubts(record: Record, frame: pd.DataFrame) -> Iterator[str]:
    """The rows of a clean frame that get a prediction without the model knowing their cells."""
    rows, lost = len(frame), []
    for part in record.encoder.parts:
        name = part.column.name
        empty, cells = empty_cells(part, frame[name]), frame[name].dropna()
        extent = record.outline.extents[name]
        # No model goes by a column that never varied.
        if empty.any() and (usual := extent.empty) is not None:
            by_chance = not empty.all() or max(usual, LEAST_EMPTY) ** rows >= RARELY
            if usual < MOSTLY and not by_chance:
                lost.append(name)
            elif empty.mean() - usual > MOSTLY or not by_chance:
                yield (
                    f"The column {name!r} is empty in {_some(empty.sum(), rows)}, against "
                    f"{usual:.0%} of the training rows."
                )
        if len(new := part.unknown(cells)):
            yield (
                f"The model {part.ignorance} the {name!r} of {_some(len(new), rows)}, such as "
                f"{shortened(new.iloc[0])!r}."
            )
        # That later rows have later times is what the study measured.
        if extent.filled and name != record.time:
            yield from _out_of_range(extent, part.column, cells, rows)
    if lost:
        raise InputError(
            f"The model needs {listed(lost)}, but all {rows:,} rows have an empty cell there, or "
            f"an error such as #REF!. Fill the cells in, or learn a study with "
            f"{Option('ignore', lost[0])}."
        )
    if blank := int(frame[record.encoder.names].isna().all(axis=1).sum()):
        yield f"Every feature is missing in {_some(blank, rows)}."


def _some(count: int, rows: int) -> str:
    return "this row" if rows == 1 else f"{count:,} of {rows:,} rows"


def _out_of_range(known: Extent, column: Column, cells: pd.Series, rows: int) -> Iterator[str]:
    numbers, low, high = numbers_of(cells, column), known.low, known.high
    if not len(outside := numbers[(numbers < low) | (numbers > high)]):
        return
    beyond = np.abs(outside - outside.clip(low, high))
    # Both samples are chance: each record is a new row's with the new rows' share of all.
    chance = special.nbdtrc(len(outside) - 1, 2, known.filled / (known.filled + len(cells)))
    if beyond.max() > FAR * (high - low) or chance < RARELY:
        dated, ends = column.kind == "date", np.array([low, high, outside[beyond.argmax()]])
        first, last, far = (
            spelled(end, column) for end in ends.astype("M8[s]" if dated else float)
        )
        yield (
            f"In {_some(len(outside), rows)}, {column.name!r} lies outside the training range of "
            f"{first} to {last}, as far as {far}. Predictions there are extrapolated"
            + ("." if dated else "; check its unit.")
        )
