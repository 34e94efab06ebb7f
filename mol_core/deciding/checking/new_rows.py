"""Read a new table as a study read its own, and say which cells its models do not know."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd
from scipy import special

from mol_core.learning.features.encoding import OneHot, Scaled
from mol_core.learning.features.words import Words
from mol_core.measures.groups import spelled
from mol_core.record import layout
from mol_core.record.record import Record
from mol_core.tables import Source, Table, open_like
from mol_core.tables.cells.arrow_types import shortened
from mol_core.tables.cells.placeholders import as_categories, declared_missing
from mol_core.tables.columns import ReadOptions, Target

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
    given, recipe, parts = options or ReadOptions(), record.summary.recipe, record.encoder.parts
    columns = {part.column.name: part.column for part in parts}
    optional = [name for name in optional if name not in columns]
    columns |= {name: layout.get_columns(record.summary)[name] for name in optional}
    text = (*(name for name in recipe.get("text", ()) if name in columns), *given.text)
    dates, encoding = (getattr(given, key) or recipe.get(key) for key in ("dates", "encoding"))
    merged = replace(given, dates=dates, text=text, encoding=encoding)
    known = {each for part in parts if isinstance(part, OneHot) for each in part.categories}
    learned = [cell for cell in as_categories(declared_missing(recipe)) if cell not in known]
    unlabeled = Target(tuple(recipe.get("missing_target", ())))
    targets = {entry["target"]: unlabeled for entry in record.summary.objectives}
    return open_like(
        source, [*columns.values()], merged, optional=optional, targets=targets, learned=learned
    )


def doubts(record: Record, frame: pd.DataFrame) -> Iterator[str]:
    """The rows of a clean frame that get a prediction without the model knowing their cells."""
    parts = record.encoder.parts
    for part in parts:
        cells = frame[part.column.name].dropna()
        if isinstance(part, Scaled):
            yield from _out_of_range(record, part, cells, len(frame))
        elif isinstance(part, Words):
            yield from _unknown_words(part, cells, len(frame))
        elif len(new := cells[part.codes(cells) < 0]):
            yield (
                f"The model does not know the {part.column.name!r} of {len(new):,} of "
                f"{len(frame):,} rows, such as {shortened(new.iloc[0])!r}."
            )
    if empty := int(frame[[part.column.name for part in parts]].isna().all(axis=1).sum()):
        yield f"Every feature is missing in {empty:,} of {len(frame):,} rows."


def _unknown_words(part: Words, cells: pd.Series, rows: int) -> Iterator[str]:
    if len(new := cells[part.vocabulary.known_words(cells) == 0]):
        yield (
            f"The model knows no word of the {part.column.name!r} of {len(new):,} of {rows:,} "
            f"rows, such as {shortened(new.iloc[0])!r}."
        )


def _out_of_range(record: Record, part: Scaled, cells: pd.Series, rows: int) -> Iterator[str]:
    problem, column = record.problem, part.column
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
