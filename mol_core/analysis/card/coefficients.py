"""A linear model's coefficients, in the columns' own units."""

from dataclasses import replace

import numpy as np

from mol_core.analysis.card.markdown import code, table
from mol_core.deciding.disclosure import Disclosure
from mol_core.learning.features.encoding import DAY, OneHot, Part, Scaled
from mol_core.learning.features.words import Words
from mol_core.record.joint_classes.store import ModelStore


def coefficients(store: ModelStore, model: int, disclosure: Disclosure) -> list[str]:
    record = store.record
    if record.joint_class != "linear":
        return []
    parameters, encoder = store.parameters([model])[0], record.encoder
    slopes = store.feature_map().linear_slopes(parameters).astype(float)
    intercept, rows = parameters[0].astype(float), list[tuple[str, np.ndarray]]()
    for at, part in enumerate(encoder.parts):
        if isinstance(part, OneHot):
            shown = (disclosure.cell(part.column.name, cell) for cell in part.categories)
            part = replace(part, categories=tuple(shown))
        own, names = slopes[encoder.source == at], list(map(code, part.feature_names))
        if isinstance(part, Scaled):
            intercept = intercept + own[0] * part.shift
            unit, words = _unit(part)
            own[0] *= part.scale * unit
            names[0] += words
        rows += zip(names, own, strict=True)
    classes = record.summary.classes
    header = list(map(code, classes)) if len(classes) > 2 else ["Coefficient"]
    # A date's term and the intercept nearly cancel, so they need their digits.
    cells = [[name, *map("{:.8g}".format, own)] for name, own in [("Intercept", intercept), *rows]]
    text = (
        f"The sum of each feature times its coefficient is {_meaning(store)}. A number is in its "
        "column's own units. A category, or that a cell is missing, counts as 1 or 0. They show "
        "what the model does, and not causes."
    )
    if any(isinstance(part, Words) for part in encoder.parts):
        text += " A score of free text is a weighted sum of its words."
    return [text, table(["Feature", *header], cells)]


def _unit(part: Part) -> tuple[float, str]:
    if part.column.kind == "date":
        return DAY, ", in days since 1970"
    return 1.0, ", in hours" * part.column.clock


def _meaning(store: ModelStore) -> str:
    classes = store.record.summary.classes
    if len(classes) > 2:
        return "a class's score, before the softmax"
    if classes:
        return f"the log odds of {code(classes[1])}"
    return "the log of the prediction" if store.record.link.bounded else "the prediction"
