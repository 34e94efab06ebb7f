"""A choice's predictions on a user's table."""

import numpy as np
import pandas as pd

from mol_core.measures.definitions import prediction
from mol_core.study.choice import Choice, model_of
from mol_core.tables import Table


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
