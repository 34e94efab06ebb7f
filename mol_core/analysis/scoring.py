"""A choice's predictions on a user's table."""

import pandas as pd

from mol_core.measures.evaluator import Evaluator
from mol_core.measures.policies import Candidate
from mol_core.record.joint_classes.calibration import score_note
from mol_core.record.record import Record
from mol_core.tables import Table


def score_prefix(record: Record) -> str:
    """What a class's column starts with."""
    return "score." if score_note(record) else "probability."


def predictions(evaluator: Evaluator, candidate: Candidate, frame: pd.DataFrame) -> pd.DataFrame:
    """`prediction`, and a classifier's column for each class, for the rows of a clean frame."""
    record, (model, policy) = evaluator.record, candidate
    raw, classes = evaluator.store.predict([model], frame), record.summary.classes
    actions = policy.actions(record.link, raw)[:, 0]
    if not classes:
        return pd.DataFrame({"prediction": actions})
    scores = record.link.scores(evaluator.calibration(model)(raw[..., 0]))
    chances = pd.DataFrame(scores, columns=classes).add_prefix(score_prefix(record))
    return pd.DataFrame({"prediction": policy.outcomes(classes)[actions]}).join(chances)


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
