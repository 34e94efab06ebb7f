"""A choice's predictions on a user's table."""

import pandas as pd

from mol_core.measures.policies import Candidate
from mol_core.record.joint_classes.store import ModelStore
from mol_core.tables import Table


def predictions(store: ModelStore, candidate: Candidate, frame: pd.DataFrame) -> pd.DataFrame:
    """`prediction`, and `probability.CLASS` for a classifier, for the rows of a clean frame."""
    link, classes = store.record.link, store.record.summary.classes
    raw = store.predict([candidate.model], frame)
    actions = candidate.policy.actions(link, raw)[:, 0]
    if not classes:
        return pd.DataFrame({"prediction": actions})
    scores = pd.DataFrame(link.scores(raw)[..., 0], columns=classes).add_prefix("probability.")
    return pd.DataFrame({"prediction": candidate.policy.outcomes(classes)[actions]}).join(scores)


def appended(table: Table, added: pd.DataFrame) -> pd.DataFrame:
    """The table as written, then `added`. A column that is in the way is renamed."""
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
