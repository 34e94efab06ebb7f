"""A linear model's coefficients, in the columns' own units."""

from functools import partial

import numpy as np

from mol_core.analysis.card.markdown import code, table
from mol_core.deciding.disclosure import Disclosure
from mol_core.record.joint_classes.store import ModelStore


def coefficients(store: ModelStore, model: int, disclosure: Disclosure) -> list[str]:
    record = store.record
    if record.joint_class != "linear":
        return []
    parameters, encoder = store.parameters([model])[0], record.encoder
    slopes = store.feature_map().linear_slopes(parameters).astype(float)
    intercept, rows = parameters[0].astype(float), list[tuple[str, np.ndarray]]()
    for at, part in enumerate(encoder.parts):
        names = part.respelled(partial(disclosure.cell, part.column.name)).feature_names
        own, gain, unit = part.in_own_units(slopes[encoder.source == at])
        intercept = intercept + gain
        rows += [(code(name) + ("" if j else unit), own[j]) for j, name in enumerate(names)]
    classes = record.summary.classes
    header = list(map(code, classes)) if len(classes) > 2 else ["Coefficient"]
    # A date's term and the intercept nearly cancel, so they need their digits.
    cells = [[name, *map("{:.8g}".format, own)] for name, own in [("Intercept", intercept), *rows]]
    text = (
        f"The sum of each feature times its coefficient is {_meaning(store)}. A number is in its "
        "column's own units. A category, or that a cell is missing, counts as 1 or 0. They show "
        "what the model does, and not causes."
    )
    if (history := store.feature_map().history) and history.tables:
        text += " Each series' own level and season add to that sum."
    if encoder.words:
        text += " A score of free text is a weighted sum of its words."
    return [text, table(["Feature", *header], cells)]


def _meaning(store: ModelStore) -> str:
    classes = store.record.summary.classes
    if len(classes) > 2:
        return "a class's score, before the softmax"
    if classes:
        return f"the log odds of {code(classes[1])}"
    return "the log of the prediction" if store.record.link.bounded else "the prediction"
