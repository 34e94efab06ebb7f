"""A linear model's coefficients, in the columns' own units."""

from functools import partial

import numpy as np

from mol_core.analysis.card.markdown import code, table
from mol_core.analysis.card.scorecard import score_meaning
from mol_core.deciding.assessment import Assessment


def coefficients(chosen: Assessment) -> list[str]:
    store, record, model = chosen.evaluator.store, chosen.record, chosen.candidate.model
    if record.joint_class != "linear":
        return []
    parameters, encoder = store.parameters([model])[0], record.encoder
    calibration = chosen.evaluator.calibration(model)
    slopes = calibration.slope * store.feature_map().linear_slopes(parameters).astype(float)
    intercept, rows = (
        calibration.line(parameters[:1].astype(float))[0],
        list[tuple[str, np.ndarray]](),
    )
    for at, part in enumerate(encoder.parts):
        names = part.respelled(partial(chosen.disclosure.cell, part.column.name)).feature_names
        own, gain, unit = part.in_own_units(slopes[encoder.source == at])
        intercept = intercept + gain
        rows += [(code(name) + ("" if j else unit), own[j]) for j, name in enumerate(names)]
    classes = record.summary.classes
    header = list(map(code, classes)) if len(classes) > 2 else ["Coefficient"]
    # A date's term and the intercept nearly cancel, so they need their digits.
    cells = [[name, *map("{:.8g}".format, own)] for name, own in [("Intercept", intercept), *rows]]
    text = (
        f"The sum of each feature times its coefficient is {score_meaning(chosen)}. A number is "
        "in its column's own units. A category, or that a cell is missing, counts as 1 or 0. They "
        "show what the model does, and not causes."
    )
    if (history := store.feature_map().history) and history.tables:
        text += " Each series' own level and season add to that sum."
    if encoder.words:
        text += " A score of free text is a weighted sum of its words."
    return [text, table(["Feature", *header], cells)]
