"""A choice's predictions on a user's table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mol_core.learning.features.encoding import OneHot
from mol_core.measures.definitions import prediction
from mol_core.study.choice import Choice, model_of
from mol_core.study.export.cleaning import declared_missing
from mol_core.study.storage.record import Record
from mol_core.tables import Source, Table, open_like
from mol_core.tables.cells import shortened
from mol_core.tables.columns import ReadOptions
from mol_core.tables.placeholders import as_categories


def open_for(record: Record, source: Source, options: ReadOptions | None = None) -> Table:
    """Read the features. Placeholders and text columns are the study's, plus any given."""
    given, recipe = options or ReadOptions(), record.summary.recipe
    names = {part.column.name for part in record.encoder.parts}
    text = (*(name for name in recipe.get("text", ()) if name in names), *given.text)
    dates, encoding = (getattr(given, key) or recipe.get(key) for key in ("dates", "encoding"))
    merged = replace(given, dates=dates, text=text, encoding=encoding)
    parts = record.encoder.parts
    known = {each for part in parts if isinstance(part, OneHot) for each in part.categories}
    learned = [cell for cell in as_categories(declared_missing(recipe)) if cell not in known]
    return open_like(source, [part.column for part in parts], merged, learned=learned)


def predictions(choice: Choice, frame: pd.DataFrame) -> pd.DataFrame:
    """`prediction`, and `probability.CLASS` for a classifier, for the rows of a clean frame."""
    store, model = model_of(choice)
    link, classes = store.record.link, store.record.summary.classes
    raw = store.predict([model], frame)
    predicted = prediction(link, raw, choice.cutoff)[:, 0]
    columns = {
        f"probability.{name}": it
        for name, it in zip(classes, link.scores(raw)[..., 0].T, strict=False)
    }
    return pd.DataFrame(
        {"prediction": np.array(classes)[predicted] if classes else predicted, **columns}
    )


def doubts(record: Record, frame: pd.DataFrame) -> list[str]:
    """The rows of a clean frame that get a prediction without the model knowing their cells."""
    notes = []
    for part in record.encoder.parts:
        cells = frame[part.column.name].dropna()
        if isinstance(part, OneHot) and len(new := cells[part.codes(cells) < 0]):
            notes.append(
                f"The model does not know the {part.column.name!r} of {len(new):,} of "
                f"{len(frame):,} rows, such as {shortened(new.iloc[0])!r}."
            )
    if empty := int(frame.isna().all(axis=1).sum()):
        notes.append(f"Every feature is missing in {empty:,} of {len(frame):,} rows.")
    return notes


def scored(choice: Choice, table: Table, frame: pd.DataFrame) -> pd.DataFrame:
    """The table as written, plus the predictions on its `frame`. A column in the way is renamed."""
    added = predictions(choice, frame)
    return pd.concat([_renamed(table.raw(), added), added], axis=1)


def beside(added: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """`added`, then `cells`, of which a column that is in the way is renamed."""
    return pd.concat([added, _renamed(cells, added)], axis=1)


def _renamed(cells: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    for name in added.columns.intersection(cells.columns):
        free = f"input.{name}"
        while free in cells.columns or free in added.columns:
            free = f"input.{free}"
        cells = cells.rename(columns={name: free})
    return cells
