"""A choice's predictions on a user's table."""

import numpy as np
import pandas as pd

from mol_core.learning.features.encoding import OneHot
from mol_core.problem.links import per_class
from mol_core.study.choice import Choice, model_of
from mol_core.study.storage.record import Record
from mol_core.tables import Source, Table, open_like
from mol_core.tables.cells import shortened
from mol_core.tables.columns import ReadOptions


def open_for(record: Record, source: Source, options: ReadOptions | None = None) -> Table:
    """Read the features. Placeholders and text columns are the study's, plus any given."""
    given, recipe = options or ReadOptions(), record.summary.recipe
    names = {part.column.name for part in record.encoder.parts}
    merged = ReadOptions(
        missing=(*recipe.get("missing", ()), *given.missing),
        decimal=given.decimal,
        dates=given.dates or recipe.get("dates"),
        text=(*(name for name in recipe.get("text", ()) if name in names), *given.text),
        header=given.header,
        sheet=given.sheet,
    )
    return open_like(source, [part.column for part in record.encoder.parts], merged)


def predictions(choice: Choice, frame: pd.DataFrame) -> pd.DataFrame:
    """`prediction`, and `probability.CLASS` for a classifier, for the rows of a clean frame."""
    record, model = model_of(choice)
    mean, classes = record.link.mean(record.predict([model], frame)[..., 0]), record.summary.classes
    if not classes:
        return pd.DataFrame({"prediction": mean[:, 0]})
    chances = per_class(mean)
    named = chances.argmax(axis=1) if choice.cutoff is None else 1 * (mean[:, 0] >= choice.cutoff)
    columns = {
        f"probability.{name}": column for name, column in zip(classes, chances.T, strict=True)
    }
    return pd.DataFrame({"prediction": np.array(classes)[named], **columns})


def doubts(record: Record, frame: pd.DataFrame) -> list[str]:
    """The rows of a clean frame that get a prediction without the model knowing their cells."""
    said = []
    for part in record.encoder.parts:
        cells = frame[part.column.name].dropna()
        if isinstance(part, OneHot) and len(new := cells[~cells.isin(part.categories)]):
            said.append(
                f"The model does not know the {part.column.name!r} of {len(new):,} of "
                f"{len(frame):,} rows, such as {shortened(new.iloc[0])!r}."
            )
    if empty := int(frame.isna().all(axis=1).sum()):
        said.append(f"Every feature is missing in {empty:,} of {len(frame):,} rows.")
    return said


def scored(choice: Choice, table: Table, frame: pd.DataFrame) -> pd.DataFrame:
    """The table as written, plus the predictions on its `frame`. A column in the way is renamed."""
    added, raw = predictions(choice, frame), table.raw()
    for name in added.columns.intersection(raw.columns):
        free = f"input.{name}"
        while free in raw.columns:
            free = f"input.{free}"
        raw = raw.rename(columns={name: free})
    return pd.concat([raw, added], axis=1)
